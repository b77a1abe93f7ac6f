// A user's own preloaded tool. It marks each region with "tool:". It also holds up the first
// sched_setaffinity until the test sends a line, which lets a test slip a new plan in.
#include <dlfcn.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>

// NOLINTNEXTLINE(readability-identifier-naming): libgomp's name.
void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned flags) {
    void (*next)(void (*)(void*), void*, unsigned, unsigned) = dlsym(RTLD_NEXT, "GOMP_parallel");
    printf("tool:");
    next(body, data, threads, flags);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved names.
int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t* mask) {
    static bool has_paused;
    if (!has_paused) {
        has_paused = true;
        puts("paused");
        getchar();
    }
    int (*next)(pid_t, size_t, const cpu_set_t*) = dlsym(RTLD_NEXT, "sched_setaffinity");
    return next(pid, size, mask);
}

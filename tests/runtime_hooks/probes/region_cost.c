// Prints the nanoseconds that an empty region takes when libgomp is called directly, and when it is
// called as a program does. Short batches alternate and the best of each counts, to shed noise.
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

typedef void (*Start)(void (*body)(void*), void* data, unsigned threads, unsigned flags);

static void nothing(void* unused) {
    (void)unused;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double best_of(double best, Start start) {
    const int regions = 200;
    const double before = now();
    for (int region = 0; region < regions; ++region) start(nothing, NULL, 0, 0);
    const double each = (now() - before) / regions;
    return each < best ? each : best;
}

int main(void) {
    const Start direct = dlsym(dlopen("libgomp.so.1", RTLD_NOW | RTLD_GLOBAL), "GOMP_parallel");
    const Start usual = dlsym(RTLD_DEFAULT, "GOMP_parallel");
    double best_direct = INFINITY;
    double best_usual = INFINITY;
    for (int batch = 0; batch < 2000; ++batch) {
        best_direct = best_of(best_direct, direct);
        best_usual = best_of(best_usual, usual);
    }
    printf("%.1f %.1f\n", best_direct, best_usual);
    return 0;
}

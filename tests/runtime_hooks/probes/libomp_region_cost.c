// Prints the nanoseconds that an empty region takes on libomp, without the hooks and with them.
#include <dlfcn.h>

#include "tests/runtime_hooks/probes/region_cost.h"

typedef void (*Fork)(void* location, int count, void* body, ...);

static void body(const int* thread, const int* bound_thread, const int* first, const int* second) {
    (void)thread;
    (void)bound_thread;
    (void)first;
    (void)second;
}

static void run_regions(void* entry, int regions) {
    static struct {
        int numbers[4];
        const char* source;
    } location = {{0, 2}, ";unknown;unknown;0;0;;"};
    const Fork fork = entry;
    for (int region = 0; region < regions; ++region) fork(&location, 2, body, &regions, &region);
}

int main(void) {
    void* direct = dlsym(dlopen("libomp.so.5", RTLD_NOW | RTLD_GLOBAL), "__kmpc_fork_call");
    print_region_costs(run_regions, direct, dlsym(RTLD_DEFAULT, "__kmpc_fork_call"));
    return 0;
}

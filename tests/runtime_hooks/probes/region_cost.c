// Prints the nanoseconds that an empty region takes on libgomp, without the hooks and with them.
#include "tests/runtime_hooks/probes/region_cost.h"

#include <dlfcn.h>

typedef void (*Start)(void (*body)(void*), void* data, unsigned threads, unsigned flags);

static void body(void* data) {
    (void)data;
}

static void run_regions(void* entry, int regions) {
    const Start start = entry;
    for (int region = 0; region < regions; ++region) start(body, NULL, 0, 0);
}

int main(void) {
    void* direct = dlsym(dlopen("libgomp.so.1", RTLD_NOW | RTLD_GLOBAL), "GOMP_parallel");
    print_region_costs(run_regions, direct, dlsym(RTLD_DEFAULT, "GOMP_parallel"));
    return 0;
}

// A library that works in its constructor. Its threads make their first calls to the hooks while
// the loader's lock is held by the thread that waits for them.
#include <stdio.h>

#include "tests/runtime_hooks/probes/probe.h"

__attribute__((constructor)) static void on_load(void) {
    int answered = 0;
#pragma omp parallel reduction(+ : answered)
    answered = omp_get_max_threads() > 0;
    printf("%d:", answered);
}

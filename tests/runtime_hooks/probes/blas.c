// Sizes its team as OpenBLAS 0.3.21 does, but reports "pieces team" where that would hang.
#include <stdio.h>
#include <string.h>

#include "tests/runtime_hooks/probes/probe.h"

int blas_cpu_number;

bool openmp_command(const char* verb, const char* argument) {
    (void)argument;
    if (strcmp(verb, "multiply") != 0) return false;
    const int pieces = omp_get_max_threads();
    if (pieces != blas_cpu_number) omp_set_num_threads(blas_cpu_number = pieces);
    int team = 0;
#pragma omp parallel reduction(+ : team)
    team = 1;
    printf("%d %d", pieces, team);
    return true;
}

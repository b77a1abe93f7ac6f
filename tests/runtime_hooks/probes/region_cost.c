// Prints the nanoseconds that an empty parallel region takes, at best over many batches.
#include <stdio.h>
#include <time.h>

enum { batches = 50, regions = 10000 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(void) {
    double best = 0;
    for (int batch = 0; batch < batches; ++batch) {
        const double start = now();
        for (int region = 0; region < regions; ++region) {
#pragma omp parallel
            __asm__ volatile("");
        }
        const double each = (now() - start) / regions;
        if (batch == 0 || each < best) best = each;
    }
    printf("%.1f\n", best);
    return 0;
}

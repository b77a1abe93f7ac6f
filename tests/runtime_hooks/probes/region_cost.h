// Times an empty region when the runtime is called directly, and when it is called as a program
// does. Short batches alternate and the median of their differences counts. The best batch of each
// would not do: two threads now and then fall into a step that hides the hooks altogether.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { batch_regions = 200, batches = 2000 };

/// Runs so many regions through the runtime's function `entry`.
typedef void (*Batch)(void* entry, int regions);

static inline double nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline double time_each(Batch batch, void* entry) {
    const double before = nanoseconds();
    batch(entry, batch_regions);
    return (nanoseconds() - before) / (double)batch_regions;
}

static inline int compare_numbers(const void* left, const void* right) {
    const double difference = *(const double*)left - *(const double*)right;
    return (difference > 0) - (difference < 0);
}

static inline double median(double* numbers, int count) {
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    return numbers[count / 2];
}

static inline void print_region_costs(Batch batch, void* direct, void* usual) {
    static double plain[batches];
    static double extra[batches];
    for (int pair = 0; pair < batches; ++pair) {
        const double hooked = time_each(batch, usual);
        plain[pair] = time_each(batch, direct);
        extra[pair] = hooked - plain[pair];
    }
    const double base = median(plain, batches);
    printf("%.1f %.1f\n", base, base + median(extra, batches));
}

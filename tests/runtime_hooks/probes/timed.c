// A probe's commands that take a known time, for the meter to measure.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tests/runtime_hooks/probes/masks.h"
#include "tests/runtime_hooks/probes/probe.h"

static long cpu_microseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static void compute(long microseconds) {
    const long end = cpu_microseconds() + microseconds;
    while (cpu_microseconds() < end) {
    }
}

static void even_region(void) {
#pragma omp parallel
    compute(2000);
}

static void lopsided_region(void) {
#pragma omp parallel
    if (omp_get_thread_num() == 1) compute(2000);
}

/// In each of these one thread computes, while the others wait inside the body.
static void single_region(void) {
#pragma omp parallel
    {
#pragma omp single
        compute(2000);
        compute(1);
    }
}

static void loop_region(void) {
#pragma omp parallel
    {
#pragma omp for schedule(dynamic)
        for (int piece = 0; piece < 1; ++piece) compute(2000);
        compute(1);
    }
}

static void sections_region(void) {
#pragma omp parallel
    {
#pragma omp sections
        {
            compute(2000);
        }
        compute(1);
    }
}

static void serial_code(void) {
    compute(2000);
}

static void step(void) {
    even_region();
    serial_code();
    lopsided_region();
}

static void empty_region(void) {
#pragma omp parallel
    __asm__ volatile("");
}

/// One body, whatever the length.
static __attribute__((noinline)) void region_of(long microseconds) {
#pragma omp parallel
    if (microseconds != 0) compute(microseconds);
}

static void one_brief_region(void) {
    region_of(0);
}

static void brief_regions(void) {
    for (int region = 0; region < 500; ++region) region_of(0);
}

static void brief_then_region(void) {
    brief_regions();
    region_of(500);
}

static void brief_then_serial(void) {
    brief_regions();
    compute(500);
}

static void sudden_region(void) {
    brief_regions();
    region_of(100000);
}

static void* run_regions(void* unused) {
    for (int region = 0; region < 100; ++region) empty_region();
    return unused;
}

static void regions_on_other_threads(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; ++i) pthread_create(&threads[i], NULL, run_regions, NULL);
    for (int i = 0; i < 3; ++i) pthread_join(threads[i], NULL);
}

/// Prints each thread's mask in a long region, which starts well after any MPI call.
static void print_seats(void) {
    compute(100);
#pragma omp parallel
#pragma omp for ordered schedule(static, 1)
    for (int thread = 0; thread < omp_get_num_threads(); ++thread) {
        compute(200);
#pragma omp ordered
        {
            if (thread > 0) printf(" ");
            print_own_mask();
        }
    }
}

static __attribute__((noinline)) void barrier_by_tail_call(void) {
#pragma omp barrier
}

/// Prints how many threads found after a barrier that the whole team had come to it.
static void print_meeting(void) {
    _Atomic int came = 0;
    _Atomic int met = 0;
#pragma omp parallel
    {
        if (omp_get_thread_num() == 0) compute(2000);
        ++came;
        barrier_by_tail_call();
        if (came == omp_get_num_threads()) ++met;
    }
    printf("%d", met);
}

static void fixed_region(void) {
#pragma omp parallel num_threads(2)
    compute(200);
}

/// `VERB N` does it N times.
bool openmp_command(const char* verb, const char* argument) {
    static const struct {
        const char* verb;
        void (*run)(void);
    } commands[] = {{"even", even_region},
                    {"fixed", fixed_region},
                    {"lopsided", lopsided_region},
                    {"single", single_region},
                    {"loop", loop_region},
                    {"sections", sections_region},
                    {"serial", serial_code},
                    {"step", step},
                    {"empty", empty_region},
                    {"one-brief", one_brief_region},
                    {"brief", brief_regions},
                    {"brief-then-region", brief_then_region},
                    {"brief-then-serial", brief_then_serial},
                    {"sudden-region", sudden_region},
                    {"threads", regions_on_other_threads}};
    if (strcmp(verb, "seats") == 0) {
        print_seats();
        return true;
    }
    if (strcmp(verb, "brief-then-set") == 0) {
        omp_set_num_threads(1);
        brief_regions();
        omp_set_num_threads((int)strtol(argument, NULL, 10));
        one_brief_region();
        printf("done");
        return true;
    }
    if (strcmp(verb, "meet") == 0) {
        print_meeting();
        return true;
    }
    for (size_t i = 0; i < sizeof commands / sizeof *commands; ++i) {
        if (strcmp(verb, commands[i].verb) != 0) continue;
        for (long left = strtol(argument, NULL, 10); left > 0; --left) commands[i].run();
        printf("done");
        return true;
    }
    return false;
}

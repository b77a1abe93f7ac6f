// Starts a region through any of libgomp's entry points, by name, since no one compiler emits all
// of them. The work done shows whether each argument arrived in its place.
#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "tests/runtime_hooks/probes/probe.h"

// NOLINTBEGIN(readability-identifier-naming): libgomp's names.
void GOMP_parallel_end(void);
void GOMP_loop_end_nowait(void);
void GOMP_sections_end_nowait(void);
unsigned GOMP_sections_next(void);
/// Serves any schedule: it goes by the one that the loop was started with.
bool GOMP_loop_runtime_next(long* from, long* to);
// NOLINTEND(readability-identifier-naming)

typedef void (*Body)(void*);
typedef struct {
    atomic_int threads;
    atomic_long sum;
    atomic_long first_chunk;
} Tally;

enum { first = 3, limit = 103, stride = 5, chunk = 2, loop_sum = 1010, sections = 4 };

static void plain_body(void* data) {
    ++((Tally*)data)->threads;
}

static void loop_body(void* data) {
    Tally* tally = data;
    ++tally->threads;
    for (long from = 0, to = 0; GOMP_loop_runtime_next(&from, &to);) {
        if (from == first) tally->first_chunk = (to - from) / stride;
        for (long i = from; i < to; i += stride) tally->sum += i;
    }
    GOMP_loop_end_nowait();
}

static void sections_body(void* data) {
    Tally* tally = data;
    ++tally->threads;
    for (unsigned section; (section = GOMP_sections_next()) != 0;) tally->sum += section;
    GOMP_sections_end_nowait();
}

static int task_reduction_team(void) {
    int threads = 0;
#pragma omp parallel reduction(task, + : threads)
    {
#pragma omp task in_reduction(+ : threads)
        ++threads;
    }
    return threads;
}

static void start_old(void* start, const char* entry, Body body, Tally* tally) {
    if (body == plain_body) {
        ((void (*)(Body, void*, unsigned))start)(body, tally, 0);
    } else if (body == sections_body) {
        ((void (*)(Body, void*, unsigned, unsigned))start)(body, tally, 0, sections);
    } else if (strstr(entry, "runtime") != NULL) {
        ((void (*)(Body, void*, unsigned, long, long, long))start)(body, tally, 0, first, limit,
                                                                   stride);
    } else {
        ((void (*)(Body, void*, unsigned, long, long, long, long))start)(body, tally, 0, first,
                                                                         limit, stride, chunk);
    }
    body(tally);
    GOMP_parallel_end();
}

static void start_new(void* start, const char* entry, Body body, Tally* tally) {
    if (body == plain_body) {
        ((void (*)(Body, void*, unsigned, unsigned))start)(body, tally, 0, 0);
    } else if (body == sections_body) {
        ((void (*)(Body, void*, unsigned, unsigned, unsigned))start)(body, tally, 0, sections, 0);
    } else if (strstr(entry, "runtime") != NULL) {
        ((void (*)(Body, void*, unsigned, long, long, long, unsigned))start)(body, tally, 0, first,
                                                                             limit, stride, 0);
    } else {
        ((void (*)(Body, void*, unsigned, long, long, long, long, unsigned))start)(
            body, tally, 0, first, limit, stride, chunk, 0);
    }
}

int team_through(const char* entry) {
    if (strcmp(entry, "GOMP_parallel_reductions") == 0) return task_reduction_team();

    Body body = plain_body;
    long sum = 0;
    if (strstr(entry, "loop") != NULL) {
        body = loop_body;
        sum = loop_sum;
    } else if (strstr(entry, "sections") != NULL) {
        body = sections_body;
        sum = sections * (sections + 1) / 2;
    }
    Tally tally = {0};
    (strstr(entry, "_start") != NULL ? start_old : start_new)(dlsym(RTLD_DEFAULT, entry), entry,
                                                              body, &tally);
    const bool has_even_chunks = strstr(entry, "static") || strstr(entry, "dynamic");
    const bool is_right = tally.sum == sum && (!has_even_chunks || tally.first_chunk == chunk);
    return is_right ? tally.threads : -1;
}

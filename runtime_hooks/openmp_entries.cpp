// Stands in for every libgomp function that starts a parallel region, and for the two through which
// OpenBLAS sizes its own. The signatures are those of libgomp_g.h.
//
// A region's caller is known by its body, not by the return address, which a tail call or another
// preloaded library would change.
#include <cstdio>

#include <unistd.h>

#include "runtime_hooks/call_site.h"
#include "runtime_hooks/interpose.h"
#include "runtime_hooks/openblas.h"
#include "runtime_hooks/team.h"

namespace tercet::hooks {
namespace {

using Body = void (*)(void*);

/// Ends the process as the loader would have, had it not found `entry` in this library.
[[noreturn]] void fail_unresolved(const char* entry) {
    dprintf(STDERR_FILENO,
            "tercet: %s was called, but no OpenMP runtime that has it is loaded.\n"
            "Link the program with -fopenmp.\n",
            entry);
    _exit(127);
}

template <typename Result = void, typename... Rest>
Result start_region(const char* entry, Body body, void* data, unsigned threads, Rest... rest) {
    const CallSite& site = call_site(entry, reinterpret_cast<const void*>(body));
    if (site.target == nullptr) fail_unresolved(entry);
    const auto start = reinterpret_cast<Result (*)(Body, void*, unsigned, Rest...)>(site.target);
    return start(body, data, fit_team(site, threads), rest...);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libgomp's names.

TERCET_EXPORT void GOMP_parallel(Body body, void* data, unsigned threads, unsigned flags) {
    start_region(__func__, body, data, threads, flags);
}

TERCET_EXPORT unsigned GOMP_parallel_reductions(Body body, void* data, unsigned threads,
                                                unsigned flags) {
    return start_region<unsigned>(__func__, body, data, threads, flags);
}

TERCET_EXPORT void GOMP_parallel_sections(Body body, void* data, unsigned threads, unsigned count,
                                          unsigned flags) {
    start_region(__func__, body, data, threads, count, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_static(Body body, void* data, unsigned threads, long from,
                                             long to, long step, long chunk, unsigned flags) {
    start_region(__func__, body, data, threads, from, to, step, chunk, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_dynamic(Body body, void* data, unsigned threads, long from,
                                              long to, long step, long chunk, unsigned flags) {
    start_region(__func__, body, data, threads, from, to, step, chunk, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_guided(Body body, void* data, unsigned threads, long from,
                                             long to, long step, long chunk, unsigned flags) {
    start_region(__func__, body, data, threads, from, to, step, chunk, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_nonmonotonic_dynamic(Body body, void* data, unsigned threads,
                                                           long from, long to, long step,
                                                           long chunk, unsigned flags) {
    start_region(__func__, body, data, threads, from, to, step, chunk, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_nonmonotonic_guided(Body body, void* data, unsigned threads,
                                                          long from, long to, long step, long chunk,
                                                          unsigned flags) {
    start_region(__func__, body, data, threads, from, to, step, chunk, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_runtime(Body body, void* data, unsigned threads, long from,
                                              long to, long step, unsigned flags) {
    start_region(__func__, body, data, threads, from, to, step, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_nonmonotonic_runtime(Body body, void* data, unsigned threads,
                                                           long from, long to, long step,
                                                           unsigned flags) {
    start_region(__func__, body, data, threads, from, to, step, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_maybe_nonmonotonic_runtime(Body body, void* data,
                                                                 unsigned threads, long from,
                                                                 long to, long step,
                                                                 unsigned flags) {
    start_region(__func__, body, data, threads, from, to, step, flags);
}

// What GCC emitted before 4.9.

TERCET_EXPORT void GOMP_parallel_start(Body body, void* data, unsigned threads) {
    start_region(__func__, body, data, threads);
}

TERCET_EXPORT void GOMP_parallel_sections_start(Body body, void* data, unsigned threads,
                                                unsigned count) {
    start_region(__func__, body, data, threads, count);
}

TERCET_EXPORT void GOMP_parallel_loop_static_start(Body body, void* data, unsigned threads,
                                                   long from, long to, long step, long chunk) {
    start_region(__func__, body, data, threads, from, to, step, chunk);
}

TERCET_EXPORT void GOMP_parallel_loop_dynamic_start(Body body, void* data, unsigned threads,
                                                    long from, long to, long step, long chunk) {
    start_region(__func__, body, data, threads, from, to, step, chunk);
}

TERCET_EXPORT void GOMP_parallel_loop_guided_start(Body body, void* data, unsigned threads,
                                                   long from, long to, long step, long chunk) {
    start_region(__func__, body, data, threads, from, to, step, chunk);
}

TERCET_EXPORT void GOMP_parallel_loop_runtime_start(Body body, void* data, unsigned threads,
                                                    long from, long to, long step) {
    start_region(__func__, body, data, threads, from, to, step);
}

// NOLINTEND(readability-identifier-naming)

// These two have a version that is not the default, which only code linked against libgomp asks
// for. A program that probes for OpenMP, with a weak symbol or `dlsym`, does not see them.
asm(".symver omp_get_max_threads, omp_get_max_threads@OMP_1.0, remove");
asm(".symver omp_set_num_threads, omp_set_num_threads@OMP_1.0, remove");

TERCET_EXPORT int omp_get_max_threads() {
    const CallSite& site = call_site(__func__, __builtin_return_address(0));
    if (site.target == nullptr) return 1;
    const CallerKind caller = site.kind;
    const int threads = reinterpret_cast<int (*)()>(site.target)();
    return caller == CallerKind::openblas ? static_cast<int>(answer_openblas(threads)) : threads;
}

TERCET_EXPORT void omp_set_num_threads(int threads) {
    const CallSite& site = call_site(__func__, __builtin_return_address(0));
    if (site.target == nullptr || withhold_setting(site.kind, threads)) return;
    reinterpret_cast<void (*)(int)>(site.target)(threads);
}

}  // namespace tercet::hooks

// Stands in for every libgomp function that starts a parallel region. The signatures are those of
// libgomp_g.h.
//
// A region's caller is known by its body, not by the return address, which a tail call or another
// preloaded library would change.
#include <optional>
#include <type_traits>

#include "runtime_hooks/body_profile.h"
#include "runtime_hooks/call_site.h"
#include "runtime_hooks/interpose.h"
#include "runtime_hooks/region.h"
#include "runtime_hooks/team.h"

namespace tercet::hooks {
namespace {

using Body = void (*)(void*);

/// What we give the runtime in place of a body's data.
struct Wrapped {
    void* reductions;  ///< `GOMP_parallel_reductions` looks for them in the data's first word.
    Region& region;
    Body body;
    void* data;
};

void take_turn(void* data) {
    const auto& wrapped = *static_cast<const Wrapped*>(data);
    wrapped.region.take_turn([&] { wrapped.body(wrapped.data); });
}

/// Only `GOMP_parallel_reductions` has a result.
template <typename Result = void, typename... Rest>
[[gnu::flatten, gnu::noinline]] Result run_afresh(const char* entry, Body body, void* data,
                                                  unsigned threads, Rest... rest) {
    const CallSite& site = site_of(entry, reinterpret_cast<const void*>(body));
    const auto run = reinterpret_cast<Result (*)(Body, void*, unsigned, Rest...)>(site.target);
    Region region(site, reinterpret_cast<const void*>(body), threads);
    Wrapped wrapped{nullptr, region, body, data};
    if (region.wants_turns()) {
        body = take_turn;
        data = &wrapped;
    }
    if constexpr (std::is_void_v<Result>) {
        run(body, data, region.num_threads(), rest...);
        region.end();
    } else {
        wrapped.reductions = *static_cast<void**>(wrapped.data);
        const Result result = run(body, data, region.num_threads(), rest...);
        region.end();
        return result;
    }
}

template <typename... Rest>
[[gnu::flatten]] void run_region(const char* entry, Body body, void* data, unsigned threads,
                                 Rest... rest) {
    const auto* code = reinterpret_cast<const void*>(body);
    BodyProfile* profile = begin_routine(entry, code, threads, Abi::gnu);
    if (profile == nullptr) return run_afresh(entry, body, data, threads, rest...);
    const Routine& routine = profile->routine;
    const auto run = reinterpret_cast<void (*)(Body, void*, unsigned, Rest...)>(routine.target);
    run(body, data, routine.team.num_threads, rest...);
    end_routine(*profile);
}

/// A thread's outermost region of those that stay open until `GOMP_parallel_end`. The thread calls
/// the body itself, so there are no turns.
struct OpenRegion {
    OpenRegion(const CallSite& site, const void* code, unsigned threads)
        : body(code), nesting_level(site.nesting_level), region(site, code, threads) {}

    const void* body;
    int (*nesting_level)();
    Region region;
};
constinit thread_local std::optional<OpenRegion> open_region;

template <typename... Rest>
void start_region(const char* entry, Body body, void* data, unsigned threads, Rest... rest) {
    const auto* code = reinterpret_cast<const void*>(body);
    const CallSite& site = site_of(entry, code);
    const auto start = reinterpret_cast<void (*)(Body, void*, unsigned, Rest...)>(site.target);
    const bool is_outermost = !open_region && site.nesting_level() == 0;
    threads = is_outermost ? open_region.emplace(site, code, threads).region.num_threads()
                           : fit_team(site, threads).num_threads;
    start(body, data, threads, rest...);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libgomp's names.

TERCET_EXPORT void GOMP_parallel(Body body, void* data, unsigned threads, unsigned flags) {
    run_region(__func__, body, data, threads, flags);
}

TERCET_EXPORT unsigned GOMP_parallel_reductions(Body body, void* data, unsigned threads,
                                                unsigned flags) {
    return run_afresh<unsigned>(__func__, body, data, threads, flags);
}

TERCET_EXPORT void GOMP_parallel_sections(Body body, void* data, unsigned threads, unsigned count,
                                          unsigned flags) {
    run_region(__func__, body, data, threads, count, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_static(Body body, void* data, unsigned threads, long from,
                                             long to, long step, long chunk, unsigned flags) {
    run_region(__func__, body, data, threads, from, to, step, chunk, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_dynamic(Body body, void* data, unsigned threads, long from,
                                              long to, long step, long chunk, unsigned flags) {
    run_region(__func__, body, data, threads, from, to, step, chunk, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_guided(Body body, void* data, unsigned threads, long from,
                                             long to, long step, long chunk, unsigned flags) {
    run_region(__func__, body, data, threads, from, to, step, chunk, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_nonmonotonic_dynamic(Body body, void* data, unsigned threads,
                                                           long from, long to, long step,
                                                           long chunk, unsigned flags) {
    run_region(__func__, body, data, threads, from, to, step, chunk, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_nonmonotonic_guided(Body body, void* data, unsigned threads,
                                                          long from, long to, long step, long chunk,
                                                          unsigned flags) {
    run_region(__func__, body, data, threads, from, to, step, chunk, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_runtime(Body body, void* data, unsigned threads, long from,
                                              long to, long step, unsigned flags) {
    run_region(__func__, body, data, threads, from, to, step, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_nonmonotonic_runtime(Body body, void* data, unsigned threads,
                                                           long from, long to, long step,
                                                           unsigned flags) {
    run_region(__func__, body, data, threads, from, to, step, flags);
}

TERCET_EXPORT void GOMP_parallel_loop_maybe_nonmonotonic_runtime(Body body, void* data,
                                                                 unsigned threads, long from,
                                                                 long to, long step,
                                                                 unsigned flags) {
    run_region(__func__, body, data, threads, from, to, step, flags);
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

TERCET_EXPORT void GOMP_parallel_end() {
    const void* caller = __builtin_return_address(0);
    const bool closes = open_region && open_region->nesting_level() == 1;
    reinterpret_cast<void (*)()>(site_of(__func__, closes ? open_region->body : caller).target)();
    if (!closes) return;
    open_region->region.end();
    open_region.reset();
}

// NOLINTEND(readability-identifier-naming)

}  // namespace tercet::hooks

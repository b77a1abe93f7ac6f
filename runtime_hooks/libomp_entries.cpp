// Stands in for the functions through which code from clang, flang and Intel's compilers starts a
// region. The signatures are those of libomp's kmp.h.
//
// This leaves OMPT, which has room for one tool, to the user. A `teams` construct is left alone,
// and the regions in it come here like any others.
#include <algorithm>
#include <cstdarg>
#include <optional>
#include <utility>

#include "runtime_hooks/body_profile.h"
#include "runtime_hooks/call_site.h"
#include "runtime_hooks/interpose.h"
#include "runtime_hooks/microtask.h"
#include "runtime_hooks/region.h"

namespace tercet::hooks {
namespace {

using Int = std::int32_t;
struct Location;
using Fork = void(Location*, Int count, Microtask, ...);
using Invoke = int(Microtask, Int global_thread, Int team_thread, Int count, void** words,
                   void** frame);

constexpr const char* fork_call = "__kmpc_fork_call";
constexpr const char* push_num_threads = "__kmpc_push_num_threads";
constexpr const char* global_thread_num = "__kmpc_global_thread_num";
constexpr const char* invoke_microtask = "__kmp_invoke_microtask";

/// A `num_threads` clause comes in a call of its own, ahead of its region.
constinit thread_local std::uint32_t clause = unspecified_team;

template <typename Function>
Function* next(const char* entry, const void* code) {
    return reinterpret_cast<Function*>(site_of(entry, code, Abi::llvm).target);
}

template <typename... Arguments>
void push_clause(const char* entry, const void* code, Int threads, Arguments... arguments) {
    clause = std::max(threads, 0);
    next<void(Arguments...)>(entry, code)(arguments...);
}

/// libomp also calls these functions itself, for a team of one and for its helper threads. And some
/// libraries hold a small imitation of it, which cannot tell us the nesting level.
bool is_applications(const CallSite& site) {
    return !site.is_runtime && site.nesting_level != nullptr;
}

struct Task {
    Microtask body;
    Captures captures;
    Invoke* invoke = nullptr;  ///< For more captures than we can spread.
    Region* region = nullptr;  ///< If it wants turns.
};

void run_task(Int* global_thread, Int* team_thread, const Task* task) {
    const auto run = [&] {
        const Captures& captures = task->captures;
        if (captures.can_spread()) return captures.spread(task->body, global_thread, team_thread);
        void* frame = nullptr;
        task->invoke(task->body, *global_thread, *team_thread, static_cast<Int>(captures.count),
                     captures.words, &frame);
    };
    if (task->region == nullptr) return run();
    task->region->take_turn(run);
}

void start(Fork* fork, Location* location, Task task) {
    if (!task.captures.can_spread()) {
        task.invoke = next<Invoke>(invoke_microtask, reinterpret_cast<const void*>(task.body));
    } else if (task.region == nullptr) {
        const auto count = static_cast<Int>(task.captures.count);
        return task.captures.spread(fork, location, count, task.body);
    }
    fork(location, 1, reinterpret_cast<Microtask>(run_task), &task);
}

[[gnu::noinline]] void ask_for_team(Location* location, const void* code, std::uint32_t threads) {
    const Int thread = next<Int(Location*)>(global_thread_num, code)(location);
    next<void(Location*, Int, Int)>(push_num_threads, code)(location, thread,
                                                            static_cast<Int>(threads));
}

[[gnu::flatten, gnu::noinline]] void run_afresh(Location* location, Microtask body,
                                                Captures captures, std::uint32_t requested) {
    const auto* code = reinterpret_cast<const void*>(body);
    const CallSite& site = site_of(fork_call, code, Abi::llvm);
    auto* fork = reinterpret_cast<Fork*>(site.target);
    if (!is_applications(site)) return start(fork, location, {body, captures});

    Region region(site, code, requested);
    if (region.num_threads() != requested) ask_for_team(location, code, region.num_threads());
    start(fork, location, {body, captures, nullptr, region.wants_turns() ? &region : nullptr});
    region.end();
}

void run_region(Location* location, Microtask body, Captures captures) {
    const auto* code = reinterpret_cast<const void*>(body);
    const std::uint32_t requested = std::exchange(clause, unspecified_team);
    BodyProfile* profile = begin_routine(fork_call, code, requested, Abi::llvm);
    if (profile == nullptr) return run_afresh(location, body, captures, requested);
    const Routine& routine = profile->routine;
    if (routine.team.num_threads != requested)
        ask_for_team(location, code, routine.team.num_threads);
    start(reinterpret_cast<Fork*>(routine.target), location, {body, captures});
    end_routine(*profile);
}

[[gnu::flatten, gnu::noinline]] void run_with_many(Location* location, Microtask body,
                                                   std::size_t size, va_list arguments) {
    const std::size_t padded = Captures::padded(size);
    auto** words = static_cast<void**>(__builtin_alloca(padded * sizeof(void*)));
    for (std::size_t i = 0; i < padded; ++i)
        words[i] = i < size ? va_arg(arguments, void*) : nullptr;
    run_region(location, body, {words, size});
}

/// A thread's outermost region whose `if` clause was false. The thread calls the body itself.
struct SerialRegion {
    SerialRegion(const CallSite& site, const void* code)
        : nesting_level(site.nesting_level), region(site, code, 1) {}

    int (*nesting_level)();
    Region region;
};
constinit thread_local std::optional<SerialRegion> serial_region;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libomp's names.

TERCET_EXPORT [[gnu::flatten]] void __kmpc_fork_call(Location* location, Int count, Microtask body,
                                                     ...) {
    const std::size_t size = std::max(count, 0);
    va_list arguments;
    va_start(arguments, body);
    if (size <= Captures::few) {  // Most regions, and without a loop it is much quicker.
        const auto word = [&](std::size_t i) {
            return i < size ? va_arg(arguments, void*) : nullptr;
        };
        void* words[Captures::few]{word(0), word(1), word(2), word(3)};
        run_region(location, body, {words, size});
    } else {
        run_with_many(location, body, size, arguments);
    }
    va_end(arguments);
}

TERCET_EXPORT void __kmpc_fork_call_if(Location* location, Int count, Microtask body, Int condition,
                                       void* captured) {
    const auto* code = reinterpret_cast<const void*>(body);
    if (condition != 0) {
        void* words[Captures::few]{captured};
        return run_region(location, body, {words, count > 0 ? 1U : 0U});
    }
    const CallSite& site = site_of(__func__, code, Abi::llvm);
    auto* run = reinterpret_cast<decltype(&__kmpc_fork_call_if)>(site.target);
    clause = unspecified_team;
    Region region(site, code, 1);
    run(location, count, body, condition, captured);
    region.end();
}

TERCET_EXPORT [[gnu::flatten]] void __kmpc_serialized_parallel(Location* location, Int thread) {
    const void* code = __builtin_return_address(0);
    const CallSite& site = site_of(__func__, code, Abi::llvm);
    auto* begin = reinterpret_cast<void (*)(Location*, Int)>(site.target);
    clause = unspecified_team;
    if (is_applications(site) && !serial_region && site.nesting_level() == 0) {
        serial_region.emplace(site, code);
    }
    begin(location, thread);
}

TERCET_EXPORT [[gnu::flatten]] void __kmpc_end_serialized_parallel(Location* location, Int thread) {
    // This may be a tail call, so the caller is known by the location, which is in its data.
    next<void(Location*, Int)>(__func__, location)(location, thread);
    if (!serial_region || serial_region->nesting_level() > 0) return;
    serial_region->region.end();
    serial_region.reset();
}

TERCET_EXPORT void __kmpc_push_num_threads(Location* location, Int thread, Int threads) {
    push_clause(push_num_threads, __builtin_return_address(0), threads, location, thread, threads);
}

TERCET_EXPORT void __kmpc_push_num_threads_strict(Location* location, Int thread, Int threads,
                                                  int severity, const char* message) {
    push_clause(__func__, __builtin_return_address(0), threads, location, thread, threads, severity,
                message);
}

TERCET_EXPORT void __kmpc_push_num_threads_list(Location* location, Int thread,
                                                std::uint32_t length, Int* list) {
    push_clause(__func__, __builtin_return_address(0), list[0], location, thread, length, list);
}

TERCET_EXPORT void __kmpc_push_num_threads_list_strict(Location* location, Int thread,
                                                       std::uint32_t length, Int* list,
                                                       int severity, const char* message) {
    push_clause(__func__, __builtin_return_address(0), list[0], location, thread, length, list,
                severity, message);
}

// NOLINTEND(readability-identifier-naming)

}  // namespace tercet::hooks

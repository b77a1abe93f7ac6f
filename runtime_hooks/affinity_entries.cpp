// Stands in for libc's affinity functions.
//
// A request is judged by the caller's share, whichever thread or process it is for. A program that
// makes the system call itself is not seen.
#include <pthread.h>
#include <sched.h>

#include "runtime_hooks/binding.h"
#include "runtime_hooks/interpose.h"
#include "runtime_hooks/job_page.h"
#include "runtime_hooks/loader.h"
#include "runtime_hooks/openmp_runtime.h"
#include "runtime_hooks/startup.h"

namespace tercet::hooks {
namespace {

/// Calls `set` with what the plan grants. Failing that it passes the request on, so that any error
/// is the one that the application would have had without us.
template <typename Target>
int set_affinity(int (*set)(Target, std::size_t, const cpu_set_t*), Target target, std::size_t size,
                 const cpu_set_t* mask) {
    ensure_started();
    if (page::Page* page = job_page()) {
        const KeepErrno keep_errno;
        const auto set_mask = [&](const CpuSet& cpus) {
            return set(target, CpuSet::bytes, cpus.mask()) == 0;
        };
        if (bind(*page, CpuSet(mask, size), set_mask)) return 0;
    }
    return set(target, size, mask);
}

/// libc declares these masks non-null, so the compiler would drop a plain test. Yet programs do
/// pass null, to clear an attribute or to probe the kernel.
bool is_null(const cpu_set_t* mask) {
    const cpu_set_t* volatile opaque = mask;
    return opaque == nullptr;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names.

TERCET_EXPORT int sched_setaffinity(pid_t pid, std::size_t size, const cpu_set_t* mask) noexcept {
    static constinit Next<int(pid_t, std::size_t, const cpu_set_t*)> next{"sched_setaffinity"};
    if (is_null(mask)) return next.get()(pid, size, mask);
    return set_affinity(next.get(), pid, size, mask);
}

TERCET_EXPORT int pthread_setaffinity_np(pthread_t thread, std::size_t size,
                                         const cpu_set_t* mask) noexcept {
    static constinit Next<int(pthread_t, std::size_t, const cpu_set_t*)> next{
        "pthread_setaffinity_np"};
    if (is_null(mask)) return next.get()(thread, size, mask);
    return set_affinity(next.get(), thread, size, mask);
}

TERCET_EXPORT int pthread_attr_setaffinity_np(pthread_attr_t* attributes, std::size_t size,
                                              const cpu_set_t* mask) noexcept {
    static constinit Next<int(pthread_attr_t*, std::size_t, const cpu_set_t*)> next{
        "pthread_attr_setaffinity_np"};
    if (is_null(mask) || size == 0) return next.get()(attributes, size, mask);
    ensure_started();
    page::Page* page = job_page();
    if (page != nullptr && page->malleable != 0 && read_share(*page)) {
        // A mask stored now could be stale when a thread is made with it. With none, the thread
        // inherits its creator's, which the agent keeps current.
        return next.get()(attributes, 0, mask);
    }
    return set_affinity(next.get(), attributes, size, mask);
}

TERCET_EXPORT int pthread_getaffinity_np(pthread_t thread, std::size_t size,
                                         cpu_set_t* mask) noexcept {
    static constinit Next<int(pthread_t, std::size_t, cpu_set_t*)> next{"pthread_getaffinity_np"};
    ensure_started();
    const int error = next.get()(thread, size, mask);
    if (error != 0) return error;
    const auto caller = object_at(__builtin_return_address(0));
    if (caller && is_openmp_runtime(*caller)) {
        const KeepErrno keep_errno;
        show_room_to_grow(mask, size);
    }
    return 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tercet::hooks

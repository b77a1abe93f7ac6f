// Each thread remembers its own call sites, so the path to a region takes no lock.
#include "runtime_hooks/call_site.h"

#include <array>

#include "runtime_hooks/interpose.h"
#include "runtime_hooks/loader.h"
#include "runtime_hooks/openblas.h"
#include "runtime_hooks/openmp_runtime.h"

namespace tercet::hooks {
namespace {

struct Cache {
    std::uint32_t unload_count = 0;
    std::uint32_t misses = 0;
    std::array<CallSite, 24> sites;
};
constinit thread_local Cache cache;

CallSite resolve(const char* entry, const void* code) {
    const auto caller = object_at(code);
    CallSite site{.entry = entry,
                  .caller = caller ? caller->range()
                                   : AddressRange{reinterpret_cast<std::uintptr_t>(code), 1},
                  .kind = caller ? kind_of(*caller) : CallerKind::application};
    const auto runtime = runtime_for(caller);
    if (!runtime) return site;

    const auto query = [&](const char* name) {
        return reinterpret_cast<int (*)()>(runtime->find(name));
    };
    const auto thread_limit = query("omp_get_thread_limit");
    site.nesting_level = query("omp_get_level");
    site.max_threads = query("omp_get_max_threads");
    site.target = next_definition(entry);
    if (site.target == nullptr) site.target = runtime->find(entry);
    site.thread_limit = thread_limit != nullptr ? thread_limit() : 1;
    return site;
}

[[gnu::cold, gnu::noinline]] const CallSite& remember(const char* entry, const void* code) {
    const KeepErrno keep_errno;
    const std::uint32_t unloads = unload_count.load();
    if (cache.unload_count != unloads) cache = {.unload_count = unloads};
    CallSite& site = cache.sites[cache.misses++ % cache.sites.size()];
    site = resolve(entry, code);
    if (site.target == nullptr) site.entry = nullptr;  // A runtime may yet be loaded.
    return site;
}

}  // namespace

const CallSite& call_site(const char* entry, const void* code) {
    if (cache.unload_count == unload_count.load(std::memory_order_acquire)) {
        for (const CallSite& site : cache.sites) {
            if (site.entry == entry && site.caller.contains(code)) return site;
        }
    }
    return remember(entry, code);
}

}  // namespace tercet::hooks

// Also stands in for `dlclose`, only to learn that what we have looked up may be stale.
#include "runtime_hooks/loader.h"

#include <dlfcn.h>

#include "runtime_hooks/interpose.h"

namespace tercet::hooks {
namespace {

constinit Next<int(void*)> next_dlclose{"dlclose"};

bool is_libc(const ElfObject& object) {
    return object.find("gnu_get_libc_version") != nullptr;
}

}  // namespace

std::optional<ElfObject> object_at(const void* address) {
    return find_object([&](const ElfObject& object) { return object.range().contains(address); });
}

void* next_definition(const char* name) {
    bool past_us = false;
    void* address = nullptr;
    find_object([&](const ElfObject& object) {
        if (past_us) address = object.find(name);
        past_us = past_us || object.range().contains(&next_dlclose);
        // What comes after libc may have been opened privately.
        return address != nullptr || is_libc(object);
    });
    return address;
}

void* libc_function(const char* name) {
    void* address = next_definition(name);
    return address != nullptr ? address : find_object(is_libc)->find(name);
}

void release_handle(void* handle) {
    next_dlclose.get()(handle);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's is a reserved name.
TERCET_EXPORT int dlclose(void* handle) noexcept {
    // Before, for a thread that loads something into the gap at once. After, for destructors that
    // run regions.
    ++unload_count;
    const int result = next_dlclose.get()(handle);
    ++unload_count;
    return result;
}

}  // namespace tercet::hooks

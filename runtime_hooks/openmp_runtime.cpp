// With one runtime loaded there is nothing to decide. With several, we follow what the loader did
// for the caller's other OpenMP symbols, or what it is going to do.
#include "runtime_hooks/openmp_runtime.h"

#include <dlfcn.h>

#include "runtime_hooks/loader.h"

namespace tercet::hooks {
namespace {

/// Every runtime defines it, and neither we nor tracing tools do.
constexpr const char* witness = "omp_get_level";

std::optional<ElfObject> runtime_already_bound(const ElfObject& caller) {
    std::optional<ElfObject> runtime;
    caller.for_each_import([&](const ElfObject::Import& imported) {
        if (!has_prefix(imported.name, "omp_") && !has_prefix(imported.name, "GOMP_")) return false;
        const auto object = object_at(imported.address);
        if (object && is_openmp_runtime(*object)) runtime = object;
        return runtime.has_value();
    });
    return runtime;
}

/// The object that was given to the `dlopen` that brought `object` in.
ElfObject root_of(ElfObject object) {
    for (;;) {
        const auto parent = find_object(
            [&](const ElfObject& earlier) { return earlier == object || earlier.needs(object); });
        if (!parent || *parent == object) return object;
        object = *parent;
    }
}

/// The loader looks in the global scope, and then among all that was loaded with the caller.
std::optional<ElfObject> runtime_in_scope(const ElfObject& caller) {
    const void* address = dlsym(RTLD_NEXT, witness);
    if (address == nullptr) {
        if (void* root = dlopen(root_of(caller).path(), RTLD_LAZY | RTLD_NOLOAD)) {
            address = dlsym(root, witness);
            release_handle(root);
        }
        dlerror();  // Our failed lookups are not the application's.
    }
    return object_at(address);
}

}  // namespace

bool is_openmp_runtime(const ElfObject& object) {
    return object.find(witness) != nullptr;
}

std::optional<ElfObject> runtime_for(const std::optional<ElfObject>& caller) {
    std::optional<ElfObject> first;
    const auto second = find_object([&](const ElfObject& object) {
        if (!is_openmp_runtime(object)) return false;
        if (first) return true;
        first = object;
        return false;
    });
    if (!second || !caller) return first;
    if (auto runtime = runtime_already_bound(*caller)) return runtime;
    if (auto runtime = runtime_in_scope(*caller)) return runtime;
    return first;  // A tail call has hidden the real caller.
}

}  // namespace tercet::hooks

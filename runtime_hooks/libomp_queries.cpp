// Stands in for libomp's versions of the functions through which OpenBLAS sizes its regions, and
// for those that commonly make libomp count its CPUs before any region has let us prepare it.
//
// As with libgomp's, only code that was linked against the runtime sees them.
#include "runtime_hooks/call_site.h"
#include "runtime_hooks/interpose.h"
#include "runtime_hooks/openblas.h"
#include "runtime_hooks/routine.h"

namespace tercet::hooks {

asm(".symver libomp_get_max_threads, omp_get_max_threads_@VERSION");
asm(".symver libomp_get_max_threads, omp_get_max_threads@VERSION, remove");
asm(".symver libomp_set_num_threads, omp_set_num_threads@VERSION, remove");
asm(".symver libomp_get_num_procs, omp_get_num_procs_@VERSION");
asm(".symver libomp_get_num_procs, omp_get_num_procs@VERSION, remove");

TERCET_EXPORT int libomp_get_max_threads() {
    static constexpr char entry[] = "omp_get_max_threads";
    const CallSite& site = site_of(entry, __builtin_return_address(0), Abi::llvm);
    const CallerKind caller = site.kind;
    const int threads = reinterpret_cast<int (*)()>(site.target)();
    return caller == CallerKind::openblas ? static_cast<int>(answer_openblas(threads)) : threads;
}

TERCET_EXPORT void libomp_set_num_threads(int threads) {
    static constexpr char entry[] = "omp_set_num_threads";
    const CallSite& site = site_of(entry, __builtin_return_address(0), Abi::llvm);
    if (withhold_setting(site.kind, threads)) return;
    forget_team_setting();
    reinterpret_cast<void (*)(int)>(site.target)(threads);
}

TERCET_EXPORT int libomp_get_num_procs() {
    static constexpr char entry[] = "omp_get_num_procs";
    const CallSite& site = site_of(entry, __builtin_return_address(0), Abi::llvm);
    return reinterpret_cast<int (*)()>(site.target)();
}

}  // namespace tercet::hooks

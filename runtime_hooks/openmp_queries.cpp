// Stands in for the two libgomp functions through which OpenBLAS sizes its regions.
#include "runtime_hooks/call_site.h"
#include "runtime_hooks/interpose.h"
#include "runtime_hooks/openblas.h"
#include "runtime_hooks/routine.h"

namespace tercet::hooks {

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
    forget_team_setting();
    reinterpret_cast<void (*)(int)>(site.target)(threads);
}

}  // namespace tercet::hooks

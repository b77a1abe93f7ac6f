#include "local_scheduler/admission.h"

#include <algorithm>

namespace tercet {

std::optional<Admitted> admit(Admission rule, const Job& job, const Submission& submission,
                              const NodeLoad& load) {
    const CoreCount least = job.geometry.min_cores();
    const CoreCount most = job.most_cores();
    if (least > load.available() || submission.limits.memory > load.free_memory)
        return std::nullopt;

    // When counting, the only reclaimable cores are idle ones that running jobs grew into after
    // their start, so they count as free. Otherwise nobody is shrunk for more than a minimum.
    const bool is_counting = rule == Admission::count_cores;
    const CoreCount size = std::clamp(is_counting ? load.available() : load.free, least, most);
    if (submission.spec.is_resizable()) return Admitted{{is_counting ? size : least, most}, size};

    const CoreCount even_size = size / job.geometry.tasks * job.geometry.tasks;
    return Admitted{{even_size, even_size}, even_size};
}

}  // namespace tercet

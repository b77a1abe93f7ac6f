#include "node_rm/sharing.h"

#include <algorithm>

namespace tercet {

std::vector<CoreCount> share_first_come(std::span<const Demand> jobs, CoreCount cores) {
    CoreCount spare = cores;
    for (const Demand& job : jobs) spare -= job.least;

    std::vector<CoreCount> shares;
    shares.reserve(jobs.size());
    for (const Demand& job : jobs) {
        const CoreCount extra = std::max(std::min(spare, job.most - job.least), 0_cores);
        spare -= extra;
        shares.push_back(job.least + extra);
    }
    return shares;
}

}  // namespace tercet

#include "node_rm/sharing.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace tercet {
namespace {

/// A core stays with its job unless it would add this much more to another's speedup. Moving it has
/// a cost, and measurements are noisy.
constexpr double reluctance = 0.1;

struct Growth {
    CoreCount size;
    double merit = 0;
};

/// The next step up, or a further one if it adds more for each core.
Growth most_gainful(const Bid& job, CoreCount size, CoreCount limit) {
    const auto merit_of = [&](CoreCount target) {
        const CoreCount added = target - size;
        const CoreCount kept = std::clamp(job.held - size, 0_cores, added);
        const CoreCount usable = std::max(size, target / job.step.value() * job.step.value());
        return (job.curve->at(usable) - job.curve->at(size) + reluctance * kept.value()) /
               added.value();
    };
    const CoreCount next = std::min(limit, (size + job.step) / job.step.value() * job.step.value());
    Growth best{next, merit_of(next)};
    for (const ScalingPoint& point : job.curve->points) {
        if (point.cores <= next || point.cores > limit) continue;
        if (const double merit = merit_of(point.cores); merit > best.merit)
            best = {point.cores, merit};
    }
    // Merits from there up are a tie, so the oldest job wins, and all but the last end sooner.
    return {best.size, std::min(best.merit, full_gain)};
}

Growth growth_under(Sharing rule, const Bid& job, CoreCount size, CoreCount limit) {
    switch (rule) {
    case Sharing::fifo: return {limit};
    case Sharing::equal: return {size + 1_cores, -1.0 * size.value()};
    case Sharing::efficiency: break;
    }
    return most_gainful(job, size, limit);
}

}  // namespace

std::vector<CoreCount> share(Sharing rule, std::span<const Bid> jobs, CoreCount cores) {
    std::vector<CoreCount> sizes;
    sizes.reserve(jobs.size());
    std::vector<std::size_t> growing;
    CoreCount spare = cores;
    for (const Bid& job : jobs) {
        if (job.demand.least < job.demand.most) growing.push_back(sizes.size());
        sizes.push_back(job.demand.least);
        spare -= job.demand.least;
    }

    while (spare > 0_cores && !growing.empty()) {
        std::size_t winner = 0;
        std::optional<Growth> best;
        for (const std::size_t i : growing) {
            const CoreCount limit = std::min(jobs[i].demand.most, sizes[i] + spare);
            const Growth growth = growth_under(rule, jobs[i], sizes[i], limit);
            if (best && growth.merit <= best->merit) continue;
            best = growth;
            winner = i;
        }
        spare -= best->size - std::exchange(sizes[winner], best->size);
        if (sizes[winner] == jobs[winner].demand.most) std::erase(growing, winner);
    }
    return sizes;
}

bool yields_only_to_age(const Bid& job, CoreCount size) {
    return job.curve->gain(size, job.held) + reluctance >= full_gain;
}

}  // namespace tercet

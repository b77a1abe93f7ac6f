// Decides how one malleable job's ranks use its cores. Every change is on trial: if iterations come
// out slower, at once or later, it is undone, and that kind of change waits longer each time before
// it is tried again.
#pragma once

#include <optional>

#include "common/config.h"
#include "node_rm/analysis/sample.h"

namespace tercet {

/// Virtual CPUs are never idle, so there is nothing to lend.
inline bool allows_lending(const NodePolicy& policy, const Topology& topology) {
    return policy.lending && !topology.virtual_cpus;
}

class Balancer {
public:
    /// Lending starts only where the slowest rank's regions hold this much work, in seconds. Waking
    /// a borrowed thread costs more than it saves in shorter ones.
    static constexpr double shortest_region_to_lend = 80e-6;

    Balancer(Balancing balancing, bool may_lend) : balancing_(balancing), may_lend_(may_lend) {}

    /// The division to change to, if any, given iterations that were timed under `current`.
    std::optional<Division> on_sample(const Sample& sample, const Division& current, Instant now);
    /// What `current` becomes when the job gets another number of cores. A change that is still on
    /// trial is taken back.
    Division on_resize(const Division& current, CoreCount cores);
    /// The job has gone on to other work.
    void forget() { *this = Balancer{balancing_, may_lend_}; }

private:
    /// When a kind of change may next be tried.
    struct Rest {
        Instant until;
        Duration length{};
    };
    struct Trial {
        Division before;
        double time_before = 0;
        std::uint32_t pattern = 0;
    };

    std::optional<Division> judge(const Sample& sample, const Division& current, Instant now);
    Division undo(Trial trial, const Sample& sample, const Division& current, Instant now);
    Rest& rest_of(const Trial& trial, const Division& current);
    std::optional<Division> propose(const Sample& sample, const Division& current,
                                    Instant now) const;

    Balancing balancing_;
    bool may_lend_;
    std::vector<RankLoad> loads_;
    std::optional<Trial> trial_;
    /// The last change that passed. A few laps can flatter it, so it stays under watch.
    std::optional<Trial> passed_;
    Rest balancing_rest_;
    Rest lending_rest_;
};

}  // namespace tercet

// Judges each attempt as its site sends it off, and as it really begins: whether it may, there and
// then, and beside all that runs already.
#pragma once

#include <functional>

#include "common/store/job_store.h"
#include "tests/simulation/daemon.h"
#include "tests/simulation/world.h"

namespace tercet::simulation {

class Referee {
public:
    Referee(World& world, Database& broker) : world_(world), broker_(broker) {}

    void on_launch_sent(Daemon& site, const std::string& node, const Launch& launch);
    void on_begin(AttemptId attempt);
    void on_suspension(AttemptId attempt);

private:
    void check_reservations(const Daemon& site, const std::string& node, const Launch& launch);
    void check_earlier_attempts(AttemptId attempt);
    void check_what_it_waits_for(JobId job, const Run& run, const Submission& asked);
    void check_throttle(JobId job, const Run& run, const Submission& asked);
    void check_limits(JobId job, const Run& run);

    struct Crowd {
        int jobs = 0;
        CoreCount cores;
    };
    /// Of the attempts that run at its site, and which that has not given up.
    Crowd crowd_beside(const Run& run, const std::function<bool(const Submission&)>& counts) const;

    World& world_;
    JobStore broker_;
};

}  // namespace tercet::simulation

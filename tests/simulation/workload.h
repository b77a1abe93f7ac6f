// Jobs, workflows and updates at random.
#pragma once

#include "bus/frame.h"
#include "tests/simulation/world.h"

namespace tercet::simulation {

class Workload {
public:
    /// `site` is one that some jobs ask for by name, if it is not empty.
    Workload(World& world, std::string site);

    /// Its working folder is its key, so that the job can be traced to its call.
    SubmitCall submission(const std::string& key, const std::vector<Submission>& earlier);
    /// One that any site takes, and that waits for nothing.
    SubmitCall plain_submission(const std::string& key);
    UpdateCall update(const std::string& key, const std::vector<Submission>& earlier);

private:
    /// Chances in per cent. Each trial leaves some features out, and so has more of the others.
    struct Tastes {
        int several_nodes, devices, size_zero, arrays, dependencies, begin, staging, workflows,
            mail, time_limits, warnings, reservations;
    };

    JobSpec plain_job();
    JobSpec job();
    Geometry geometry();
    std::string dependency(std::span<const Submission> earlier);
    void stage(JobSpec& spec);
    void add_workflow(SubmitCall& call);

    World& world_;
    Dice& dice_;
    std::string site_;
    Tastes tastes_;
};

}  // namespace tercet::simulation

// A user who submits, changes and controls jobs at random.
#pragma once

#include "tests/simulation/command_line.h"
#include "tests/simulation/workload.h"

namespace tercet::simulation {

class Submitter {
public:
    Submitter(World& world, Cluster& cluster, CommandLine& commands, std::string favoured_site);

    void act();
    /// As one of a member's own users.
    void submit_at(Daemon& member);
    /// Even jobs that the user has never heard of, since a call that was refused may have a copy.
    void release_all();
    /// Those that have come to a stop by failing.
    void release_flows();

    std::vector<Submission> accepted;
    std::vector<Submission> accepted_by_members;

private:
    void submit();
    void update();
    void control();
    void order(ControlCall call);
    void on_sent(Verb verb, JobSpan jobs, Instant arrival);
    void on_done(Verb verb, const Submission& job, JobSpan jobs, Instant asked);
    void check_cancelled(JobSpan jobs);

    World& world_;
    Cluster& cluster_;
    CommandLine& commands_;
    JobStore records_;
    Workload workload_;
};

}  // namespace tercet::simulation

// Once all is over, holds the records against what really ran and what users were told.
#pragma once

#include "tests/simulation/submitter.h"

namespace tercet::simulation {

class Audit {
public:
    Audit(World& world, Cluster& cluster);

    void check_jobs(const std::vector<Submission>& acknowledged);
    void check_flows();
    void check_notices();
    void check_charges(const std::vector<Submission>& of_members);
    void check_books(const Daemon& site, const RulesReply& rules);
    void check_nodes(const NodesReply& nodes);

private:
    // audit_jobs.cpp: each returns what is wrong, if anything.
    void check_submission(const Submission& job);
    std::string check_sites(const Job& record, const Submission& job);
    std::string check_ending(const Job& record, const Submission& job);
    std::string check_cancellation(const Job& record, const Submission& job);
    std::string check_batch_ending(const Job& record, const Run& run);
    bool was_cancelled_above(const Submission& job) const;

    // audit_flows.cpp
    void check_workflow(const Submission& whole);
    void check_tries(const std::vector<const Submission*>& tries);
    void check_staging(const Submission& job);
    /// When the last of its tasks completed, in whichever try, and its output was staged.
    Instant completion_of(const std::vector<const Submission*>& tries) const;
    /// When a transfer of that name first completed.
    Instant staging_of(JobId job, std::string_view direction) const;

    // audit_charges.cpp
    void check_ledger(const Daemon& site, const Job& job);
    void check_core_time(AttemptId id, const Attempt& attempt);

    World& world_;
    Cluster& cluster_;
    JobStore broker_;
    std::vector<Submission> submissions_;  ///< All that the broker has.
};

}  // namespace tercet::simulation

// What a site keeps in memory of one submission. A queue may hold a million, so that is little:
// the submission itself is read back from the store when one of its jobs has its turn.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "local_scheduler/by_job.h"
#include "local_scheduler/gist.h"
#include "local_scheduler/rules/standing.h"

namespace tercet {

/// The jobs of one submission.
class Family : public Gist {
public:
    std::uint32_t dispatched = 0;
    /// What its trace has been told since the site started, so that no pass says it again.
    mutable bool is_reservation_noted = false;
    /// A job like it has ended while it waited to see how that one scales.
    mutable bool has_waited_in_vain = false;
    /// Jobs submitted by then had had to wait when it last started one.
    mutable TimePoint backlog_at_start = TimePoint::min();
    mutable std::vector<std::string> noted_deferrals;
    /// Of those that have yet to start. Null if the site has no rules.
    std::unique_ptr<Standing> standing;

    const RunTimes& run_times() const { return *run_times_; }
    /// How many more of an array may start now.
    std::size_t allowance() const;

private:
    friend class Families;

    std::shared_ptr<const RunTimes> run_times_;
    mutable std::unique_ptr<const Submission> submission_;
};

/// Reads a submission back from the store.
using RecallSubmission = std::function<Submission(JobId)>;

class Families {
public:
    static constexpr std::size_t submissions_kept = 1024;

    /// With no `recall`, it keeps them all.
    explicit Families(RecallSubmission recall) : recall_(std::move(recall)) {}

    /// A new one, or one whose submission has been revised.
    Family& put(Submission&& submission, const RunTimes& run_times);
    /// One whose submission is in the store.
    Family& put(const Sketch& sketch);
    void set_run_times(Family& family, const RunTimes& run_times);
    void erase(JobId submission) { all_.erase(submission); }

    Family& at(JobId submission) { return all_.at(submission); }
    const Family& at(JobId submission) const { return all_.at(submission); }
    auto begin() { return all_.begin(); }
    auto end() { return all_.end(); }

    /// Good until `shed`.
    const Submission& submission_of(const Family& family) const;
    /// For going over them all: it keeps none that it has to read.
    void with_submission(const Family& family,
                         const std::function<void(const Submission&)>& use) const;
    /// Lets all but the latest go. They must be in the store by now.
    void shed();

private:
    RecallSubmission recall_;
    ByJob<Family> all_;
    mutable std::deque<JobId> in_memory_;
    /// Jobs that are alike are predicted alike, and share what they can find here.
    std::array<std::shared_ptr<const RunTimes>, 1024> recent_run_times_;
};

}  // namespace tercet

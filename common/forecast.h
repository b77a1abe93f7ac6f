// What a scheduler asks of a predictor, and what the predictor keeps.
#pragma once

#include "common/grid.h"
#include "common/job.h"
#include "common/policy.h"
#include "common/run_times.h"

namespace tercet {

/// For a job that may never come.
struct Appraisal {
    RunTimes planned;  ///< What `run_times_of` would say.
    /// By the clock, at the top of its range, from all that is known whatever the policy goes by.
    Duration likely{};
    Evidence evidence = Evidence::limit;
    ScalingCurve scaling;
};

/// Like a decider, it does no I/O.
class Forecaster {
public:
    virtual ~Forecaster() = default;

    /// Asked when a job is submitted, and again while it waits if its user's other jobs end. The
    /// first answer is the one that counts for the predictor's record. With `Estimates::user`, or
    /// with no history, it is exactly the limit (or `endless`).
    virtual RunTimes run_times_of(const Submission& submission, Estimates source) = 0;
    /// Leaves no trace.
    virtual Appraisal appraise(const Submission& submission, Estimates source) const = 0;
    /// From a job that has ended, whether it ran or not.
    virtual void learn(const Submission& submission, const Job& job) = 0;
    /// Has no points if nothing like this job has run.
    virtual ScalingCurve scaling_of(const Submission& submission) const = 0;
    /// Whether a run of one would be taken to say how the other scales.
    virtual bool are_alike(const Submission& one, const Submission& other) const = 0;
};

struct PastRun {
    JobId job;
    std::uint64_t family = 0;   ///< Equal for runs of one program by one user.
    std::uint64_t variant = 0;  ///< Equal for those with the same script and arguments too.
    CoreCount cores;
    std::optional<Duration> time;  ///< If it completed, and on the same cores throughout.
    ScalingCurve curve;
    std::uint64_t iterations = 0;  ///< 0 if none were seen.
};

}  // namespace tercet

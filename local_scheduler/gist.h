// All that a look at the whole queue needs of a submission.
#pragma once

#include "common/run_times.h"
#include "common/submission.h"

namespace tercet {

struct Gist {
    JobSpan span;
    TimePoint submit_time;
    std::optional<TimePoint> begin;
    Limits limits;
    std::uint32_t uid = 0;
    std::uint32_t throttle = 0;  ///< 0 for none.
};

inline Gist gist_of(const Submission& submission) {
    const JobSpec& spec = submission.spec;
    return {submission.span(), submission.submit_time, spec.begin,
            submission.limits, submission.owner.uid,   spec.array ? spec.array->throttle : 0};
}

/// Kept on record until a submission's first job has ended, so that a site that starts need
/// neither read nor predict all that waits.
struct Sketch {
    Gist gist;
    RunTimes run_times;
};

}  // namespace tercet

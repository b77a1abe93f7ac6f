// When a job that could start on its minimum is to have all the cores of a running one instead.
#pragma once

#include <algorithm>

#include "common/job.h"
#include "local_scheduler/planner/planner.h"

namespace tercet {

struct Turn {
    using Seconds = std::chrono::duration<double>;

    JobId after;  ///< The running job that should end first.
    NodeIndex node = 0;
    Instant due;
    CoreCount cores;
    Duration time{};              ///< How long the job should run at the top of its range.
    bool awaits_measure = false;  ///< Only until that job has been measured.
    int nodes = 1;                ///< On how many the job could have a turn.
    Seconds each{};               ///< How long one of its tasks should run on those `cores`.
    Seconds all{};                ///< Likewise all of them.
    Seconds ahead{};              ///< Likewise the jobs whose turns come first.

    /// A rough guess, for the task at this offset.
    Instant start_of(std::uint64_t task) const {
        const std::uint64_t round = task / static_cast<std::uint64_t>(nodes);
        const Seconds delay = ahead / nodes + each * static_cast<double>(round);
        return due + std::chrono::round<Duration>(std::min<Seconds>(delay, endless));
    }
};

}  // namespace tercet

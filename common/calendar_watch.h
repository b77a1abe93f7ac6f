// Notices when this host's calendar is set. A running attempt's times are in UTC, so that they
// outlast a reboot, and its charge and its deadline would otherwise take in the jump.
#pragma once

#include <utility>

#include "common/job.h"

namespace tercet {

class CalendarWatch {
public:
    explicit CalendarWatch(Moment now) : epoch_(now.in_utc({})) {}

    /// By how much it has jumped since this last returned anything but 0.
    Duration take_jump(Moment now) {
        // The two clocks are never read at quite the same moment.
        constexpr Duration least_jump = 1s;
        const TimePoint epoch = now.in_utc({});
        if (std::chrono::abs(epoch - epoch_) < least_jump) return {};
        return epoch - std::exchange(epoch_, epoch);
    }

private:
    TimePoint epoch_;
};

/// Puts the times of an attempt that is under way in terms of the calendar as it is now.
inline void allow_for_jump(Attempt& attempt, Duration jump) {
    for (auto* time : {&attempt.start_time, &attempt.deadline, &attempt.counted_until}) {
        if (*time) **time += jump;
    }
    if (attempt.outcome) attempt.outcome->time += jump;
}

}  // namespace tercet

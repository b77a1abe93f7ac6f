// One host's clocks. Its calendar may be wrong and may jump, and its monotonic clock starts afresh
// at each boot. Both run at the true rate.
#pragma once

#include <algorithm>

#include "common/time.h"

namespace tercet::simulation {

class HostClock {
public:
    explicit HostClock(const Moment& truth) : truth_(truth) {}

    Moment now() const { return {truth_.utc + error_, truth_.steady + lead_}; }
    Instant in_true_time(Instant own) const { return own == never ? never : own - lead_; }
    Duration error() const { return error_; }
    /// The latest time that its calendar has ever shown.
    TimePoint furthest() const { return std::max(furthest_, now().utc); }

    void jump(Duration by) {
        furthest_ = furthest();
        error_ += by;
    }
    void boot(Duration uptime) { lead_ = Instant{uptime} - truth_.steady; }

private:
    const Moment& truth_;
    Duration error_{};
    Duration lead_{};
    TimePoint furthest_;
};

}  // namespace tercet::simulation

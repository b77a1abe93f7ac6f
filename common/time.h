// Two kinds of time: UTC for records, and the monotonic clock for deadlines.
#pragma once

#include <chrono>

namespace tercet {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;
/// For records. It may jump.
using TimePoint = std::chrono::time_point<std::chrono::system_clock, Duration>;
/// For deadlines. It means the same to all processes of a machine, until that is rebooted.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

inline constexpr Instant never = Instant::max();

/// One reading of both clocks. Deciders are handed it; only shells call `now`.
struct Moment {
    TimePoint utc;
    Instant steady;

    static Moment now() {
        return {std::chrono::floor<Duration>(std::chrono::system_clock::now()),
                std::chrono::floor<Duration>(std::chrono::steady_clock::now())};
    }
    TimePoint in_utc(Instant instant) const { return utc + (instant - steady); }
};

inline double in_seconds(Duration duration) {
    return std::chrono::duration<double>(duration).count();
}

}  // namespace tercet

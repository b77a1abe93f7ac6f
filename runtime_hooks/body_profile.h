// What the metered thread remembers of each region's body, and which regions it samples.
#pragma once

#include <array>
#include <cstdint>

#include "runtime_hooks/clock.h"
#include "runtime_hooks/hash.h"
#include "runtime_hooks/routine.h"

namespace tercet::hooks {

template <typename Number>
Number blend(Number mean, Number latest) {
    return (3 * mean + latest) / 4;
}

/// What the latest regions with one body were like.
struct BodyProfile {
    const void* body = nullptr;
    std::uint32_t team = 0;
    Nanoseconds time = 0;
    double busy_share = 0;
    Routine routine;

    /// Timing every thread would slow a shorter one down, so those are sampled.
    bool is_long() const { return time >= 50 * microsecond; }
    bool is_brief() const { return time < 5 * microsecond; }

    /// Whether a region on `threads` would be over before more of them could be started.
    bool is_too_short_to_share(std::uint32_t threads) const {
        return team != 0 && time * team < 100 * microsecond * threads;
    }
};

/// It may hold another body's.
inline BodyProfile& place_of_profile(const void* body) {
    static constinit std::array<BodyProfile, 1024> profiles;
    return profiles[scatter(body) % profiles.size()];
}

/// Picks the short regions in which each thread is timed: one in 32, or one in 256 of the brief
/// ones. By lot, since a fixed stride could fall in step with the program's loop.
class Lottery {
public:
    bool is_due() const { return blanks_ <= 0; }

    /// In place of a draw that is not due.
    void pass(const BodyProfile& profile) { blanks_ -= profile.is_brief() ? 1 : a_region; }

    bool draw(const BodyProfile& profile) {
        if (!is_due()) {
            pass(profile);
            return false;
        }
        blanks_ = static_cast<int>(scatter(++draws_) % 63) * a_region;
        return true;
    }

private:
    static constexpr int a_region = 8;

    int blanks_ = 0;
    std::uint64_t draws_ = 0;
};
inline constinit Lottery lottery;

}  // namespace tercet::hooks

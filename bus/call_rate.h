// Bounds how often each user may call a daemon.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "common/time.h"

namespace tercet {

class CallRate {
public:
    /// One who has been quiet may make this long's worth of calls at once.
    static constexpr Duration burst = 10s;

    /// Counts the call, unless it is one too many.
    bool admits(std::uint32_t uid, std::int32_t per_second, Instant now) {
        if (now >= next_sweep_) {
            std::erase_if(paid_until_, [&](const auto& user) { return user.second <= now; });
            next_sweep_ = now + burst;
        }
        Instant& paid_until = paid_until_.try_emplace(uid, now).first->second;
        const Instant with_this = std::max(paid_until, now) + Duration{1s} / per_second;
        if (with_this > now + burst) return false;
        paid_until = with_this;
        return true;
    }

private:
    /// When each user's calls so far would have been made, had they come at just the rate.
    std::map<std::uint32_t, Instant> paid_until_;
    Instant next_sweep_ = Instant::min();
};

}  // namespace tercet

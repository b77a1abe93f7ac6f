// The times in a node's reports. Its calendar may have been set since it noted one.
#pragma once

#include <algorithm>
#include <optional>

#include "common/time.h"

namespace tercet {

/// The time nearest to `reported` that is neither before `earliest` nor still to come.
inline TimePoint believable(TimePoint reported, std::optional<TimePoint> earliest, Moment now) {
    return std::min(std::max(reported, earliest.value_or(TimePoint{})), now.utc);
}

}  // namespace tercet

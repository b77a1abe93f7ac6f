// How a job's speed depends on its cores.
#pragma once

#include <vector>

#include "common/resources.h"

namespace tercet {

/// A core that adds less than this to a job's speedup is poorly used.
inline constexpr double fair_gain = 0.5;
/// Jobs that gain this from each core get as much done in turn as side by side.
inline constexpr double full_gain = 0.9;

struct ScalingPoint {
    CoreCount cores;
    double speedup = 1;     ///< Over the same work on one core.
    bool measured = false;  ///< Timed at this size and at another, and so not an estimate.

    bool operator==(const ScalingPoint&) const = default;
};

struct ScalingCurve {
    std::vector<ScalingPoint> points;  ///< By rising size. None if nothing is known.

    /// Amdahl's law.
    static ScalingCurve with_serial_share(double share);

    bool is_known() const { return !points.empty(); }
    /// Between and beyond the points, time is taken to be a constant plus a part that divides by
    /// the cores. Beyond them, and with none, speedup grows at most in proportion.
    double at(CoreCount cores) const;
    /// What each core adds to the speedup, on average, between two sizes that differ.
    double gain(CoreCount from, CoreCount to) const {
        return (at(to) - at(from)) / (to - from).value();
    }
    /// The size, from `sizes.min` up by `step`, that pays best if a core is worth `price`.
    CoreCount best_size(CoreRange sizes, CoreCount step, double price) const;

    bool operator==(const ScalingCurve&) const = default;
};

}  // namespace tercet

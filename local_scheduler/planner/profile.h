// One node's cores, memory and devices over time.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "common/resources.h"
#include "common/time.h"

namespace tercet {

/// For each kind that the site has.
using DeviceCounts = std::array<std::int16_t, max_device_kinds>;

struct Resources {
    CoreCount cores;
    Megabytes memory;
    DeviceCounts devices{};

    bool holds(const Resources& other) const {
        if (other.cores > cores || other.memory > memory) return false;
        // Mostly neither has any.
        if (std::bit_cast<std::uint64_t>(other.devices) == std::bit_cast<std::uint64_t>(devices))
            return true;
        return std::ranges::equal(other.devices, devices, std::less_equal{});
    }
    Resources operator+(const Resources& other) const { return plus(other, 1); }
    Resources operator-(const Resources& other) const { return plus(other, -1); }
    bool operator==(const Resources&) const = default;

private:
    Resources plus(const Resources& other, std::int16_t times) const {
        Resources sum{cores + other.cores * times, memory + other.memory * times};
        for (std::size_t kind = 0; kind < devices.size(); ++kind)
            sum.devices[kind] =
                static_cast<std::int16_t>(devices[kind] + other.devices[kind] * times);
        return sum;
    }
};

/// A step function. Intervals include their start and exclude their end.
class Profile {
public:
    Resources capacity;

    /// It may be overbooked: a job that outruns its booking does not ask first.
    void book(Instant from, Instant to, Resources amount);
    void release(Instant from, Instant to, Resources amount) {
        book(from, to, Resources{} - amount);
    }

    Resources free_at(Instant time) const;
    bool fits(Instant from, Instant to, Resources need) const;
    /// The first time from `from` on at which `need` is free for `duration`, or `never` if that
    /// is after `latest`.
    Instant earliest(Instant from, Duration duration, Resources need, Instant latest = never) const;
    /// For a walk over many nodes, which would otherwise wait for the memory of each.
    void prefetch() const { __builtin_prefetch(steps_.data()), __builtin_prefetch(&steps_.back()); }
    /// Two for each booking at most, and one more.
    std::size_t steps() const { return steps_.size(); }

private:
    struct Step {
        Instant from;
        Resources used;
    };

    std::size_t step_at(Instant time) const;
    std::size_t split_at(Instant time);
    void merge_at(std::size_t index);

    std::vector<Step> steps_{{Instant::min()}};
    mutable std::size_t last_found_ = 0;  ///< Most look-ups are of the present, as the last was.
};

}  // namespace tercet

// The indices of a job array, kept as ranges so that a million tasks cost no more than one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tercet {

inline constexpr std::uint32_t max_array_size = 10'000'000;
inline constexpr std::uint32_t max_array_index = INT32_MAX;

struct IndexRange {
    std::uint32_t first = 0;
    std::uint32_t count = 1;
    std::uint32_t step = 1;

    std::uint64_t last() const { return first + std::uint64_t{count - 1} * step; }
};

/// The task at position p has the array's id + p, and the p-th lowest index.
struct ArraySpec {
    std::vector<IndexRange> ranges;  ///< Rising, and apart from one another.
    std::uint32_t throttle = 0;      ///< At most so many tasks run at once; 0 for no limit.

    /// Slurm's form: `0-15`, `1,3,8-10`, `0-100:5`, each with an optional `%THROTTLE`.
    static ArraySpec parse(std::string_view text);

    /// Throws an InputError unless the ranges are in order and within the limits above.
    void validate() const;

    std::uint32_t size() const;
    std::uint32_t index_at(std::uint32_t position) const;
    std::optional<std::uint32_t> position_of(std::uint32_t index) const;
    /// The indices of `count` tasks from `position` on, in the form that `parse` reads.
    std::string describe(std::uint32_t position, std::uint32_t count) const;
};

}  // namespace tercet

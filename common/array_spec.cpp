#include "common/array_spec.h"

#include <algorithm>

#include "common/error.h"
#include "common/parse.h"
#include "common/text.h"

namespace tercet {
namespace {

IndexRange parse_range(std::string_view text) {
    const auto parts = split(text, ':');
    const auto ends = split(parts.front(), '-');
    const auto first = whole_number(trim(ends.front()));
    const auto last = whole_number(trim(ends.back()));
    const auto step = parts.size() == 2 ? whole_number(trim(parts.back())) : 1;
    if (parts.size() > 2 || ends.size() > 2 || !first || !last || step.value_or(0) == 0) {
        throw InputError{in_quotes(text) + " is not an index or a range of indices.",
                         "Write the array as 0-15, 1,3,8-10 or 0-100:5, with %4 to run 4 at once."};
    }
    if (std::max({*first, *last, *step}) > max_array_index) {
        throw InputError{fmt::format("An array index can be {} at most.", max_array_index)};
    }
    if (*first > *last) {
        throw InputError{fmt::format("The range {} runs backwards.", in_quotes(text)),
                         fmt::format("Write {}-{}.", *last, *first)};
    }
    return {static_cast<std::uint32_t>(*first),
            static_cast<std::uint32_t>((*last - *first) / *step + 1),
            static_cast<std::uint32_t>(*step)};
}

std::string range_text(const IndexRange& range) {
    if (range.count == 1) return std::to_string(range.first);
    if (range.step == 1) return fmt::format("{}-{}", range.first, range.last());
    return fmt::format("{}-{}:{}", range.first, range.last(), range.step);
}

/// Spells out ranges that run through one another, as in `1-9:2,2-10:2`, if they are short enough.
void untangle(std::vector<IndexRange>& ranges) {
    constexpr std::uint64_t max_spelled_out = 100'000;
    const auto are_tangled = [](const IndexRange& left, const IndexRange& right) {
        return left.last() >= right.first;
    };
    std::uint64_t tasks = 0;
    for (const IndexRange& range : ranges) tasks += range.count;
    if (std::ranges::adjacent_find(ranges, are_tangled) == ranges.end() || tasks > max_spelled_out)
        return;

    std::vector<IndexRange> singles;
    for (const IndexRange& range : ranges) {
        for (std::uint32_t i = 0; i < range.count; ++i)
            singles.push_back({range.first + i * range.step});
    }
    std::ranges::sort(singles, {}, &IndexRange::first);
    const auto twice = std::ranges::adjacent_find(singles, are_tangled);
    if (twice != singles.end()) {
        throw InputError{fmt::format("The array has the index {} twice.", twice->first),
                         "Give each index once."};
    }
    ranges = std::move(singles);
}

}  // namespace

ArraySpec ArraySpec::parse(std::string_view text) {
    ArraySpec array;
    if (const std::size_t percent = text.find('%'); percent != std::string_view::npos) {
        array.throttle = parse_count(text.substr(percent + 1), max_array_size);
        text = text.substr(0, percent);
    }
    for (const std::string_view range : split(text, ','))
        array.ranges.push_back(parse_range(range));
    std::ranges::sort(array.ranges, {}, &IndexRange::first);
    untangle(array.ranges);
    array.validate();
    return array;
}

void ArraySpec::validate() const {
    std::uint64_t tasks = 0;
    const IndexRange* previous = nullptr;
    for (const IndexRange& range : ranges) {
        if (range.count == 0 || range.step == 0 || range.last() > max_array_index) {
            throw InputError{"A range of the array is empty or too high."};
        }
        if (previous && previous->last() >= range.first) {
            throw InputError{fmt::format("The array's ranges {} and {} overlap.",
                                         range_text(*previous), range_text(range)),
                             "Let each range end before the next one begins."};
        }
        tasks += range.count;
        previous = &range;
    }
    if (tasks == 0 || tasks > max_array_size) {
        throw InputError{
            fmt::format("The array has {} tasks, but must have 1 to {}.", tasks, max_array_size),
            "Submit it in parts."};
    }
}

std::uint32_t ArraySpec::size() const {
    std::uint32_t tasks = 0;
    for (const IndexRange& range : ranges) tasks += range.count;
    return tasks;
}

std::uint32_t ArraySpec::index_at(std::uint32_t position) const {
    for (const IndexRange& range : ranges) {
        if (position < range.count) return range.first + position * range.step;
        position -= range.count;
    }
    throw std::out_of_range{"A position lies beyond its array."};
}

std::optional<std::uint32_t> ArraySpec::position_of(std::uint32_t index) const {
    std::uint32_t before = 0;
    for (const IndexRange& range : ranges) {
        if (index >= range.first && index <= range.last()) {
            if ((index - range.first) % range.step != 0) return std::nullopt;
            return before + (index - range.first) / range.step;
        }
        before += range.count;
    }
    return std::nullopt;
}

std::string ArraySpec::describe(std::uint32_t position, std::uint32_t count) const {
    std::vector<std::string> parts;
    for (const IndexRange& range : ranges) {
        const std::uint32_t skipped = std::min(position, range.count);
        const std::uint32_t taken = std::min(count, range.count - skipped);
        position -= skipped;
        count -= taken;
        if (taken == 0) continue;
        parts.push_back(range_text({range.first + skipped * range.step, taken, range.step}));
    }
    return join(parts, ",");
}

}  // namespace tercet

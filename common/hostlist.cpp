#include "common/hostlist.h"

#include "common/error.h"
#include "common/parse.h"
#include "common/text.h"

namespace tercet {
namespace {

using HostNames = std::vector<std::string>;

constexpr std::size_t max_hosts = 1 << 18;
/// As in DNS. A short list could otherwise unfold into gigabytes.
constexpr std::size_t max_name_bytes = 255;

InputError not_a_hostlist(std::string_view text) {
    return InputError{
        fmt::format("{} is not a list of up to {} nodes.", in_quotes(text), max_hosts),
        "Write such as: n01,n[04-07,12]"};
}

/// Each of `stems` with each of the numbers in `ranges` after it.
HostNames numbered(const HostNames& stems, std::string_view ranges, std::string_view whole) {
    HostNames names;
    for (const std::string& stem : stems) {
        for (const std::string_view range : split(ranges, ',')) {
            const auto ends = split(range, '-');
            const auto first = whole_number(ends.front());
            const auto last = whole_number(ends.back());
            if (ends.size() > 2 || !first || !last || *last < *first ||
                *last - *first >= max_hosts - names.size() ||
                stem.size() + std::max(ends.front().size(), ends.back().size()) > max_name_bytes)
                throw not_a_hostlist(whole);
            for (std::uint64_t offset = 0; offset <= *last - *first; ++offset)
                names.push_back(fmt::format("{}{:0{}}", stem, *first + offset, ends[0].size()));
        }
    }
    return names;
}

void append_to_each(HostNames& names, char letter, std::string_view whole) {
    for (std::string& name : names) {
        if (name.size() == max_name_bytes) throw not_a_hostlist(whole);
        name += letter;
    }
}

std::pair<std::string_view, std::string_view> stem_and_digits(std::string_view name) {
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    if (!whole_number(name.substr(digits))) return {name, {}};
    return {name.substr(0, digits), name.substr(digits)};
}

/// Takes the first of `names`, and those after it that differ only in their number.
std::string take_group(std::span<const std::string>& names) {
    const auto [stem, first_digits] = stem_and_digits(names.front());
    const auto digits_at = [&, &stem = stem](std::size_t index) {
        if (index == names.size()) return std::string_view{};
        const auto [other, digits] = stem_and_digits(names[index]);
        return other == stem ? digits : std::string_view{};
    };
    HostNames ranges;
    std::size_t count = 0;
    while (!digits_at(count).empty()) {
        const std::string_view first = digits_at(count);
        std::uint64_t next = whole_number(first).value();
        while (digits_at(count) == fmt::format("{:0{}}", next, first.size())) ++count, ++next;
        const std::string_view last = digits_at(count - 1);
        ranges.push_back(first == last ? std::string{first} : fmt::format("{}-{}", first, last));
    }
    std::string group = count > 1 ? fmt::format("{}[{}]", stem, join(ranges, ",")) : names.front();
    names = names.subspan(std::max<std::size_t>(count, 1));
    return group;
}

}  // namespace

std::vector<std::string> expand_hostlist(std::string_view text) {
    HostNames all;
    for (std::string_view rest = text; !rest.empty();) {
        HostNames group(1);
        while (!rest.empty() && rest.find_first_of(", \t\r\n") != 0) {
            if (rest.front() == ']') throw not_a_hostlist(text);
            if (rest.front() != '[') {
                append_to_each(group, rest.front(), text);
                rest.remove_prefix(1);
                continue;
            }
            const std::size_t end = rest.find(']');
            if (end == std::string_view::npos) throw not_a_hostlist(text);
            group = numbered(group, rest.substr(1, end - 1), text);
            rest.remove_prefix(end + 1);
        }
        if (!rest.empty()) rest.remove_prefix(1);
        if (!group.front().empty()) all.insert(all.end(), group.begin(), group.end());
        if (all.size() > max_hosts) throw not_a_hostlist(text);
    }
    return all;
}

std::string compress_hostlist(std::span<const std::string> names) {
    HostNames groups;
    while (!names.empty()) groups.push_back(take_group(names));
    return join(groups, ",");
}

std::string compress_counts(std::span<const std::int32_t> counts) {
    std::vector<std::string> runs;
    while (!counts.empty()) {
        std::size_t length = 1;
        while (length < counts.size() && counts[length] == counts.front()) ++length;
        runs.push_back(length == 1 ? std::to_string(counts.front())
                                   : fmt::format("{}(x{})", counts.front(), length));
        counts = counts.subspan(length);
    }
    return join(runs, ",");
}

}  // namespace tercet

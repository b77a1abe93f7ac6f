#include "common/text.h"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace tercet {
namespace {

/// The length of the printable UTF-8 character that `bytes` starts with, or 0.
std::size_t character_length(std::string_view bytes) {
    const auto lead = static_cast<unsigned char>(bytes.front());
    if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
    if (lead < 0xc2 || lead > 0xf4) return 0;
    const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (bytes.size() < length) return 0;

    std::uint32_t code = lead & (0x7fU >> length);
    for (const char byte : bytes.substr(1, length - 1)) {
        if ((byte & 0xc0) != 0x80) return 0;
        code = code << 6 | (byte & 0x3fU);
    }
    const std::uint32_t lowest = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    const bool is_barred_from_xml = code == 0xfffe || code == 0xffff;
    return code < lowest || code > 0x10ffff || is_surrogate || is_barred_from_xml ? 0 : length;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 1; i < row.size(); ++i) {
            const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = row[i];
            row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::string counted(std::int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string to_string(CoreCount cores) {
    return counted(cores.value(), "core");
}

std::string to_string(CoreRange range) {
    if (range.min == range.max) return std::to_string(range.min.value());
    return fmt::format("{}-{}", range.min.value(), range.max.value());
}

std::string to_string(Megabytes memory) {
    const std::int64_t value = memory.value();
    if (value < 1024) return fmt::format("{}M", value);
    if (value % 1024 == 0) return fmt::format("{}G", value / 1024);
    // Rounded down, so that a node's size as shown can be asked for.
    return fmt::format("{}.{}G", value / 1024, value % 1024 * 10 / 1024);
}

std::string to_string(Duration duration) {
    const std::int64_t seconds = std::max<std::int64_t>(duration / 1s, 0);
    const std::int64_t days = seconds / 86'400;
    const std::int64_t hours = seconds / 3600 % 24;
    const std::int64_t minutes = seconds / 60 % 60;
    if (days > 0) return fmt::format("{}-{:02}:{:02}:{:02}", days, hours, minutes, seconds % 60);
    if (hours > 0) return fmt::format("{}:{:02}:{:02}", hours, minutes, seconds % 60);
    return fmt::format("{}:{:02}", minutes, seconds % 60);
}

std::string unix_seconds(TimePoint time) {
    const Duration since_1970 = time.time_since_epoch();
    return fmt::format("{}.{:06}", since_1970 / 1s, (since_1970 % 1s).count());
}

std::string cpu_ranges(const CpuList& cpus) {
    std::vector<std::string> ranges;
    for (std::size_t first = 0; first < cpus.size();) {
        std::size_t last = first;
        while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
        ranges.push_back(last == first ? std::to_string(cpus[first])
                                       : fmt::format("{}-{}", cpus[first], cpus[last]));
        first = last + 1;
    }
    return join(ranges, ",");
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
    std::string text;
    for (const std::string& part : parts) {
        if (&part != parts.data()) text += separator;
        text += part;
    }
    return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    while (true) {
        const std::size_t end = text.find(separator);
        parts.push_back(text.substr(0, end));
        if (end == std::string_view::npos) return parts;
        text.remove_prefix(end + 1);
    }
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

void replace_all(std::string& text, std::string_view old_part, std::string_view new_part) {
    std::string replaced;
    std::size_t from = 0;
    for (std::size_t at = 0; (at = text.find(old_part, from)) != std::string::npos;) {
        replaced.append(text, from, at - from).append(new_part);
        from = at + old_part.size();
    }
    text = replaced.append(text, from);
}

std::string lower_case(std::string_view text) {
    std::string lowered{text};
    for (char& letter : lowered) {
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    return lowered;
}

std::string printable(std::string_view bytes) {
    if (std::ranges::all_of(bytes, [](char byte) { return byte >= ' ' && byte <= '~'; }))
        return std::string{bytes};
    std::string text;
    while (!bytes.empty()) {
        const std::size_t length = character_length(bytes);
        if (length == 0) text += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
        text += bytes.substr(0, length);
        bytes.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return text;
}

std::string in_quotes(std::string_view bytes) {
    return "'" + printable(bytes) + "'";
}

std::string suggestion(std::string_view word, std::span<const std::string> candidates,
                       std::string fallback) {
    std::size_t best = word.size() < 5 ? 2 : 3;
    for (const std::string& candidate : candidates) {
        const bool is_shortened = word.size() >= 4 && candidate.starts_with(word);
        const bool is_jumbled = std::ranges::is_permutation(word, candidate);
        const std::size_t distance =
            is_shortened || is_jumbled ? 1 : edit_distance(lower_case(word), candidate);
        if (distance >= best) continue;
        best = distance;
        fallback = fmt::format("Did you mean '{}'?", candidate);
    }
    return fallback;
}

}  // namespace tercet

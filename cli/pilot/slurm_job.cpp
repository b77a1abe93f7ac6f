#include "cli/pilot/slurm_job.h"

#include <algorithm>
#include <numeric>

#include "common/calendar.h"
#include "common/error.h"
#include "common/parse.h"
#include "common/text.h"

namespace tercet::pilot {
namespace {

constexpr std::uint64_t max_cpu = 65'535;

/// The first `KEY=value` among a line's words. Empty if there is none.
std::string_view value_in(std::string_view line, std::string_view key) {
    for (const std::string_view word : split(line, ' ')) {
        if (word.starts_with(key) && word.substr(key.size()).starts_with('='))
            return word.substr(key.size() + 1);
    }
    return {};
}

/// The first that begins with `start`. Users' own text, such as a comment, stands on lines that
/// begin otherwise.
std::string_view line_of(const std::vector<std::string_view>& lines, std::string_view start) {
    const auto found =
        std::ranges::find_if(lines, [&](std::string_view line) { return line.starts_with(start); });
    return found == lines.end() ? "" : *found;
}

Megabytes memory_in(std::string_view line, std::string_view key) {
    const std::string_view value = value_in(line, key);
    return value.empty() ? 0_mb : parse_memory(value);
}

std::vector<std::string_view> record_of(std::string_view text, const std::string& id) {
    std::vector<std::string_view> lines;
    bool is_its_own = false;
    for (const std::string_view line : split(text, '\n')) {
        if (line.starts_with("JobId=")) is_its_own = value_in(line, "JobId") == id;
        if (is_its_own) lines.push_back(trim(line));
    }
    return lines;
}

std::optional<TimePoint> end_in(const std::vector<std::string_view>& lines) {
    if (value_in(line_of(lines, "RunTime="), "TimeLimit") == "UNLIMITED") return std::nullopt;
    const auto seconds = whole_number(value_in(line_of(lines, "StartTime="), "EndTime"));
    if (!seconds || std::cmp_greater(*seconds, end_of_time.time_since_epoch() / 1s))
        return std::nullopt;
    return TimePoint{std::chrono::seconds{*seconds}};
}

}  // namespace

std::optional<SlurmJob> parse_job(std::string_view text, const std::string& id) {
    const std::vector<std::string_view> lines = record_of(text, id);
    if (lines.empty()) return std::nullopt;
    const std::string_view state = value_in(line_of(lines, "JobState="), "JobState");
    const auto alive = {"RUNNING", "SUSPENDED", "STOPPED", "COMPLETING", "CONFIGURING", "RESIZING"};
    SlurmJob job{.id = id,
                 .is_alive = std::ranges::count(alive, state) > 0,
                 .start = std::string{value_in(line_of(lines, "StartTime="), "StartTime")},
                 .end = end_in(lines),
                 .node_list = std::string{value_in(line_of(lines, "NodeList="), "NodeList")}};

    const std::string_view asked = line_of(lines, "MinCPUsNode=");
    for (const std::string_view line : lines) {
        if (!line.starts_with("Nodes=") || value_in(line, "CPU_IDs").empty()) continue;
        NodeGroup group{std::string{value_in(line, "Nodes")},
                        parse_indices(value_in(line, "CPU_IDs")), memory_in(line, "Mem")};
        if (group.memory == 0_mb) group.memory = memory_in(asked, "MinMemoryNode");
        if (group.memory == 0_mb) {
            group.memory =
                memory_in(asked, "MinMemoryCPU") * static_cast<std::int32_t>(group.cpus.size());
        }
        job.groups.push_back(std::move(group));
    }
    return job;
}

Berth berth_on(const std::string& name, const NodeGroup& group, std::string_view nodes) {
    const std::string start = fmt::format("NodeName={} ", name);
    const std::string_view line = nodes.substr(std::min(nodes.find(start), nodes.size()));
    const auto fact = [&](std::string_view key) {
        return value_in(line.substr(0, line.find('\n')), key);
    };
    const auto count = [&](std::string_view key) {
        return std::clamp<std::uint64_t>(whole_number(fact(key)).value_or(1), 1, INT32_MAX);
    };

    Berth berth{name, fact("NodeAddr").empty() ? name : std::string{fact("NodeAddr")}};
    const std::uint64_t threads = count("ThreadsPerCore");
    for (const std::uint32_t cpu : group.cpus) {
        const auto core = static_cast<std::uint32_t>(cpu / threads);
        if (berth.cores.empty() || berth.cores.back() != core) berth.cores.push_back(core);
    }
    // Where Slurm does not divide a node's memory, a fair part goes with each core.
    const std::uint64_t cores =
        std::max(count("Sockets") * count("CoresPerSocket"), std::uint64_t{berth.cores.size()});
    const std::uint64_t whole = count("RealMemory");
    const std::uint64_t fair = whole > 1 ? whole * berth.cores.size() / cores : 0;
    berth.memory = less_overhead(
        group.memory > 0_mb ? group.memory : Megabytes::of(static_cast<std::int64_t>(fair)));
    return berth;
}

Megabytes less_overhead(Megabytes memory) {
    return memory - std::min(memory / 10, 256_mb);
}

Indices own_cores(std::size_t visible, const Indices& allocated) {
    if (visible > allocated.size() && std::ranges::max(allocated) < visible) return allocated;
    Indices first(std::min(visible, allocated.size()));
    std::iota(first.begin(), first.end(), 0);
    return first;
}

Indices parse_indices(std::string_view text) {
    Indices indices;
    for (const std::string_view range : split(text, ',')) {
        const auto ends = split(range, '-');
        const auto first = whole_number(ends.front());
        const auto last = whole_number(ends.back());
        if (ends.size() > 2 || !first || !last || *first > *last || *last > max_cpu ||
            indices.size() > max_cpu)
            throw Error{fmt::format("Cannot read Slurm's list of CPUs, {}.", in_quotes(text))};
        for (std::uint64_t index = *first; index <= *last; ++index)
            indices.push_back(static_cast<std::uint32_t>(index));
    }
    return indices;
}

}  // namespace tercet::pilot

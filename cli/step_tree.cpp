#include "cli/step_tree.h"

#include <algorithm>

#include "cli/job_text.h"
#include "cli/table.h"
#include "common/text.h"

namespace tercet {
namespace {

/// With more, those in which nothing is happening share a line.
constexpr std::uint32_t segments_drawn = 8;

using Steps = std::span<const StepStatus>;

struct Branch {
    Words cells;
    std::vector<Branch> twigs;
};

std::string time_of(const StepStatus& step) {
    return step.start_time ? to_string(step.end_time.value_or(Moment::now().utc) - *step.start_time)
                           : "";
}

Branch branch_for(const StepStatus& step) {
    std::string job = step.jobs.empty() ? "" : std::to_string(step.jobs.back().value());
    if (step.jobs.size() > 1) job += fmt::format(" (try {})", step.jobs.size());
    return {{step.name, step.site, std::string{name_of(step.state)}, job, time_of(step),
             in_one_line(step.reason)}};
}

/// Takes a step and its transfers off the front.
Branch take_step(Steps& steps) {
    Branch branch = branch_for(steps.front());
    for (steps = steps.subspan(1); !steps.empty() && steps.front().is_nested;
         steps = steps.subspan(1))
        branch.twigs.push_back(branch_for(steps.front()));
    return branch;
}

/// The state of all steps of a segment, if they have completed or none has begun.
std::optional<JobState> quiet_state(Steps segment) {
    const JobState state = segment.front().state;
    const bool is_quiet = std::ranges::all_of(segment, [&](const StepStatus& step) {
        return step.state == state && (state == JobState::completed || step.jobs.empty());
    });
    return is_quiet && state != JobState::held ? std::optional{state} : std::nullopt;
}

Steps first_segment(Steps steps) {
    const auto end = std::ranges::find_if(steps, [&](const StepStatus& step) {
        return !step.is_nested && step.segment != steps.front().segment;
    });
    return {steps.begin(), end};
}

Branch take_segments(Steps& steps, bool folds) {
    Steps own = first_segment(steps);
    const std::uint32_t first = own.front().segment;
    steps = steps.subspan(own.size());
    Branch branch{{fmt::format("segment {}", first)}};
    const std::optional<JobState> state = folds && first > 1 ? quiet_state(own) : std::nullopt;
    if (!state) {
        while (!own.empty()) branch.twigs.push_back(take_step(own));
        return branch;
    }
    while (!steps.empty() && steps.front().segment != 0 &&
           quiet_state(first_segment(steps)) == state) {
        branch.cells = {fmt::format("segments {}-{}", first, steps.front().segment)};
        steps = steps.subspan(first_segment(steps).size());
    }
    branch.cells.insert(branch.cells.end(), {"", std::string{name_of(*state)}});
    return branch;
}

void draw(const std::vector<Branch>& branches, const std::string& stem, Table& table) {
    for (const Branch& branch : branches) {
        const bool is_last = &branch == &branches.back();
        Words cells = branch.cells;
        cells.front().insert(0, stem + (is_last ? "└─ " : "├─ "));
        table.add(cells);
        draw(branch.twigs, stem + (is_last ? "   " : "│  "), table);
    }
}

}  // namespace

void print_steps(const std::string& root, const std::vector<StepStatus>& steps) {
    std::uint32_t segments = 0;
    for (const StepStatus& step : steps) segments = std::max(segments, step.segment);
    std::vector<Branch> branches;
    for (Steps rest = steps; !rest.empty();) {
        const bool is_alone = segments == 1 || rest.front().segment == 0;
        branches.push_back(is_alone ? take_step(rest)
                                    : take_segments(rest, segments > segments_drawn));
    }
    Table table;
    table.add({"STEP", "SITE", "STATE", "JOB", "TIME", "REASON"});
    table.add({root});
    draw(branches, "", table);
    table.print();
}

std::string count_steps(const std::vector<StepStatus>& steps) {
    Tally tally(static_cast<std::size_t>(JobState::timeout) + 1);
    for (const StepStatus& step : steps)
        tally.at(static_cast<std::size_t>(step.state)) += !step.is_nested;
    return describe(tally);
}

}  // namespace tercet

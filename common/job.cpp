#include "common/job.h"

#include <array>

namespace tercet {

std::string_view name_of(JobState state) {
    constexpr std::array names{"pending",   "held",   "running",   "suspended",
                               "completed", "failed", "cancelled", "timeout"};
    return names.at(static_cast<std::size_t>(state));
}

std::string_view name_of(JobKind kind) {
    constexpr std::array names{"rigid", "moldable", "malleable"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(Basis basis) {
    constexpr std::array names{"cpu_time", "one_size", "several_sizes"};
    return names.at(static_cast<std::size_t>(basis));
}

std::string exit_reason(std::int32_t code) {
    return "exited with status " + std::to_string(code);
}

void Attempt::count_until(TimePoint time) {
    if (!start_time) return;
    const TimePoint since = counted_until.value_or(*start_time);
    counted_until = std::max(since, time);
    core_time += (*counted_until - since) * cores().value();
}

CoreCount Attempt::cores() const {
    CoreCount all;
    for (const Allocation& allocation : allocations) all += allocation.cores;
    return all;
}

std::string Attempt::fixed_because() const {
    for (const Allocation& allocation : allocations) {
        if (!allocation.fixed_because.empty()) return allocation.fixed_because;
    }
    return {};
}

double Job::core_seconds() const {
    double seconds = 0;
    for (const Attempt& attempt : attempts) seconds += in_seconds(attempt.core_time);
    return seconds;
}

const Attempt* Job::current_attempt() const {
    if (attempts.empty()) return nullptr;
    const Attempt& last = attempts.back();
    return last.outcome && last.end_time && last.end_time != end_time ? nullptr : &last;
}

bool Job::correct(std::uint32_t number, const std::string& node, const Outcome& outcome) {
    if (number == 0 || number > attempts.size()) return false;
    Attempt& attempt = attempts[number - 1];
    const bool was_given_up = attempt.end_time && attempt.outcome &&
                              attempt.outcome->mishap == Mishap::node_lost &&
                              attempt.allocations.front().node == node;
    const bool is_its_own =
        outcome.state != JobState::cancelled &&
        (outcome.mishap == Mishap::none || outcome.mishap == Mishap::out_of_memory);
    if (!was_given_up || !is_its_own) return false;

    const bool is_current = current_attempt() == &attempt;
    attempt.outcome = outcome;
    // The node's calendar may have been set since then.
    attempt.outcome->time = std::max(outcome.time, attempt.start_time.value_or(outcome.time));
    attempt.end_time = attempt.outcome->time;
    attempt.usage = outcome.usage;
    if (is_current) finish(Outcome{*attempt.outcome});
    return true;
}

std::string Job::ordered(std::string_view verb) const {
    return std::string{verb} + (by_operator ? " by an operator" : " by its owner");
}

Job Job::of(const Submission& submission) {
    const bool held = submission.spec.held;
    return {.span = submission.span(),
            .submission = submission.id,
            .state = held ? JobState::held : JobState::pending,
            .reason = held ? "held by its owner" : "",
            .geometry = submission.spec.geometry,
            .is_blocked = submission.begins_blocked(),
            .edition = submission.edition};
}

Job Job::split_at(JobId id) {
    Job rest = *this;
    rest.span = span.from(id);
    span.count -= rest.span.count;
    return rest;
}

void Job::finish(const Outcome& outcome) {
    if (is_dispatched()) {
        attempts.back().count_until(outcome.time);
        attempts.back().end_time = outcome.time;
        if (outcome.usage) attempts.back().usage = outcome.usage;
        // One that was given up stays marked, as its node may yet say how it really ended.
        if (outcome.mishap != Mishap::node_lost) attempts.back().outcome.reset();
    }
    state = outcome.state;
    reason = outcome.reason;
    end_time = outcome.time;
    exit_code = outcome.exit_code;
    signal = outcome.signal;
}

std::string batch_id_of(JobId id) {
    return std::to_string(id.value());
}

}  // namespace tercet

#include "tests/fuzz/idle_machine.h"

#include <utility>

namespace tercet::fuzz {

std::vector<Inheritance> IdleMachine::recover() {
    std::vector<Inheritance> inherited;
    inherited.reserve(runs_.size());
    for (const auto& [attempt, run] : runs_) inherited.push_back({run.grant, run.observation});
    return inherited;
}

void IdleMachine::start(const Launch& launch, const Grant& grant, const LaunchFiles& /*files*/) {
    Run& run = runs_[launch.attempt] = {{grant, {.attempt = launch.attempt, .time = now_.utc}}};
    run.observation.is_ready = true;
    if (launch.parts.empty()) clear({launch.attempt});
    if (launch.part > 0) run.observation.start_time = now_.utc;
}

Observation IdleMachine::regrant(const Grant& grant) {
    Run& run = runs_.at(grant.attempt);
    run.grant = grant;
    return run.observation;
}

void IdleMachine::clear(const Clearance& clearance) {
    Run& run = runs_.at(clearance.attempt);
    if (run.observation.start_time || run.observation.outcome) return;
    run.observation.start_time = now_.utc;
    run.observation.processes = {{.pid = 1000}};
    run.ends = now_.steady + 3s;
    run.has_news = true;
}

void IdleMachine::cancel(AttemptId attempt) {
    finish(runs_.at(attempt), JobState::cancelled);
}

std::optional<Checkup> IdleMachine::take_checkup(Instant /*now*/) {
    if (!std::exchange(owes_checkup_, false)) return std::nullopt;
    return Checkup{.was_ordered = true};
}

std::vector<Observation> IdleMachine::poll(Instant now) {
    std::vector<Observation> news;
    for (auto& [attempt, run] : runs_) {
        if (run.ends <= now)
            finish(run, attempt.job.value() % 3 == 0 ? JobState::failed : JobState::completed);
        if (std::exchange(run.has_news, false)) news.push_back(run.observation);
    }
    return news;
}

Instant IdleMachine::next_poll() const {
    Instant next = never;
    for (const auto& [attempt, run] : runs_)
        next = std::min(next, run.has_news ? now_.steady : run.ends);
    return next;
}

void IdleMachine::finish(Run& run, JobState state) const {
    if (run.observation.outcome) return;
    run.observation.outcome = {.state = state,
                               .time = now_.utc,
                               .exit_code = state == JobState::completed ? 0 : 1,
                               .usage = Usage{1s, 1ms, 5_mb}};
    run.ends = never;
    run.has_news = true;
}

}  // namespace tercet::fuzz

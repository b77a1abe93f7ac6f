// What the nodes' reports mean for the site's jobs.
#include <algorithm>

#include "common/text.h"
#include "local_scheduler/figures.h"
#include "local_scheduler/reported_time.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

/// A program may change its team at every region, for days. After a burst of so many such changes,
/// one in each interval goes into its trace. A resize allows a new burst.
constexpr int team_changes_in_burst = 32;
constexpr Duration team_change_interval = 1min;

bool is_same_place(const Process& left, const Process& right) {
    return left.pid == right.pid && left.cpus == right.cpus;
}

std::string reason_of_started(const Job& job) {
    if (job.eviction && job.eviction->beneficiary != JobId{})
        return fmt::format("preempted for job {}", job.eviction->beneficiary.value());
    if (job.state != JobState::suspended) return {};
    if (job.suspending && !job.eviction) return job.ordered("suspended");
    return fmt::format("waiting for {} to resume",
                       to_string(job.attempts.back().allocations.front().guaranteed));
}

/// From the first node of an attempt that was given up there, and is still being ended on others.
bool is_late_completion(const Job& job, const SiteNode& node, const AttemptStatus& status) {
    return job.is_dispatched() && job.attempt_id() == status.attempt &&
           job.attempts.back().allocations.front().node == node.name() &&
           status.outcome->state == JobState::completed;
}

/// A node's key lets it speak of itself alone, but what it says goes into sums and plans.
bool is_plausible(const NodeReport& report) {
    if (const auto& identity = report.identity) {
        const NodeShape& shape = identity->shape;
        if (shape.cores < 1_cores || shape.memory < 0_mb) return false;
        if (std::ranges::any_of(shape.devices, [](const Devices& some) {
                return some.count < 1 || some.count > max_devices;
            }))
            return false;
    }
    return std::ranges::all_of(report.attempts, [](const AttemptStatus& status) {
        return status.cores >= 0_cores && (!status.outcome || is_final(status.outcome->state));
    });
}

}  // namespace

void Scheduler::on_node_report(const std::string& name, const NodeReport& report, Moment now,
                               SiteOutbox& out) {
    follow_calendar(now);
    SiteNode& node = nodes_.at(name);
    if (!is_plausible(report) || (!node.is_up() && !report.identity)) return;
    const NodeShape known_shape = report.identity ? node.shape() : NodeShape{};
    const NodeLoad known_load = node.load();
    const bool was_resizing = !preempting_.empty() && node.is_resizing();
    node.on_report(report);
    if (node.load().available() > 0_cores) nodes_with_room_.try_emplace(name, &node);
    sweep_.is_stale |= node.load() != known_load || (was_resizing && !node.is_resizing());
    if (report.identity) {
        if (node.shape() != known_shape) {
            out.nodes.push_back(node.shape());
            update_offer(node);
        }
        update_capacity(node);
        out.orders[name].rules = {config_.policy.sharing};
        out.orders[name].probe = node.health.is_suspect();
    }

    for (const AttemptStatus& status : report.attempts) on_status(node, status, now, out);
    for (const AttemptId attempt : report.declined) {
        if (Job* job = job_for(node, attempt)) take_back(*job, node, now, out);
    }
    if (report.checkup) on_checkup(node, *report.checkup, out);
    if (report.identity) reconcile(node, report, now, out);
}

/// Deals with the jobs that we sent to a node, in the light of all that it says it holds.
void Scheduler::reconcile(SiteNode& node, const NodeReport& report, Moment now, SiteOutbox& out) {
    for (const JobId id : std::set{node.jobs()}) {
        Job& job = *jobs_.find(id);
        const Attempt& attempt = job.attempts.back();
        const std::size_t part = part_on(node, job);
        const bool same_boot = attempt.allocations[part].boot == node.identity().boot;
        const bool is_uncleared = attempt.allocations.size() > 1 && !attempt.is_cleared;
        if (std::ranges::count(report.attempts, job.attempt_id(), &AttemptStatus::attempt) > 0) {
            send_standing_orders(job, part, out);
        } else if (is_uncleared || (same_boot && !attempt.start_time && !attempt.is_cleared)) {
            // Within one boot a claim lasts until we let it go, so this attempt was never claimed.
            take_back(job, node, now, out);
        } else {
            // Only a restart shows that it is dead, and so may run again.
            const std::string reason = fmt::format("node {} {}", node.name(),
                                                   same_boot ? "lost its record" : "was restarted");
            if (same_boot) forgo_requeueing(job);
            const Mishap mishap = same_boot ? Mishap::none : Mishap::node_lost;
            on_part_ended(job, node, {.time = now.utc, .reason = reason, .mishap = mishap}, now,
                          out);
        }
    }
}

void Scheduler::on_status(SiteNode& node, const AttemptStatus& status, Moment now,
                          SiteOutbox& out) {
    Job* job = job_for(node, status.attempt);
    if (status.outcome) out.orders[node.name()].forgets.push_back(status.attempt);
    if (!job) return on_stray(node, status, now, out);
    sweep_.is_stale |= node.pace.on_started(job->id());

    Attempt& attempt = job->attempts.back();
    const std::size_t part = part_on(node, *job);
    Allocation& allocation = attempt.allocations[part];
    if (status.is_ready) {
        allocation.is_ready = true;
        if (status.port != 0)
            allocation.contact = fmt::format("{}:{}", node.identity().address, status.port);
    }
    if (status.start_time) {
        const bool is_resized = allocation.cores != status.cores;
        const bool is_starting = !attempt.start_time && !rulebook_->rules().reservations.empty();
        const bool is_changed =
            is_resized || is_starting || allocation.fixed_because != status.fixed_because;
        note_cores(*job, part, status, now, out);
        note_processes(*job, node, status, now, out);
        allocation.fixed_because = status.fixed_because;
        if (part == 0) attempt.deadline = status.deadline;
        // An agent that was restarted has measured nothing yet.
        if (status.performance && attempt.allocations.size() == 1) {
            attempt.performance = status.performance;
            sweep_.is_stale |= first_awaiting(node).has_value();
        } else if (status.performance) {
            allocation.performance = status.performance;
            attempt.performance = combined_performance(attempt.allocations);
        }
        if (is_changed && !status.outcome) rebook(*job, now);
        if (is_resized && part > 0 && attempt.is_cleared) send_terms(*job, 0, out);
    }
    if (status.outcome) return on_part_ended(*job, node, *status.outcome, now, out);
    clear_if_ready(*job, out);
    jobs_.update(*job);
}

/// For an attempt that we have given up, or whose end we have heard before.
void Scheduler::on_stray(SiteNode& node, const AttemptStatus& status, Moment now, SiteOutbox& out) {
    if (!status.outcome) {
        node.strays.insert(status.attempt);
        out.orders[node.name()].cancels.push_back(status.attempt);
        return;
    }
    sweep_.is_stale |= node.strays.erase(status.attempt) > 0;
    Job* job = jobs_.find(status.attempt.job);
    Outcome outcome = *status.outcome;
    outcome.time = believable(outcome.time, {}, now);
    if (!job) {
        out.late_outcomes.push_back({status.attempt, node.name(), std::move(outcome)});
    } else if (is_late_completion(*job, node, status)) {
        Attempt& attempt = job->attempts.back();
        outcome.time = believable(outcome.time, attempt.start_time, now);
        outcome.usage.reset();
        attempt.outcome = std::move(outcome);
        conclude(*job, now, out);
    } else if (job->correct(status.attempt.number, node.name(), outcome)) {
        const bool need_not_run_again =
            outcome.state == JobState::completed && status.attempt.number == job->attempts.size();
        need_not_run_again ? finish(*job, Outcome{job->attempts.back().outcome.value()}, now, out)
                           : jobs_.update(*job);
    }
}

void Scheduler::note_cores(Job& job, std::size_t part, const AttemptStatus& status, Moment now,
                           SiteOutbox& out) {
    Attempt& attempt = job.attempts.back();
    Allocation& allocation = attempt.allocations[part];
    const auto note_cores_of = [&](const Allocation& changed, EventKind kind, TimePoint time) {
        if (!out.is_recorded) return;
        Event& event = note(kind, job, time, out);
        event.node = changed.node;
        event.cores = changed.cores;
        event.cpus = changed.cpus;
        if (kind == EventKind::resized) event.detail = status.resized_because;
    };

    const TimePoint changed_at = believable(status.changed, attempt.start_time, now);
    const bool is_size_zero = job.geometry.is_size_zero();
    const bool was_suspended = allocation.cores == 0_cores && !is_size_zero;
    const bool has_moved = allocation.cpus != status.cpus;
    if (attempt.start_time && (has_moved || status.suspended != was_suspended)) {
        if (allocation.cores != status.cores) ++attempt.resizes;
        attempt.count_until(changed_at);
    }
    allocation.cores = status.cores;
    allocation.cpus = status.cpus;

    if (!attempt.start_time) {
        if (part > 0) return;
        const std::optional<TimePoint> sent = std::exchange(attempt.counted_until, {});
        attempt.start_time = believable(*status.start_time, sent, now);
        for (const Allocation& each : attempt.allocations)
            note_cores_of(each, EventKind::started, *attempt.start_time);
    } else if (status.suspended != was_suspended) {
        note_cores_of(allocation, status.suspended ? EventKind::suspended : EventKind::resumed,
                      changed_at);
    } else if (has_moved) {
        teams_recorded_until_.erase(job.id());
        note_cores_of(allocation, EventKind::resized, changed_at);
    }
    const bool stands_still =
        !is_size_zero && std::ranges::count(attempt.allocations, 0_cores, &Allocation::cores) > 0;
    job.state = stands_still ? JobState::suspended : JobState::running;
    if (!job.cancelling && !job.requeueing) job.reason = reason_of_started(job);
}

void Scheduler::note_processes(Job& job, const SiteNode& node, const AttemptStatus& status,
                               Moment now, SiteOutbox& out) {
    // An agent that was restarted may no longer know the processes of a job that has ended.
    if (status.processes.empty()) return;
    std::vector<Step>& steps = job.attempts.back().steps;
    const std::vector<Process> before = processes_on(node.name(), steps);
    std::vector<Process> processes = status.processes;
    for (Process& process : processes) process.node = node.name();
    replace_processes(node.name(), std::move(processes), steps);
    processes = processes_on(node.name(), steps);
    if (processes == before) return;

    const TimePoint changed_at = believable(status.changed, job.attempts.back().start_time, now);
    if (std::ranges::equal(processes, before, is_same_place)) {
        TimePoint& until = teams_recorded_until_[job.id()];
        until = std::max(until, changed_at);
        if (until - changed_at >= team_changes_in_burst * team_change_interval) return;
        until += team_change_interval;
    }
    Event& event = note(EventKind::observed, job, changed_at, out);
    event.node = node.name();
    event.processes = std::move(processes);
}

/// Returns a job that `node` never started to its old place in the queue.
void Scheduler::take_back(Job& job, SiteNode& node, Moment now, SiteOutbox& out) {
    // Its other nodes have claims under this attempt's number, so that cannot be used again.
    if (job.geometry.nodes > 1) {
        const std::string reason = fmt::format("node {} did not start it", node.name());
        return on_part_ended(
            job, node, {.time = now.utc, .reason = reason, .mishap = Mishap::declined}, now, out);
    }
    node.pace.slacken();
    // Its next launch has the same number, and may share a frame with this.
    if (const auto orders = out.orders.find(node.name()); orders != out.orders.end())
        std::erase(orders->second.cancels, job.attempt_id());
    note(EventKind::returned, job, now.utc, out);
    node.health.on_end(job.id(), false);
    vacate(job);
    job.attempts.pop_back();
    job.reason.clear();
    job.requeueing = false;
    job.allowance.reset();
    jobs_.update(job);
    if (job.cancelling) cancel(job, now, out);
}

/// Null unless this very attempt is in progress on this very node.
Job* Scheduler::job_for(const SiteNode& node, AttemptId attempt) {
    if (!node.jobs().contains(attempt.job)) return nullptr;
    Job* job = jobs_.find(attempt.job);
    return job->attempt_id() == attempt ? job : nullptr;
}

}  // namespace tercet

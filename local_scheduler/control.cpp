// Users' orders about their jobs. Each may be repeated: asking for what is already so succeeds.
#include <algorithm>
#include <utility>

#include "common/text.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

/// The message goes on from "Job 12 ".
Verdict verdict(Effect effect, std::string message) {
    return {.effect = effect, .message = std::move(message)};
}

}  // namespace

/// For an order that takes effect when the job's nodes hear of it.
Verdict Scheduler::once_heard(const Job& job, std::string_view effect) const {
    for (const Allocation& part : job.attempts.back().allocations) {
        if (part.has_ended || nodes_.at(part.node).is_up()) continue;
        return verdict(Effect::deferred,
                       fmt::format("will be {} when node {} is back.", effect, part.node));
    }
    return {};
}

Verdict Scheduler::on_control(const Control& control, Moment now, SiteOutbox& out) {
    if (control.verb >= Verb::recall) return on_recall(control, now, out);
    if (control.verb >= Verb::update) return on_revision(control, now, out);
    const auto apply = [&](Job& job) {
        if (control.verb == Verb::signal) return signal(job, control.signalling, out);
        const bool is_paused = job.state == JobState::held || (job.suspending && !job.eviction);
        if (is_paused && job.by_operator && !control.by_operator && control.verb != Verb::cancel)
            return verdict(Effect::refused, "was stopped by an operator.\nYou can only cancel it.");
        if (!job.cancelling) job.by_operator = control.by_operator;
        switch (control.verb) {
        case Verb::requeue: return requeue(job, out);
        case Verb::cancel: return cancel(job, now, out);
        case Verb::hold: return hold(job, control.reason, now, out);
        case Verb::release: return release(job, now, out);
        case Verb::suspend: return suspend(job, now, out);
        case Verb::resume: return resume(job, now, out);
        default: return resize(job, control.cores_per_task, now, out);
        }
    };

    // An order for an array succeeds if it does for any task.
    std::optional<Verdict> best;
    sweep_.is_stale = true;
    for (const JobId id : jobs_.isolate(control.jobs)) {
        Verdict result = apply(*jobs_.find(id));
        if (!best || result.effect < best->effect) best = std::move(result);
    }
    Verdict result = best.value_or(verdict(
        control.verb == Verb::cancel ? Effect::done : Effect::refused, "has already ended."));
    result.label = control.label;
    if (!result.message.empty()) {
        result.message = fmt::format("Job {} {}", control.label, result.message);
    }
    return result;
}

void Scheduler::on_clear(Instant until, Moment now, SiteOutbox& out) {
    closed_until_ = until;
    for (const JobId id : jobs_.dispatched()) {
        Job& job = *jobs_.find(id);
        const SiteNode& node = nodes_.at(job.attempts.back().allocations.front().node);
        if (node.pace.is_ahead(id) && node.is_up()) {
            // Its node gives it back, unless it has started meanwhile.
            out.orders[node.name()].cancels.push_back(job.attempt_id());
        } else {
            cancel(job, now, out);
        }
    }
}

Verdict Scheduler::cancel(Job& job, Moment now, SiteOutbox& out) {
    if (!job.is_dispatched()) {
        note(EventKind::cancel_requested, job, now.utc, out);
        job.recall = 0;
        finish(job,
               {.state = JobState::cancelled, .time = now.utc, .reason = job.ordered("cancelled")},
               now, out);
        return {};
    }
    if (!job.cancelling) {
        job.cancelling = true;
        job.reason = "being cancelled";
        jobs_.update(job);
        note(EventKind::cancel_requested, job, now.utc, out);
        send_standing_orders(job, out);
    }
    return once_heard(job, "ended");
}

Verdict Scheduler::hold(Job& job, const std::string& reason, Moment now, SiteOutbox& out) {
    if (job.is_dispatched()) {
        return verdict(Effect::refused, "has already started.\nOnly a pending job can be held.");
    }
    if (job.state == JobState::held) return {};
    job.state = JobState::held;
    job.reason = reason.empty() ? job.ordered("held") : reason;
    plan_.unreserve(job.id());
    jobs_.update(job);
    note(EventKind::held, job, now.utc, out);
    return {};
}

Verdict Scheduler::release(Job& job, Moment now, SiteOutbox& out) {
    if (job.state != JobState::held) return {};
    job.state = JobState::pending;
    job.reason.clear();
    // Or a user could store up priority in held jobs.
    if (rulebook_->sets_priorities() && !job.by_operator) job.unblocked = now.utc;
    jobs_.update(job);
    note(EventKind::released, job, now.utc, out);
    return {};
}

Verdict Scheduler::resize(Job& job, CoreRange cores_per_task, Moment now, SiteOutbox& out) {
    const Submission& submission = jobs_.submission_of(job);
    Verdict result;
    if (job.geometry.is_size_zero()) {
        result = verdict(Effect::refused, "is of size zero, so it has no cores to change.");
    } else if (job.is_dispatched() && job.geometry.exclusive) {
        result = verdict(Effect::refused, "is exclusive, so it keeps all cores of its nodes.");
    } else if (submission.spec.is_resizable() && cores_per_task.min == cores_per_task.max) {
        result = limit(job, cores_per_task.max, out);
    } else if (job.is_dispatched() && submission.spec.is_resizable()) {
        result = verdict(Effect::invalid, "has started, so its range is set.\nGive one number.");
    } else if (job.is_dispatched()) {
        result = verdict(Effect::refused,
                         "has started and is not malleable, so it keeps its cores.\nSubmit a job "
                         "with --malleable, and with the hooks, to resize it while it runs.");
    } else if (!rulebook_->is_empty() || !config_.filter.empty()) {
        result = verdict(Effect::refused,
                         "needs the site's rules to approve a new size.\nUse "
                         "'tercet update ID -c SIZE'.");
    } else {
        Geometry geometry = job.geometry;
        geometry.cores_per_task = cores_per_task;
        if (const auto problem = misfit(geometry, submission.spec.constraints,
                                        submission.limits.memory, offer_.shapes)) {
            return verdict(Effect::invalid, fmt::format("would never fit: {}", problem->what()));
        }
        job.geometry = geometry;
        job.ceiling.reset();
        job.reason = job.state == JobState::held ? job.reason : "";
    }
    if (result.effect > Effect::deferred) return result;

    if (job.is_dispatched()) rebook(job, now);
    jobs_.update(job);
    note(EventKind::resize_requested, job, now.utc, out).detail = to_string(cores_per_task);
    return result;
}

/// Puts a ceiling on a malleable job, inside its range.
Verdict Scheduler::limit(Job& job, CoreCount cores_per_task, SiteOutbox& out) {
    const CoreRange range = job.geometry.cores_per_task;
    if (cores_per_task < range.min || cores_per_task > range.max) {
        return verdict(Effect::invalid, fmt::format("was submitted with -c {}.\nChoose a size in "
                                                    "that range.",
                                                    to_string(range)));
    }
    if (!job.is_dispatched()) {
        job.ceiling = cores_per_task;
        return {};
    }

    std::vector<Allocation>& parts = job.attempts.back().allocations;
    for (const Allocation& part : parts) {
        if (!part.fixed_because.empty() && cores_per_task * part.tasks < part.cores)
            return verdict(Effect::refused,
                           fmt::format("keeps its cores: {}.", part.fixed_because));
    }
    job.ceiling = cores_per_task;
    for (Allocation& part : parts)
        part.guaranteed = std::min(part.guaranteed, cores_per_task * part.tasks);
    send_terms(job, out);
    return once_heard(job, "resized");
}

Verdict Scheduler::suspend(Job& job, Moment now, SiteOutbox& out) {
    if (job.cancelling) return verdict(Effect::refused, "is being cancelled.");
    if (job.state != JobState::running && job.state != JobState::suspended) {
        return verdict(Effect::refused,
                       "is not running.\nTo keep a pending job from starting, hold it.");
    }
    if (job.geometry.is_size_zero())
        return verdict(Effect::refused, "is of size zero, so it has no cores to give up.");
    if (job.eviction && job.eviction->beneficiary != JobId{})
        return verdict(Effect::refused, "has been preempted.\nYou can cancel or requeue it.");
    job.eviction.reset();
    evicted_.erase(job.id());
    job.suspending = true;
    rebook(job, now);
    jobs_.update(job);
    send_terms(job, out);
    return once_heard(job, "suspended");
}

Verdict Scheduler::resume(Job& job, Moment now, SiteOutbox& out) {
    if (!job.is_dispatched()) {
        return verdict(Effect::refused, job.state == JobState::held
                                            ? "is held, not suspended.\nRelease it."
                                            : "has not started.");
    }
    if (!job.suspending) return {};
    if (job.eviction && job.eviction->beneficiary != JobId{})
        return verdict(Effect::refused, "has been preempted, and resumes when its cores are free.");
    if (job.state == JobState::suspended && jobs_.standing_of(job).access.closed != 0) {
        // Left to its nodes, it might go on into a reservation.
        job.eviction = Eviction{.due = now.utc};
        evicted_.insert(job.id());
        job.reason = "waiting to resume";
        jobs_.update(job);
        return {};
    }
    job.suspending = false;
    rebook(job, now);
    jobs_.update(job);
    send_terms(job, out);
    return once_heard(job, "resumed");
}

/// Nothing of it goes on record, so one that a node does not get is lost.
Verdict Scheduler::signal(const Job& job, Signalling signalling, SiteOutbox& out) const {
    if (job.state != JobState::running) return verdict(Effect::refused, "is not running.");
    const std::string& node = job.attempts.back().allocations.front().node;
    if (!nodes_.at(node).is_up())
        return verdict(Effect::refused, fmt::format("is on node {}, which is down.", node));
    out.orders[node].signals.push_back({job.attempt_id(), signalling});
    return {};
}

Verdict Scheduler::requeue(Job& job, SiteOutbox& out) {
    if (!job.is_dispatched()) return {};
    if (job.cancelling) return verdict(Effect::refused, "is being cancelled.");
    if (!jobs_.submission_of(job).spec.program.terminal.empty())
        return verdict(Effect::refused, "belongs to a 'tercet run', and so cannot start again.");
    if (!std::exchange(job.requeueing, true)) {
        job.reason = "being requeued";
        jobs_.update(job);
        send_standing_orders(job, out);
    }
    return once_heard(job, "requeued");
}

}  // namespace tercet

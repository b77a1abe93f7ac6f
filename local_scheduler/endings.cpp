// How an attempt ends, node by node, and whether its job then ends too or runs again.
#include <algorithm>

#include "common/text.h"
#include "local_scheduler/reported_time.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

/// A job that has been turned away by so many nodes' prologs, or failed at once on so many, is
/// itself at fault the next time.
constexpr std::ptrdiff_t max_setbacks = 2;
/// So that a job which brings its nodes down does not go through all of them.
constexpr std::ptrdiff_t max_losses = 10;

bool is_plain_failure(const Outcome& outcome) {
    return outcome.state == JobState::failed &&
           (outcome.mishap == Mishap::none || outcome.mishap == Mishap::fast_failure);
}

/// Whether `later`, from `part`, says more of why the attempt ended than the first word did.
bool is_more_telling(const Outcome& later, std::size_t part, const Outcome& first) {
    if (part == 0 && later.state == JobState::completed) return true;
    if (part == 0) return first.state == JobState::cancelled;
    // When a node ends its ranks, the launcher on the first node fails too, and may be heard first.
    return later.state == JobState::failed && is_plain_failure(first);
}

void add_usage(Attempt& attempt, const Usage& more) {
    Usage& usage = attempt.usage ? *attempt.usage : attempt.usage.emplace();
    usage = {usage.user + more.user, usage.system + more.system,
             std::max(usage.memory, more.memory)};
}

std::ptrdiff_t earlier(const Job& job, Mishap mishap) {
    return std::count_if(job.attempts.begin(), job.attempts.end() - 1, [&](const Attempt& attempt) {
        return attempt.outcome && attempt.outcome->mishap == mishap;
    });
}

/// Any user may read it, so it quotes nothing of the job's.
std::string why_requeued(const Job& job) {
    const Attempt& attempt = job.attempts.back();
    if (job.eviction && job.eviction->requeues)
        return fmt::format("requeued: preempted for job {}", job.eviction->beneficiary.value());
    if (job.requeueing) return job.ordered("requeued");
    switch (attempt.outcome->mishap) {
    case Mishap::fast_failure:
        return "requeued: it failed at once on " + attempt.allocations.front().node +
               (attempt.allocations.size() > 1 ? " and others" : "");
    case Mishap::node_lost: return "requeued: one of its nodes was lost";
    default: return "requeued: one of its nodes could not start it";
    }
}

}  // namespace

void Scheduler::on_part_ended(Job& job, SiteNode& node, Outcome outcome, Moment now,
                              SiteOutbox& out) {
    Attempt& attempt = job.attempts.back();
    const std::size_t part = part_on(node, job);
    attempt.allocations[part].has_ended = true;
    node.remove(job.id());
    sweep_.is_stale = true;
    outcome.time = believable(outcome.time, attempt.start_time, now);
    judge_node(node, job, outcome, out);
    note_pace(node, job, outcome, now.steady);
    if (const auto usage = std::exchange(outcome.usage, {})) add_usage(attempt, *usage);
    if (part > 0 && outcome.state == JobState::failed &&
        outcome.reason.find(node.name()) == std::string::npos)
        outcome.reason = fmt::format("on {}: {}", node.name(), outcome.reason);

    const bool is_first_word = !attempt.outcome;
    if (is_first_word || is_more_telling(outcome, part, *attempt.outcome)) {
        // Whatever the cause, the exit status is the script's.
        if (part > 0 && !is_first_word) outcome.exit_code = attempt.outcome->exit_code;
        attempt.outcome = std::move(outcome);
    } else if (part == 0 && outcome.state != JobState::cancelled) {
        attempt.outcome->exit_code = outcome.exit_code;
    }
    if (is_first_word) send_standing_orders(job, out);
    conclude(job, now, out);
}

/// Once an attempt has an outcome, waits for its other nodes to clear up. One that is out of reach
/// holds back only a new attempt.
void Scheduler::conclude(Job& job, Moment now, SiteOutbox& out) {
    Attempt& attempt = job.attempts.back();
    if (!attempt.outcome) return;
    Outcome& outcome = *attempt.outcome;
    bool is_any_cut_off = false;
    for (const Allocation& part : attempt.allocations) {
        if (part.has_ended) continue;
        if (nodes_.at(part.node).is_up()) return jobs_.update(job);
        is_any_cut_off = true;
        // A launcher fails when it loses its ranks.
        if (!attempt.is_cleared || !is_plain_failure(outcome)) continue;
        outcome.mishap = Mishap::node_lost;
        outcome.reason = fmt::format("node {} was lost", part.node);
    }

    if (should_run_again(job)) {
        return is_any_cut_off && attempt.is_cleared ? jobs_.update(job) : run_again(job, out);
    }
    if (job.cancelling && outcome.state != JobState::completed &&
        (outcome.state == JobState::cancelled || outcome.mishap != Mishap::none)) {
        outcome.state = JobState::cancelled;
        if (job.by_operator || outcome.mishap != Mishap::none)
            outcome.reason = job.ordered("cancelled");
    }
    if (outcome.state == JobState::completed && job.attempts.size() > 1)
        judge_earlier_nodes(job, now, out);
    finish(job, Outcome{outcome}, now, out);
}

bool Scheduler::should_run_again(const Job& job) const {
    const Outcome& outcome = job.attempts.back().outcome.value();
    if (job.cancelling || outcome.state == JobState::completed) return false;
    if (job.requeueing || outcome.mishap == Mishap::declined) return true;
    // It may have ended itself on its warning.
    if (job.eviction && job.eviction->requeues && is_plain_failure(outcome)) return true;
    if (outcome.mishap == Mishap::none || outcome.mishap == Mishap::out_of_memory) return false;

    const bool has_patience =
        earlier(job, Mishap::prolog) + earlier(job, Mishap::fast_failure) < max_setbacks;
    if (outcome.mishap == Mishap::prolog) return has_patience;
    if (!jobs_.submission_of(job).spec.requeue) return false;
    if (outcome.mishap == Mishap::node_lost) return earlier(job, Mishap::node_lost) < max_losses;
    return has_patience && count_unshunned(job) > 0;
}

/// A part of it may live on, so it cannot run again. What its other nodes have said of being
/// cancelled was only their answer to the requeue.
void Scheduler::forgo_requeueing(Job& job) {
    std::optional<Outcome>& outcome = job.attempts.back().outcome;
    if (std::exchange(job.requeueing, false) && outcome && outcome->state == JobState::cancelled)
        outcome.reset();
}

void Scheduler::vacate(const Job& job) {
    for (const Allocation& part : job.attempts.back().allocations) {
        if (!part.has_ended) nodes_.at(part.node).remove(job.id());
    }
    plan_.unbook(job.id());
    plan_.enclosures().allow_for(job.id(), {}, {});
    evicted_.erase(job.id());
    teams_recorded_until_.erase(job.id());
    note_end_for_turns(job);
    sweep_.is_stale = true;
}

/// It takes its old place in the queue.
void Scheduler::run_again(Job& job, SiteOutbox& out) {
    Attempt& attempt = job.attempts.back();
    const TimePoint time = attempt.outcome->time;
    job.reason = why_requeued(job);
    note(EventKind::requeued, job, time, out).detail = job.reason;
    if (job.requeueing || job.eviction) attempt.outcome->reason = job.reason;
    vacate(job);
    attempt.count_until(time);
    attempt.end_time = time;
    job.state = JobState::pending;
    job.requeueing = job.suspending = false;
    job.allowance.reset();
    if (job.eviction && !job.eviction->requeues) job.eviction.reset();
    if (job.eviction) evicted_.insert(job.id());
    jobs_.update(job);
}

void Scheduler::finish(Job& job, const Outcome& outcome, Moment now, SiteOutbox& out) {
    if (out.is_recorded)
        note(EventKind::ended, job, outcome.time, out).detail = name_of(outcome.state);
    if (job.is_dispatched()) {
        note_length(job, now);
        vacate(job);
        if (config_.policy.estimates == Estimates::predictor)
            users_to_revise_.insert(jobs_.submission_of(job).owner.uid);
    }
    plan_.unreserve(job.id());
    sweep_.is_stale = true;
    job.finish(outcome);
    if (std::exchange(job.eviction, {})) evicted_.erase(job.id());
    const Submission& submission = jobs_.submission_of(job);
    if (!job.geometry.is_size_zero()) predictor_.learn(submission, job);
    if (job.core_seconds() > 0 && (out.is_recorded || !rulebook_->is_empty()))
        out.charges.push_back(rulebook_->charge_for(job, submission, now.utc));
    jobs_.update(job);
}

}  // namespace tercet

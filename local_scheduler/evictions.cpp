// A preempted job's course: its warning, its suspension or requeueing, and its return.
#include <algorithm>

#include "common/text.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

/// A stopped job stays away while its beneficiary waits, or the two could take turns for ever. But
/// that may in the end be waiting for the stopped job's memory.
constexpr Duration longest_absence = 10min;

bool has_stopped(const Job& job) {
    return job.suspending || !job.is_dispatched();
}

/// A job that the hooks do not reach needs all the cores that it had, which may be its most. Let go
/// with fewer, it would take its beneficiary's, be preempted again, and so on for ever.
Slots widened_where_fixed(Slots slots, const Job& job,
                          const std::map<std::string, SiteNode>& nodes) {
    const std::vector<Allocation>& parts = job.attempts.back().allocations;
    for (std::size_t part = 0; part < parts.size(); ++part) {
        if (parts[part].fixed_because.empty()) continue;
        const CoreCount most =
            std::min(job.part(part).max_cores(), nodes.at(parts[part].node).shape().cores);
        slots[part].amount.cores = std::max(slots[part].amount.cores, most);
    }
    return slots;
}

}  // namespace

/// A job in the foreground cannot start again, so it is suspended whatever its class says.
bool Scheduler::would_requeue(const Job& victim) const {
    return jobs_.standing_of(victim).preemptible == Preemption::requeue &&
           jobs_.submission_of(victim).spec.program.terminal.empty();
}

bool Scheduler::is_waiting(JobId job) const {
    const Job* run = jobs_.run_of(job);
    return run && run->state == JobState::pending && !run->is_dispatched();
}

/// Only a job that has asked for a warning gets one, as the signal would kill any other.
void Scheduler::evict(Job& victim, JobId beneficiary, Moment now, SiteOutbox& out) {
    if (victim.eviction) return;  // On another of its nodes.
    const std::optional<Warning>& warning = jobs_.submission_of(victim).spec.warning;
    const Duration notice =
        warning ? std::min(warning->notice, rulebook_->rules().preemption_grace) : 0s;
    victim.eviction = {beneficiary, now.utc + notice, would_requeue(victim)};
    victim.reason = fmt::format("preempted for job {}", beneficiary.value());
    evicted_.insert(victim.id());
    jobs_.update(victim);
    note(EventKind::preempted, victim, now.utc, out).detail =
        fmt::format("to be {} for job {}", victim.eviction->requeues ? "requeued" : "suspended",
                    beneficiary.value());
    const std::string& first = victim.attempts.back().allocations.front().node;
    if (notice > 0s && nodes_.at(first).is_up())
        out.orders[first].warnings.push_back(victim.attempt_id());
}

void Scheduler::tend_evicted(Moment now, SiteOutbox& out) {
    for (const JobId id : std::set{evicted_}) {
        Job& job = *jobs_.find(id);
        // The calendar may have been set back while the site was down.
        const Duration most_notice = has_stopped(job) ? 0s : rulebook_->rules().preemption_grace;
        job.eviction->due = std::min(job.eviction->due, now.utc + most_notice);
        if (has_stopped(job)) {
            end_absence_if_due(job, now);
        } else if (!job.requeueing && now.utc >= job.eviction->due) {
            stop(job, out);
        }
    }
}

/// Its notice has run out. It is spared if its cores are no longer wanted.
void Scheduler::stop(Job& victim, SiteOutbox& out) {
    if (victim.cancelling || !is_waiting(victim.eviction->beneficiary)) {
        if (!victim.cancelling) victim.reason.clear();
        return forget_eviction(victim);
    }
    (victim.eviction->requeues ? victim.requeueing : victim.suspending) = true;
    send_standing_orders(victim, out);
    jobs_.update(victim);
}

void Scheduler::end_absence_if_due(Job& victim, Moment now) {
    const JobId beneficiary = victim.eviction->beneficiary;
    const bool is_wanted = is_waiting(beneficiary);
    const bool is_overdue = is_wanted && !preempting_.contains(beneficiary) &&
                            now.utc >= victim.eviction->due + longest_absence;
    if (!victim.is_dispatched() && (!is_wanted || is_overdue)) return forget_eviction(victim);
    if (!is_overdue) return;
    victim.eviction->beneficiary = {};
    jobs_.update(victim);
    sweep_.is_stale = true;
}

void Scheduler::forget_eviction(Job& job) {
    job.eviction.reset();
    evicted_.erase(job.id());
    jobs_.update(job);
    sweep_.is_stale = true;
}

Instant Scheduler::next_for_evicted(Moment now) const {
    Instant next = never;
    for (const JobId id : evicted_) {
        const Job& job = *jobs_.run_of(id);
        if (!job.is_dispatched() && !is_waiting(job.eviction->beneficiary)) return now.steady;
        const TimePoint time = job.eviction->due + (has_stopped(job) ? longest_absence : 0s);
        if (time > now.utc) next = std::min(next, now.steady + (time - now.utc));
    }
    return next;
}

/// Once a sweep, after the jobs that preempt and before all others. A job whose beneficiary has
/// ended has its cores kept for it as they come free.
void Scheduler::resume_evicted(Moment now, SiteOutbox& out) {
    if (std::exchange(sweep_.has_resumed_evicted, true) || evicted_.empty()) return;
    for (const JobId id : std::set{evicted_}) {
        Job& job = *jobs_.find(id);
        const JobId beneficiary = job.eviction->beneficiary;
        if (job.state != JobState::suspended || !job.suspending || job.cancelling ||
            job.requeueing || is_waiting(beneficiary))
            continue;
        const Slots slots = widened_where_fixed(longest_slots(job, now), job, nodes_);
        const std::vector<Allocation>& parts = job.attempts.back().allocations;
        bool is_lawful = true;
        bool has_room = true;
        for (std::size_t part = 0; part < parts.size(); ++part) {
            const SiteNode& node = nodes_.at(parts[part].node);
            Slot slot = slots[part];
            const CoreCount free = node.load().available() - node.promised.cores;
            has_room &= node.is_up() && free >= slot.amount.cores;
            slot.amount.cores += node.promised.cores;
            is_lawful &= plan_.enclosures().admits(jobs_.standing_of(job).access, slot);
        }
        if (!is_lawful || (!has_room && jobs_.run_of(beneficiary))) continue;
        for (std::size_t part = 0; part < parts.size(); ++part)
            promise(nodes_.at(parts[part].node), slots[part].amount);
        if (!has_room) continue;

        job.suspending = false;
        job.eviction.reset();
        evicted_.erase(id);
        book(job, now);
        jobs_.update(job);
        send_terms(job, out);
    }
    find_open_nodes();
}

}  // namespace tercet

// The scheduling pass, the same for every policy. Jobs take turns in the queue's order: each starts
// or gets a reservation, until the policy allows no more of those. The rest may then backfill.
#include <algorithm>

#include "local_scheduler/expectation.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

/// Jobs that await a turn or the end of an enclosure, and get reservations beyond those of the
/// policy.
constexpr std::size_t most_put_off = 64;
/// Each sweep goes over them all again.
constexpr std::size_t most_preempting = 256;
constexpr int changes_in_a_preemption = 32;

/// Each start, and each look at a job that might fit, takes longer the more nodes have room.
constexpr std::size_t nodes_in_a_change = 32;
constexpr std::size_t most_changes_in_a_start = 8;
constexpr std::size_t nodes_in_a_look = 16;
/// To park a job for want of nodes takes a look at every one, with room or without.
constexpr std::size_t nodes_in_a_parking_change = 128;
/// A reservation goes over every node. At a large site jobs end all the time, and one sweep serves
/// for those that end meanwhile.
constexpr std::ptrdiff_t nodes_swept_without_rest = 1000;
constexpr Duration rest_per_node = 20us;

int changes_in_a_start(const std::vector<SiteNode*>& open_nodes) {
    return static_cast<int>(
        std::min(1 + open_nodes.size() / nodes_in_a_change, most_changes_in_a_start));
}

/// For a job that has `waited` to get one. Conservative backfilling moves all of its reservations
/// at each change, so their number bounds the pass. Jobs further back may still backfill.
std::size_t most_reservations(const Policy& policy, Duration waited) {
    if (policy.backfill == Backfill::conservative) return 512;
    return waited > policy.order->overdue_after ? 4 : 1;
}

/// EASY++ corrects an outrun prediction, but looks at the queue only when a job comes or goes.
bool acts_on_outruns(const Policy& policy) {
    return policy.backfill != Backfill::easy || policy.estimates != Estimates::last_two;
}

}  // namespace

Instant Scheduler::pass(Moment now, SiteOutbox& out) {
    Budget budget;
    const auto enter = [&](Phase phase) {
        if (out.on_phase) out.on_phase(phase);
    };
    enter(Phase::reservations);
    follow_calendar(now);
    watch_nodes(now, out);
    refresh_reservations(now);
    Instant opens_at = std::max(paused_until_, closed_until_);
    if (opens_at <= now.steady && now.steady < rested_from_sweep()) {
        // A little at a time, so that the next sweep is the shorter.
        enter(Phase::priorities);
        revise_forecasts();
        if (is_sweep_outdated(now.steady)) opens_at = rested_from_sweep();
        if (!users_to_revise_.empty()) opens_at = now.steady + 1us;
    }
    const bool is_open = now.steady >= opens_at;
    if (is_open) {
        enter(Phase::priorities);
        if (!evicted_.empty()) tend_evicted(now, out);
        revise_forecasts();
        correct_outrun_bookings(now);
        refresh_priorities(now);
        enter(Phase::scheduling);
        if (resume_sweep(now)) serve_starved(now, out);
        take_turns(budget, now, out);
        if (!budget.is_spent()) resume_evicted(now, out);
        start_size_zero(now, out);
        backfill(budget, now, out);
        // All that this pass has moved, it has looked at.
        jobs_.queue().take_arrivals();
        backlog_ = latest_submitted_;
    }
    if (!deferred_.empty()) note_deferrals(now, out);
    jobs_.take_changes(out.jobs, !out.is_recorded);

    return std::min(is_open ? next_pass(budget, now) : opens_at, next_vigil_);
}

Instant Scheduler::next_pass(const Budget& budget, Moment now) const {
    if (budget.is_spent() || sweep_.is_stale || sweep_.next_of_size_zero ||
        !users_to_revise_.empty())
        return now.steady;
    const Instant refresh = std::min(next_refresh(now), next_turn());
    if (plan_.reservations().empty() || !acts_on_outruns(config_.policy)) return refresh;
    const Instant next_start = plan_.next_start();
    return std::min({refresh, plan_.next_end(), next_start > now.steady ? next_start : never});
}

bool Scheduler::is_sweep_outdated(Instant now) const {
    const std::optional<Place>& arrival = jobs_.queue().arrivals().in_line;
    const bool is_reservation_due = sweep_.began < now && plan_.next_start() <= now;
    return sweep_.is_stale || is_reservation_due || next_turn() <= now ||
           (arrival && *arrival < sweep_.next_in_line);
}

Instant Scheduler::rested_from_sweep() const {
    const std::ptrdiff_t nodes = std::ssize(nodes_);
    const bool was_dear = nodes > nodes_swept_without_rest && !plan_.reservations().empty();
    return was_dear ? sweep_.began + rest_per_node * nodes : Instant::min();
}

/// Goes back in the queue as far as what has happened since the last pass calls for.
bool Scheduler::resume_sweep(Moment now) {
    const bool is_fresh = is_sweep_outdated(now.steady);
    const auto [in_line, in_backfill_line, has_size_zero] = jobs_.queue().take_arrivals();
    if (is_fresh) {
        turns_of_last_sweep_ = std::move(sweep_.awaited_turns);
        sweep_ = {.is_stale = false,
                  .began = now.steady,
                  .next_to_backfill = Place{},
                  .next_of_size_zero = Place{}};
        rulebook_->withdraw_promises();
        for (SiteNode* node : nodes_with_promises_) node->promised = {};
        nodes_with_promises_.clear();
        preempting_.clear();
        // A conservative reservation is a promise. It is given up only for an earlier one.
        config_.policy.backfill == Backfill::conservative ? plan_.repair(now.steady)
                                                          : plan_.unreserve_all();
    } else if (in_backfill_line) {
        sweep_.next_to_backfill =
            std::min(*in_backfill_line, sweep_.next_to_backfill.value_or(*in_backfill_line));
    }
    if (has_size_zero) sweep_.next_of_size_zero = Place{};
    const JobQueue::Line& line = jobs_.queue().line();
    const bool has_work = sweep_.is_at_barrier
                              ? sweep_.next_to_backfill.has_value()
                              : line.lower_bound(sweep_.next_in_line) != line.end();
    if (has_work) find_open_nodes();
    return is_fresh;
}

void Scheduler::take_turns(Budget& budget, Moment now, SiteOutbox& out) {
    const JobQueue::Line& line = jobs_.queue().line();
    while (!sweep_.is_at_barrier && !budget.is_spent()) {
        const auto entry = line.lower_bound(sweep_.next_in_line);
        if (entry == line.end()) return;
        const Place place = entry->first;
        if (place.job == hunger_.starved) {
            sweep_.next_in_line = place.next();
            continue;
        }
        // If it loses its reservation, jobs that have had their turn may want that room.
        const bool had_reservation = plan_.reservations().contains(place.job);
        plan_.unreserve(place.job);
        if (is_at_limit(place.job, entry->second, out)) {
            sweep_.is_stale |= had_reservation;
            rulebook_->keep_room_for(place.job, *entry->second.standing);
            sweep_.next_in_line = place.next();
            --budget.looks;
            continue;
        }
        Job& job = *jobs_.find(place.job);
        const Duration waited = now.utc - jobs_.family_of(job).submit_time;
        if (plan_.reservations().size() >=
                sweep_.put_off + most_reservations(config_.policy, waited) ||
            preempting_.size() >= most_preempting) {
            sweep_.is_at_barrier = true;
            return;
        }
        sweep_.next_in_line = place.next();
        if (!take_turn(job, now, out) && !turn_awaited_by(place.job)) continue;
        budget.changes -= preempting_.contains(place.job) ? changes_in_a_preemption
                                                          : changes_in_a_start(open_nodes_);
        if (!jobs_.queue().is_parked(place.job)) continue;
        if (!hindrance_for(*jobs_.find(place.job)))
            budget.changes -= static_cast<int>(nodes_.size() / nodes_in_a_parking_change);
        sweep_.is_stale |= had_reservation;
    }
}

/// Whether that changed the job, or others for its sake.
bool Scheduler::take_turn(Job& job, Moment now, SiteOutbox& out) {
    const Family& family = jobs_.family_of(job);
    const Standing& standing = jobs_.standing_of(job);
    if (!standing.preempts()) resume_evicted(now, out);
    const Duration time = booked_time(family.run_times());
    if (park_if_blocked(job) || try_to_start(job, time, now, out)) return true;
    if (standing.preempts() && make_way_for(job, time, now, out)) return true;
    if (send_ahead(job, now, out)) return true;

    const bool is_head = sweep_.head_since == TimePoint::max();
    const Turn* turn = turn_awaited_by(job.id());
    if (is_head && out.is_recorded) {
        const Cause shortage = turn ? Cause::behind : shortage_for(job);
        const bool is_set_aside = shortage == Cause::next && is_kept_out(job, now.steady);
        explain(job, in_words(is_set_aside ? Cause::set_aside : shortage, job));
    }
    // It is not short of cores, so the job behind it needs a reservation as much as ever.
    if (turn && sweep_.put_off < most_put_off) ++sweep_.put_off;
    return !keep_place(job, least_request(job, time), turn ? turn->due : now.steady);
}

/// For a job that has not started on its turn, and is not to before `from`. False if it never could
/// as things are, and is parked.
bool Scheduler::keep_place(Job& job, const Request& request, Instant from) {
    const Enclosures& enclosures = plan_.enclosures();
    if (!is_planning()) {
        if (sweep_.put_off < most_put_off && !enclosures.would_admit_alone(request, from)) {
            ++sweep_.put_off;
        } else {
            sweep_.is_at_barrier = true;
            sweep_.closed_to_head = request.access.closed & enclosures.active();
        }
        return true;
    }
    const TimePoint submitted = jobs_.family_of(job).submit_time;
    if (!plan_.reserve({submitted, job.id()}, request, from)) {
        park(job, shortage_for(job) == Cause::node_down ? Cause::node_down : Cause::set_aside);
        return false;
    }
    // Otherwise no job would be protected until then.
    if (request.access.closed != 0 && sweep_.put_off < most_put_off &&
        plan_.reservations().at(job.id()).start() >= enclosures.first_closing(request.access)) {
        ++sweep_.put_off;
        return true;
    }
    sweep_.head_since = std::min(sweep_.head_since, submitted);
    rulebook_->promise(jobs_.standing_of(job));
    return true;
}

/// Such a job stays in line, as its limit comes and goes with every start and end. But it takes no
/// turn, and is passed by at little cost.
bool Scheduler::is_at_limit(JobId id, const JobQueue::Entry& entry, const SiteOutbox& out) {
    if (!entry.standing) return false;
    const Standing& standing = *entry.standing;
    const Quota* obstacle = standing.obstacle(id);
    if (out.is_recorded && std::exchange(standing.last_cited, obstacle) != obstacle) {
        explain(*jobs_.find(id), obstacle ? obstacle->objection(standing.size) : "");
        if (obstacle) deferred_.push_back(id);
    }
    return obstacle != nullptr;
}

void Scheduler::backfill(Budget& budget, Moment now, SiteOutbox& out) {
    if (!sweep_.is_at_barrier || !sweep_.next_to_backfill) return;
    const JobQueue::Line& line = jobs_.queue().backfill_line();
    auto entry = line.lower_bound(*sweep_.next_to_backfill);
    while ((is_planning() || sweep_.closed_to_head != 0) && entry != line.end() &&
           !open_nodes_.empty()) {
        const auto [place, least] = *entry++;
        if (budget.is_spent()) {
            sweep_.next_to_backfill = place;
            return;
        }
        budget.looks -= 1 + static_cast<int>(open_nodes_.size() / nodes_in_a_look);
        // With no backfilling, a job overtakes only to use what is set aside for it.
        if (!is_planning() && (sweep_.closed_to_head & ~least.standing->access.closed) == 0)
            continue;
        if (!might_start(least, now.steady) || plan_.reservations().contains(place.job)) continue;
        if (is_at_limit(place.job, least, out) || preempting_.contains(place.job)) continue;

        Job& job = *jobs_.find(place.job);
        if (park_if_blocked(job) || try_to_start(job, time_to_overtake(job, now), now, out)) {
            budget.changes -= changes_in_a_start(open_nodes_);
            entry = line.lower_bound(place.next());  // The rest of an array has a new entry.
        } else if (turn_awaited_by(place.job)) {
            budget.changes -= changes_in_a_start(open_nodes_);
        }
    }
    sweep_.next_to_backfill.reset();
}

/// What keeps a job from starting, however idle the site may be.
std::optional<Cause> Scheduler::hindrance_for(const Job& job) const {
    const Family& family = jobs_.family_of(job);
    const Submission& submission = jobs_.submission_of(job);
    if (misfit(job.geometry, submission.spec.constraints, submission.limits.memory, offer_.shapes))
        return Cause::too_large;
    if (family.allowance() == 0) return Cause::throttled;
    if (job.eviction) return Cause::reserved;
    if (!family.standing) return std::nullopt;
    const Enclosures& enclosures = plan_.enclosures();
    const Access access = family.standing->access;
    if (!enclosures.is_open(access) || ((access.closed | access.only_in) != 0 &&
                                        !enclosures.could_ever_admit(least_request(job, {}))))
        return Cause::set_aside;
    return std::nullopt;
}

/// Takes such a job out of the way of all later passes.
bool Scheduler::park_if_blocked(Job& job) {
    const std::optional<Cause> cause = hindrance_for(job);
    if (cause) park(job, *cause);
    return cause.has_value();
}

void Scheduler::park(Job& job, Cause cause) {
    explain(job, in_words(cause, job));
    jobs_.queue().park(job.id());
    deferred_.push_back(job.id());
    sweep_.is_stale |= jobs_.standing_of(job).holds_others_back();
}

void Scheduler::explain(Job& job, std::string reason) {
    if (job.reason == reason) return;
    job.reason = std::move(reason);
    jobs_.update(job);
}

}  // namespace tercet

// Jobs that scale get as much done in turn as side by side, and all but the last end sooner. So a
// malleable job does not take its minimum from such a job if it can have all of its cores later.
#include <algorithm>

#include "local_scheduler/expectation.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

/// To find that a job should wait costs as much as to start it, and is done again in each sweep.
constexpr std::size_t longest_line_with_turns = 128;
/// For the first figures of a job that has started.
constexpr Duration longest_wait_for_measure = 5s;
/// For a first run behind a job with no time limit, which may never end, or be waiting for it.
constexpr Duration longest_turn_without_limit = 12h;

/// A job that never had more than `least` may be unable to use more.
bool is_known_above(const ScalingCurve& curve, CoreCount least) {
    return curve.is_known() && curve.points.back().cores > least;
}

bool gains_fully(const ScalingCurve& curve, CoreCount least, CoreCount size) {
    return is_known_above(curve, least) && least < size && curve.gain(least, size) >= full_gain;
}

}  // namespace

/// Not if a person waits for it, if it has a right or a promise to start, or if it could miss a
/// window. With no backfilling it would keep all behind it waiting.
bool Scheduler::may_await_turn(const Job& job) const {
    if (job.geometry.kind() != JobKind::malleable || job.geometry.nodes > 1) return false;
    const JobSpec& spec = jobs_.submission_of(job).spec;
    if (!spec.is_resizable() || !spec.program.terminal.empty()) return false;
    const Standing& standing = jobs_.standing_of(job);
    return config_.policy.admission == Admission::weigh_scaling &&
           config_.policy.backfill == Backfill::easy && !standing.preempts() &&
           (standing.access.closed | standing.access.only_in) == 0 &&
           jobs_.queue().line().size() <= longest_line_with_turns && !overtaken_.contains(job.id());
}

/// Whether they are of one array, or alike and of one backlog. Then `running` stands in for the
/// earlier runs that `job` lacks. A newcomer to a site with room is not kept waiting on a likeness.
bool Scheduler::have_waited_together(const Job& job, const Job& running) const {
    const Family& family = jobs_.family_of(job);
    if (family.has_waited_in_vain) return false;
    return job.submission == running.submission ||
           (family.submit_time <= jobs_.family_of(running).backlog_at_start &&
            predictor_.are_alike(jobs_.submission_of(job), jobs_.submission_of(running)));
}

/// Absent unless `job` had better leave `size` cores to `running`.
std::optional<Turn> Scheduler::turn_after(const Job& running, CoreCount size, const Job& job,
                                          const ScalingCurve& scaling, Moment now) const {
    const bool is_first_run = !is_known_above(scaling, job.geometry.min_cores());
    if (is_first_run && !have_waited_together(job, running)) return std::nullopt;
    const Attempt& attempt = running.attempts.back();
    const ScalingCurve curve = attempt.performance
                                   ? attempt.performance->curve
                                   : predictor_.scaling_of(jobs_.submission_of(running));
    if (is_first_run && !attempt.performance) {
        const TimePoint began =
            attempt.start_time.value_or(attempt.counted_until.value_or(now.utc));
        const Duration left = longest_wait_for_measure - std::chrono::abs(now.utc - began);
        if (left <= 0s) return std::nullopt;
        return Turn{
            .after = running.id(), .due = now.steady + left, .cores = size, .awaits_measure = true};
    }
    if (!gains_fully(curve, attempt.allocations.front().guaranteed, size)) return std::nullopt;

    const Duration used = used_time(running, now.utc);
    std::optional<Duration> whole = median_time(jobs_.family_of(running).run_times(), used);
    Duration time = planned_time(jobs_.family_of(job).run_times());
    if (is_first_run) {
        // No prediction knows these two, which should take about as long as each other.
        whole = whole.value_or(2 * used);
        if (!jobs_.family_of(running).limits.time) {
            if (used >= longest_turn_without_limit) return std::nullopt;
            whole = std::min(*whole, longest_turn_without_limit);
        }
        time = std::min(std::max(time, *whole), jobs_.family_of(job).limits.time.value_or(endless));
    } else if (!whole || *whole >= endless) {
        return std::nullopt;
    }
    const Duration left = stretched(std::max<Duration>(*whole - used, 1us), running.geometry, size);
    return Turn{.after = running.id(), .due = now.steady + left, .cores = size, .time = time};
}

/// For a job that could start on `node`, and that earlier runs say has this `scaling`.
std::optional<Turn> Scheduler::turn_on(const SiteNode& node, const Job& job,
                                       const ScalingCurve& scaling, Moment now) const {
    const NodeLoad load = node.open_load();
    if (load.underused > 0_cores) return std::nullopt;
    // Left alone, jobs that scale grow into all of these, the oldest first.
    CoreCount spare = load.available();
    std::optional<Turn> first;
    for (const JobId id : node.jobs()) {
        const Job& other = *jobs_.run_of(id);
        if (!jobs_.submission_of(other).spec.is_resizable() || other.state == JobState::suspended)
            continue;
        if (other.geometry.nodes > 1) return std::nullopt;
        const Allocation& part = other.attempts.back().allocations.front();
        const CoreCount size = std::min(other.part(0).max_cores(), part.guaranteed + spare);
        if (size <= part.guaranteed || !part.fixed_because.empty()) continue;
        spare -= size - part.guaranteed;
        const std::optional<Turn> turn = turn_after(other, size, job, scaling, now);
        if (!turn) return std::nullopt;
        if (!first || turn->due < first->due) first = turn;
    }

    const CoreCount least = job.geometry.min_cores();
    if (!first || spare > 0_cores || first->cores <= least ||
        first->cores > job.part(0).max_cores())
        return std::nullopt;
    if (is_known_above(scaling, least) && !gains_fully(scaling, least, first->cores))
        return std::nullopt;
    const bool would_end_first =
        !first->awaits_measure &&
        now.steady + stretched(first->time, job.geometry, least) < first->due;
    if (would_end_first) return std::nullopt;
    first->node = node.index();
    first->each = stretched(first->time, job.geometry, first->cores);
    first->all = first->each * job.span.count;
    return first;
}

/// The first of the `turns_`, if they are all that kept the job from starting.
std::optional<Turn> Scheduler::first_turn_of(const Job& job) const {
    if (turns_.empty()) return std::nullopt;
    Turn first = std::ranges::min(turns_, {}, &Turn::due);
    first.nodes = static_cast<int>(turns_.size());
    if (const Turn* known = turn_awaited_by(job.id())) {
        first.ahead = known->ahead;
    } else {
        for (const auto& [id, turn] : sweep_.awaited_turns) first.ahead += turn.all;
    }
    return first;
}

const Turn* Scheduler::turn_awaited_by(JobId job) const {
    const auto found = sweep_.awaited_turns.find(job);
    return found == sweep_.awaited_turns.end() ? nullptr : &found->second;
}

Instant Scheduler::next_turn() const {
    Instant next = never;
    for (const auto& [id, turn] : sweep_.awaited_turns) next = std::min(next, turn.due);
    return next;
}

/// The oldest job that awaits a turn there.
std::optional<JobId> Scheduler::first_awaiting(const SiteNode& node) const {
    for (const auto& [id, turn] : sweep_.awaited_turns) {
        if (turn.node == node.index()) return id;
    }
    return std::nullopt;
}

/// For a job that starts on the `bidders_`. A stream of such could take the cores that another has
/// passed up, and put off its turn for ever. So that one waits no more.
void Scheduler::note_start_for_turns(const Job& job) {
    jobs_.family_of(job).backlog_at_start = backlog_;
    sweep_.awaited_turns.erase(job.id());
    // Or one newcomer would end every wait, each in its turn.
    if (overtaken_.erase(job.id()) > 0) return;
    for (const Bidder& bidder : bidders_) {
        std::optional<JobId> overtaken = first_awaiting(*bidder.node);
        // This sweep has yet to come to those that rank behind it.
        for (const auto& [id, turn] : turns_of_last_sweep_) {
            if (overtaken || id >= job.id()) break;
            if (bidder.node->jobs().contains(turn.after) && is_waiting(id) &&
                !overtaken_.contains(id))
                overtaken = id;
        }
        if (!overtaken) continue;
        std::erase_if(overtaken_, [&](JobId id) { return !is_waiting(id); });
        overtaken_.insert(*overtaken);
        sweep_.awaited_turns.erase(*overtaken);
        sweep_.is_stale = true;
    }
}

/// Jobs that are too brief to be measured must not each be waited for.
void Scheduler::note_end_for_turns(const Job& job) {
    for (const auto& [id, turn] : sweep_.awaited_turns) {
        const Job* waiting = turn.awaits_measure ? jobs_.run_of(id) : nullptr;
        if (waiting &&
            predictor_.are_alike(jobs_.submission_of(*waiting), jobs_.submission_of(job)))
            jobs_.family_of(*waiting).has_waited_in_vain = true;
    }
}

}  // namespace tercet

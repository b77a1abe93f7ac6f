// An order by cost lets cheap jobs go first for hours, which suits a site whose jobs take hours.
// Where they take seconds, a stream of them would keep a wide job out for thousands of turns,
// although draining the site for it costs next to nothing.
#include <algorithm>

#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

/// A job is starved when it has waited this many times as long as the site's jobs now take.
constexpr int turns_to_starve = 10;
constexpr Duration least_wait = 5s;
constexpr Duration rest_per_job_searched = 20us;

}  // namespace

void Scheduler::note_length(const Job& job, Moment now) {
    const std::optional<TimePoint>& start = job.attempts.back().start_time;
    const Duration length = now.utc - start.value_or(now.utc);
    if (length >= hunger_.longest_ended || now.steady >= hunger_.remembered_until) {
        hunger_.longest_ended = length;
        hunger_.remembered_until = now.steady + length;
    }
}

Duration Scheduler::longest_run_of_late(Moment now) const {
    Duration longest = now.steady < hunger_.remembered_until ? hunger_.longest_ended : 0s;
    for (const JobId id : jobs_.dispatched()) {
        const std::optional<TimePoint>& start = jobs_.run_of(id)->attempts.back().start_time;
        longest = std::max(longest, now.utc - start.value_or(now.utc));
    }
    return longest;
}

void Scheduler::look_for_starved(Moment now) {
    const JobQueue::Line& line = jobs_.queue().line();
    if (hunger_.starved || line.empty() || now.steady < hunger_.next_search) return;
    const Duration longest = longest_run_of_late(now);
    hunger_.next_search =
        now.steady +
        std::max<Duration>({1s, longest / 2, rest_per_job_searched * std::ssize(line)});

    TimePoint eldest = now.utc - std::max(least_wait, turns_to_starve * longest);
    for (const auto& [place, entry] : line) {
        if (place.submitted >= eldest || (entry.standing && entry.standing->obstacle(place.job)))
            continue;
        const Job& job = *jobs_.find(place.job);
        const TimePoint since = std::max({place.submitted, job.unblocked.value_or(place.submitted),
                                          jobs_.family_of(job).begin.value_or(place.submitted)});
        if (since >= eldest) continue;
        eldest = since;
        hunger_.starved = place.job;
    }
}

/// At the start of a sweep. It gets the first turn, and nobody gambles with its reservation.
void Scheduler::serve_starved(Moment now, SiteOutbox& out) {
    const bool goes_by_cost = config_.policy.order->overdue_after != Duration::max() &&
                              config_.policy.backfill == Backfill::easy &&
                              !rulebook_->sets_priorities();
    if (!goes_by_cost) return hunger_.starved.reset();
    look_for_starved(now);
    if (!hunger_.starved) return;
    const JobId id = *hunger_.starved;
    const bool still_waits =
        jobs_.queue().is_in_line(id) && !jobs_.standing_of(*jobs_.find(id)).obstacle(id);
    if (still_waits) take_turn(*jobs_.find(id), now, out);
    if (!plan_.reservations().contains(id)) return hunger_.starved.reset();
    sweep_.head_since = now.utc - config_.policy.order->overdue_after;
}

}  // namespace tercet

// An event about one job is filed under that job, and one about a run of tasks under their array.
// A run is only ever split, so a task's events as part of a run all come before its own.
#include "job_monitor/journal.h"

#include <algorithm>

#include "common/store/codec.h"

namespace tercet {
namespace {

constexpr std::size_t page_size = 500;
constexpr std::size_t jobs_pruned_at_once = 64;
constexpr Duration pruning_interval = 100ms;
constexpr Duration longest_between_sweeps = 6h;

}  // namespace

void Journal::record(const Event& event) {
    // An INSERT ... SELECT from the same table would go through a temporary one.
    database_.write(
        "INSERT INTO events VALUES "
        "(?1, (SELECT coalesce(max(number), 0) + 1 FROM events WHERE anchor = ?1), ?2)",
        event.jobs.count > 1 ? event.submission : event.jobs.first, encode(event));
}

TraceReply Journal::trace(const TraceCall& call) const {
    std::vector<Job> jobs;
    if (call.name) {
        jobs = jobs_.jobs(jobs_.resolve(*call.name).second.from(call.from), page_size + 1);
    } else {
        jobs = jobs_.all_jobs(call.from, page_size + 1);
    }
    TraceReply reply;
    if (jobs.size() > page_size) {
        reply.next = jobs.back().id();
        jobs.pop_back();
    }
    reply.submissions = jobs_.submissions_of(jobs);

    JobId submission;
    std::vector<Event> shared;
    for (Job& job : jobs) {
        if (job.submission != submission) shared = events_at(submission = job.submission);
        std::vector<Event> events;
        std::ranges::copy_if(shared, std::back_inserter(events),
                             [&](const Event& event) { return event.jobs.contains(job.id()); });
        if (job.id() != submission)
            std::ranges::move(events_at(job.id()), std::back_inserter(events));
        reply.histories.push_back({std::move(job), std::move(events)});
    }
    return reply;
}

Instant Journal::prune(Duration max_age, Moment now) {
    const auto pause = [&] {
        const bool is_under_way = next_to_prune_ != JobId{};
        return is_under_way ? pruning_interval : std::min(max_age / 4, longest_between_sweeps);
    };
    const Instant due = pruned_at_ ? *pruned_at_ + pause() : now.steady;
    if (now.steady < due) return due;
    pruned_at_ = now.steady;

    const TimePoint before = now.utc - max_age;
    const std::vector<Job> jobs = jobs_.all_jobs(next_to_prune_, jobs_pruned_at_once);
    for (const Job& job : jobs) {
        if (is_final(job.state) && job.end_time < before) prune_job(job.id());
    }
    next_to_prune_ = jobs.size() < jobs_pruned_at_once ? JobId{} : jobs.back().span.end();
    return now.steady + pause();
}

/// The few events that the tasks of an array share are left.
void Journal::prune_job(JobId id) {
    std::vector<Event> events = events_at(id);
    const auto own = std::ranges::stable_partition(
        events, [](const Event& event) { return event.jobs.count > 1; });
    if (own.empty() || own.back().kind == EventKind::pruned) return;
    const Event& last = own.back();
    Event mark{.time = last.time,
               .kind = EventKind::pruned,
               .submission = last.submission,
               .jobs = last.jobs,
               .detail = std::to_string(own.size())};
    events.erase(own.begin(), own.end());
    events.push_back(std::move(mark));
    database_.write("DELETE FROM events WHERE anchor = ?", id);
    for (const Event& event : events) record(event);
}

std::vector<Event> Journal::events_at(JobId anchor) const {
    std::vector<Event> events;
    Rows rows =
        database_.read("SELECT record FROM events WHERE anchor = ? ORDER BY number", anchor);
    while (rows.next()) events.push_back(decode<Event>(rows.bytes(0)));
    return events;
}

}  // namespace tercet

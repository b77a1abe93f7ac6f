// An event about one job is filed under that job, and one about a run of tasks under their array.
// A run is only ever split, so a task's events as part of a run all come before its own.
#include "job_monitor/journal.h"

#include <algorithm>

#include "common/store/codec.h"

namespace tercet {
namespace {

constexpr std::size_t page_size = 500;

}  // namespace

void Journal::record(const Event& event) {
    database_.write(
        "INSERT INTO events SELECT ?1, coalesce(max(number), 0) + 1, ?2 FROM events WHERE anchor = "
        "?1",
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

std::vector<Event> Journal::events_at(JobId anchor) const {
    std::vector<Event> events;
    Rows rows =
        database_.read("SELECT record FROM events WHERE anchor = ? ORDER BY number", anchor);
    while (rows.next()) events.push_back(decode<Event>(rows.bytes(0)));
    return events;
}

}  // namespace tercet

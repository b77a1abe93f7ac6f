#include "broker/job_queries.h"

#include <algorithm>
#include <map>

#include "broker/flows/step_listing.h"
#include "broker/step_ledger.h"
#include "common/parse.h"
#include "common/store/codec.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr std::size_t page_size = 2000;
constexpr std::size_t unsuccessful_shown = 10;
/// Pids are reused, so an old match means little.
constexpr std::size_t ended_jobs_searched_for_pid = 10'000;

bool has_process(const Job& job, std::int32_t pid) {
    if (job.attempts.empty()) return false;
    return std::ranges::any_of(job.attempts.back().steps, [&](const Step& step) {
        return std::ranges::any_of(step.processes, [&](const Process& process) {
            return process.pid == pid || std::ranges::count(process.thread_ids, pid) > 0;
        });
    });
}

/// A workflow counts as running, and so does a job whose output is being staged.
bool is_on_nodes(const Job& job) {
    return job.is_dispatched() && !job.attempts.back().allocations.empty();
}

std::optional<JobName> as_job_name(const std::string& text) {
    try {
        return parse_job_name(text);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

/// It begins no earlier than the last of `spans`.
void append(JobSpan span, std::vector<JobSpan>& spans) {
    if (spans.empty() || span.first > spans.back().end() ||
        span.end() - spans.back().first > UINT32_MAX) {
        spans.push_back(spans.empty() ? span : span.from(spans.back().end()));
    } else if (span.end() > spans.back().end()) {
        spans.back().count = static_cast<std::uint32_t>(span.end() - spans.back().first);
    }
}

}  // namespace

JobsReply JobQueries::answer(const JobsCall& call) const {
    if (call.of_members) return members_jobs(call.from);
    JobsReply reply;
    if (call.latest > 0) {
        reply.jobs = latest_ended(std::min<std::size_t>(call.latest, page_size));
    } else if (call.pid) {
        reply.jobs = {job_with_process(*call.pid, call.site)};
    } else if (call.name || !call.batch_id.empty()) {
        const auto [submission, span] =
            jobs_.resolve(call.name ? *call.name : name_with_batch_id(call.batch_id, call.site));
        reply.jobs = jobs_.jobs(span.from(call.from), page_size + 1);
        if (call.from == JobId{} && span.count > 1) add_to(reply.tally, span);
    } else if (call.started) {
        reply.jobs = jobs_.started_jobs(call.from, page_size + 1);
        if (call.from == JobId{}) reply.tally = unfinished_tally();
    } else {
        reply.jobs = call.all ? jobs_.all_jobs(call.from, page_size + 1)
                              : jobs_.unfinished_jobs(call.from, page_size + 1);
    }
    if (reply.jobs.size() > page_size) {
        reply.next = reply.jobs.back().id();
        reply.jobs.pop_back();
    }
    if (call.started) std::erase_if(reply.jobs, [](const Job& job) { return !is_on_nodes(job); });
    reply.submissions = call.takes_captions ? jobs_.submissions_of(reply.jobs, reply.captions)
                                            : jobs_.submissions_of(reply.jobs);
    if (call.with_accounts) reply.accounts = accounts_of(database_, reply.jobs);
    return reply;
}

std::vector<JobSpan> JobQueries::spans_of(const std::vector<JobName>& names) const {
    std::vector<JobSpan> named;
    named.reserve(names.size());
    for (const JobName& name : names) named.push_back(jobs_.resolve(name).second);
    std::ranges::sort(named, {}, &JobSpan::first);

    std::vector<JobSpan> spans;
    for (const JobSpan& span : named) append(span, spans);
    return spans;
}

std::vector<JobSpan> JobQueries::spans_of(const User& owner) const {
    std::vector<JobSpan> spans;
    Rows rows = database_.read(
        "SELECT submission, count FROM owners WHERE uid = ? ORDER BY submission", owner.uid);
    while (rows.next())
        append({JobId{rows.number(0)}, static_cast<std::uint32_t>(rows.number(1))}, spans);
    return spans;
}

void JobQueries::drop_finished(std::vector<JobSpan>& spans) const {
    while (!spans.empty() && !jobs_.has_unfinished(spans.back())) spans.pop_back();
}

WaitReply JobQueries::summary(const std::vector<JobSpan>& spans) const {
    WaitReply reply{.done = true};
    std::vector<Job>& shown = reply.unsuccessful.jobs;
    for (const JobSpan& span : spans) {
        add_to(reply.tally, span);
        Rows rows = database_.read(
            "SELECT max(id, ?1), min(id + count, ?2) FROM jobs WHERE state != ?3 AND id < ?2 AND "
            "id >= (SELECT ifnull(max(id), 0) FROM jobs WHERE id <= ?1) AND id + count > ?1 "
            "ORDER BY id",
            span.first, span.end(), static_cast<int>(JobState::completed));
        while (shown.size() < unsuccessful_shown && rows.next()) {
            const auto count = static_cast<std::uint32_t>(rows.number(1) - rows.number(0));
            shown.push_back(jobs_.jobs({JobId{rows.number(0)}, count}, 1).at(0));
        }
    }
    reply.unsuccessful.submissions = jobs_.submissions_of(shown);
    return reply;
}

std::vector<StepStatus> JobQueries::steps_of(JobId id, bool is_withheld) const {
    return list_steps(database_, id, is_withheld);
}

void JobQueries::add_to(Tally& tally, JobSpan span) const {
    tally.resize(static_cast<std::size_t>(JobState::timeout) + 1);
    Rows rows = database_.read(
        "SELECT state, min(id + count, ?2) - max(id, ?1) FROM jobs "
        "WHERE id < ?2 AND id >= (SELECT ifnull(max(id), 0) FROM jobs WHERE id <= ?1) "
        "AND id + count > ?1",
        span.first, span.end());
    while (rows.next()) tally.at(rows.number(0)) += rows.number(1);
}

Tally JobQueries::unfinished_tally() const {
    Tally tally(static_cast<std::size_t>(JobState::timeout) + 1);
    Rows rows = database_.read(
        "SELECT state, sum(count) FROM jobs INDEXED BY unfinished_jobs WHERE state < 4 GROUP BY "
        "state");
    while (rows.next()) tally.at(rows.number(0)) = rows.number(1);
    return tally;
}

Job JobQueries::job_with_process(std::int32_t pid, const std::string& site) const {
    const auto search = [&](Rows rows) -> std::optional<Job> {
        while (rows.next()) {
            auto job = decode<Job>(rows.bytes(0));
            if (has_process(job, pid) &&
                (site.empty() || jobs_.submission_of(job.id()).value().site == site))
                return job;
        }
        return std::nullopt;
    };
    auto job = search(
        database_.read("SELECT record FROM jobs INDEXED BY started_jobs WHERE state IN (2, 3)"));
    if (!job) {
        job = search(
            database_.read("SELECT record FROM jobs WHERE state >= 4 ORDER BY id DESC LIMIT ?",
                           ended_jobs_searched_for_pid));
    }
    if (!job) {
        throw InputError{fmt::format("No job has a process or thread {} on record.", pid),
                         "Jobs are known by their ranks, or else by their first process."};
    }
    return *job;
}

JobName JobQueries::name_with_batch_id(const std::string& batch_id, const std::string& site) const {
    // A batch system may use an id again, so its latest job is meant.
    std::map<std::string, JobName> by_site;
    for (Rows rows = database_.read("SELECT site, job FROM batch_ids WHERE batch_id = ?", batch_id);
         rows.next();) {
        const JobId id{rows.number(1)};
        const Submission job = jobs_.submission_of(id).value();
        by_site[std::string{rows.bytes(0)}] = {job.id, job.array_index(id)};
    }
    // Tercet's own sites use the grid id.
    if (const auto name = as_job_name(batch_id)) {
        const auto job = jobs_.submission_of(name->id);
        if (job && !job->is_workflow() &&
            !database_.read("SELECT 1 FROM batch_ids WHERE site = ?", job->site).next())
            by_site[job->site] = *name;
    }
    std::erase_if(by_site, [&](const auto& each) { return !site.empty() && each.first != site; });
    if (by_site.size() == 1) return by_site.begin()->second;
    if (by_site.empty()) {
        throw InputError{fmt::format("There is no job with batch id {}{}.", printable(batch_id),
                                     site.empty() ? "" : " at site " + printable(site)),
                         "List the jobs on record: tercet jobs --all"};
    }
    std::vector<std::string> meanings;
    meanings.reserve(by_site.size());
    for (const auto& [where, name] : by_site)
        meanings.push_back(fmt::format("job {} at site {}", to_string(name), where));
    throw InputError{
        fmt::format("Batch id {} is {}.", printable(batch_id), join(meanings, " and ")),
        "Say which with --site."};
}

std::vector<Job> JobQueries::latest_ended(std::size_t count) const {
    // Or a long queue would be read to its end each time.
    constexpr std::size_t most_searched = 20'000;
    std::vector<Job> jobs;
    Rows rows =
        database_.read("SELECT state, record FROM jobs ORDER BY id DESC LIMIT ?", most_searched);
    while (jobs.size() < count && rows.next()) {
        if (is_final(static_cast<JobState>(rows.number(0))))
            jobs.push_back(decode<Job>(rows.bytes(1)));
    }
    std::ranges::reverse(jobs);
    return jobs;
}

JobsReply JobQueries::members_jobs(JobId from) const {
    JobsReply reply;
    Rows rows = database_.read(
        "SELECT id, submission, record FROM members_jobs WHERE id >= ? ORDER BY id", from);
    while (rows.next()) {
        if (reply.jobs.size() == page_size) {
            reply.next = JobId{rows.number(0)};
            break;
        }
        const Job& job = reply.jobs.emplace_back(decode<Job>(rows.bytes(2)));
        if (reply.submissions.empty() || reply.submissions.back().id != job.submission)
            reply.submissions.push_back(decode<Submission>(rows.bytes(1)));
    }
    return reply;
}

}  // namespace tercet

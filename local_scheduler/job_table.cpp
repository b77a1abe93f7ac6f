#include "local_scheduler/job_table.h"

#include <algorithm>

namespace tercet {
namespace {

std::pair<std::uint32_t, Seniority> key_by_user(const Family& family, JobId job) {
    return {family.uid, {family.submit_time, job}};
}

}  // namespace

JobTable::Guest::Guest(JobTable& table, Submission submission, const RunTimes& run_times)
    : table_(table) {
    submission.id = guest_id;
    job_ = Job::of(submission);
    table.restore(std::move(submission), run_times);
}

JobTable::JobTable(const QueueOrder& order, Rulebook& rulebook, const RecallSubmission& recall,
                   TimePoint now)
    : order_(&order),
      rulebook_(&rulebook),
      ranked_as_of_(now),
      awake_until_(now),
      families_(recall),
      waiting_by_user_(recall ? std::optional{ByUser{}} : std::nullopt) {}

void JobTable::restore(Submission&& submission, const RunTimes& run_times) {
    assess(families_.put(std::move(submission), run_times));
}

void JobTable::restore(Job job) {
    const JobId id = job.id();
    index(jobs_.insert_or_assign(jobs_.end(), id, std::move(job))->second);
}

Job& JobTable::add(Submission&& submission, const RunTimes& run_times) {
    Job& job = jobs_.insert_or_assign(jobs_.end(), submission.id, Job::of(submission))->second;
    restore(std::move(submission), run_times);
    update(job);
    return job;
}

void JobTable::update(const Job& job) {
    index(job);
    if (!is_final(job.state)) {
        changed_.push_back(job.id());
        return;
    }

    const JobSpan family = family_of(job).span;
    ended_.push_back(std::move(jobs_.extract(job.id()).mapped()));
    const auto relative = jobs_.lower_bound(family.first);
    if (relative == jobs_.end() || !family.contains(relative->first)) families_.erase(family.first);
}

void JobTable::take_changes(std::vector<Job>& into, bool only_ended) {
    if (only_ended) changed_.clear();
    const auto first = static_cast<std::ptrdiff_t>(into.size());
    std::ranges::sort(changed_);
    changed_.erase(std::unique(changed_.begin(), changed_.end()), changed_.end());
    for (const JobId id : changed_) {
        if (const Job* job = find(id)) into.push_back(*job);
    }
    std::ranges::move(ended_, std::back_inserter(into));
    std::ranges::sort(into.begin() + first, into.end(), {}, &Job::id);
    changed_.clear();
    ended_.clear();
}

Job* JobTable::find(JobId id) {
    const auto found = jobs_.find(id);
    return found == jobs_.end() ? nullptr : &found->second;
}

const Job* JobTable::run_of(JobId id) const {
    const auto after = jobs_.upper_bound(id);
    if (after == jobs_.begin()) return nullptr;
    const Job& run = std::prev(after)->second;
    return run.span.contains(id) ? &run : nullptr;
}

std::vector<JobId> JobTable::isolate(JobSpan span) {
    split(span.first);
    split(span.end());
    std::vector<JobId> inside;
    for (auto job = jobs_.lower_bound(span.first); job != jobs_.lower_bound(span.end()); ++job) {
        inside.push_back(job->first);
    }
    return inside;
}

std::vector<Needs> JobTable::behind(const Job& job, std::size_t limit) const {
    std::vector<Needs> next;
    const auto add = [&](const Job& run) {
        const Family& family = family_of(run);
        const auto count =
            std::min<std::size_t>({run.span.count, limit + 1 - next.size(), family.allowance()});
        next.insert(next.end(), count, {run.geometry.widest_part(), family.limits.memory});
    };
    add(job);
    const JobQueue::Line& line = queue_.line();
    std::size_t scanned = 0;
    for (auto entry = line.upper_bound(place_of(job));
         entry != line.end() && next.size() <= limit && scanned < limit; ++entry, ++scanned)
        add(jobs_.at(entry->first.job));
    if (!next.empty()) next.erase(next.begin());
    return next;
}

const JobTable::ByUser& JobTable::waiting_by_user() {
    if (waiting_by_user_) return *waiting_by_user_;
    waiting_by_user_.emplace();
    for (const JobId id : queue_.all())
        waiting_by_user_->insert(key_by_user(family_of(jobs_.at(id)), id));
    return *waiting_by_user_;
}

std::vector<const Submission*> JobTable::waiting_of(std::uint32_t uid, std::size_t limit) {
    std::vector<const Submission*> submissions;
    for (auto job = waiting_by_user().lower_bound({uid, {TimePoint::min()}});
         job != waiting_by_user().end() && job->first == uid && limit > 0; ++job, --limit) {
        const Submission* submission = &submission_of(jobs_.at(job->second.job));
        if (submissions.empty() || submissions.back() != submission)
            submissions.push_back(submission);
    }
    return submissions;
}

void JobTable::revise(JobId submission, const RunTimes& run_times) {
    Family& family = families_.at(submission);
    if (family.run_times() == run_times) return;
    families_.set_run_times(family, run_times);
    const auto from = [&](JobId id) {
        return waiting_by_user().lower_bound(key_by_user(family, id));
    };
    const auto last = from(family.span.end());
    for (auto job = from(submission); job != last; ++job)
        enqueue(jobs_.at(job->second.job), family);
}

void JobTable::replace(Submission submission, const RunTimes& run_times) {
    const Family& family = families_.at(submission.id);
    for (const JobId id : isolate(submission.span())) leave_queue(jobs_.at(id), family);
    restore(std::move(submission), run_times);
}

void JobTable::revise_all(const std::function<RunTimes(const Submission&)>& forecast) {
    JobId last;
    for (const auto& [id, job] : jobs_) {
        if (std::exchange(last, job.submission) == job.submission) continue;
        families_.with_submission(family_of(job), [&](const Submission& submission) {
            revise(submission.id, forecast(submission));
        });
    }
}

void JobTable::wake(TimePoint now) {
    if (now < std::exchange(awake_until_, now)) {
        // The calendar has been set back. Left in line, they would drop out in the middle of a
        // pass.
        for (const auto& [id, job] : jobs_) {
            if (family_of(job).begin > now) index(job);
        }
    }
    while (!sleepers_.empty() && sleepers_.begin()->first <= now)
        index(jobs_.at(sleepers_.extract(sleepers_.begin()).value().second));
}

std::optional<TimePoint> JobTable::next_to_wake() const {
    return sleepers_.empty() ? std::nullopt : std::optional{sleepers_.begin()->first};
}

void JobTable::index(const Job& job) {
    Family& family = families_.at(job.submission);
    if (job.is_dispatched()) {
        // Most updates are of running jobs, which have left the queue already.
        if (!dispatched_.insert(job.id()).second) return;
        const Submission& submission = families_.submission_of(family);
        ++family.dispatched;
        count_transfers_ += submission.is_transfer();
        if (family.standing) rulebook_->hold(job, submission);
    } else if (family.dispatched > 0 && dispatched_.erase(job.id()) > 0) {
        --family.dispatched;
        count_transfers_ -= families_.submission_of(family).is_transfer();
        if (family.standing) rulebook_->release(job.id());
        queue_.unpark(family.span);
    }

    if (family.standing && !is_final(job.state) &&
        job.attempts.size() > (job.is_dispatched() ? 1 : 0)) {
        const Duration current = job.is_dispatched() ? job.attempts.back().core_time : 0s;
        rulebook_->ledger().owe(job.id(), families_.submission_of(family).terms.account,
                                job.core_seconds() - in_seconds(current));
    }

    if (job.state != JobState::pending || job.is_dispatched() || job.is_blocked ||
        job.recall != 0) {
        leave_queue(job, family);
    } else if (family.begin > awake_until_) {
        leave_queue(job, family);
        sleepers_.emplace(*family.begin, job.id());
    } else {
        enqueue(job, family);
        if (waiting_by_user_) waiting_by_user_->insert(key_by_user(family, job.id()));
    }
}

void JobTable::leave_queue(const Job& job, const Family& family) {
    queue_.erase(job.id());
    if (waiting_by_user_) waiting_by_user_->erase(key_by_user(family, job.id()));
    if (family.begin) sleepers_.erase({*family.begin, job.id()});
}

void JobTable::split(JobId id) {
    const auto after = jobs_.lower_bound(id);
    if (after == jobs_.begin()) return;
    Job& run = std::prev(after)->second;
    if (!run.span.contains(id)) return;
    update(jobs_[id] = run.split_at(id));
    update(run);
}

}  // namespace tercet

#include "local_scheduler/job_table.h"

#include <algorithm>

namespace tercet {
namespace {

std::pair<std::uint32_t, Seniority> key_by_user(const Submission& submission, JobId job) {
    return {submission.owner.uid, {submission.submit_time, job}};
}

}  // namespace

JobTable::Guest::Guest(JobTable& table, Submission submission, const RunTimes& run_times)
    : table_(table) {
    submission.id = guest_id;
    job_ = Job::of(submission);
    table.restore(std::move(submission), run_times);
}

std::size_t JobTable::Family::allowance() const {
    const auto& array = submission.spec.array;
    if (!array || array->throttle == 0) return std::numeric_limits<std::size_t>::max();
    return array->throttle - std::min<std::size_t>(dispatched.size(), array->throttle);
}

void JobTable::restore(Submission&& submission, const RunTimes& run_times) {
    const JobId id = submission.id;
    assess(families_.try_emplace(id, std::move(submission), run_times).first->second);
}

void JobTable::restore(Job job) {
    const JobId id = job.id();
    index(jobs_[id] = std::move(job));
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

    const JobSpan family = submission_of(job).span();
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

std::vector<JobId> JobTable::dispatched() const {
    std::vector<JobId> ids;
    for (const auto& [id, family] : families_) {
        ids.insert(ids.end(), family.dispatched.begin(), family.dispatched.end());
    }
    std::ranges::sort(ids);
    return ids;
}

std::vector<Needs> JobTable::behind(const Job& job, std::size_t limit) const {
    std::vector<Needs> next;
    const auto add = [&](const Job& run) {
        const Family& family = family_of(run);
        const auto count =
            std::min<std::size_t>({run.span.count, limit + 1 - next.size(), family.allowance()});
        next.insert(next.end(), count,
                    {run.geometry.widest_part(), family.submission.limits.memory});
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
        waiting_by_user_->insert(key_by_user(submission_of(jobs_.at(id)), id));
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
    if (family.run_times == run_times) return;
    family.run_times = run_times;
    const auto from = [&](JobId id) {
        return waiting_by_user().lower_bound(key_by_user(family.submission, id));
    };
    const auto last = from(family.submission.span().end());
    for (auto job = from(submission); job != last; ++job)
        enqueue(jobs_.at(job->second.job), family);
}

void JobTable::replace(Submission submission, const RunTimes& run_times) {
    Family& family = families_.at(submission.id);
    for (const JobId id : isolate(submission.span())) leave_queue(jobs_.at(id), family);
    family.submission = std::move(submission);
    family.run_times = run_times;
    assess(family);
}

std::vector<const Submission*> JobTable::submissions() const {
    std::vector<const Submission*> all;
    for (const auto& [id, job] : jobs_) {
        if (all.empty() || all.back()->id != job.submission) all.push_back(&submission_of(job));
    }
    return all;
}

void JobTable::wake(TimePoint now) {
    if (now < std::exchange(awake_until_, now)) {
        // The calendar has been set back. Left in line, they would drop out in the middle of a
        // pass.
        for (const auto& [id, job] : jobs_) {
            if (submission_of(job).spec.begin > now) index(job);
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
    const Submission& submission = family.submission;
    if (job.is_dispatched()) {
        // Most updates are of running jobs, which have left the queue already.
        if (!family.dispatched.insert(job.id()).second) return;
        ++count_dispatched_;
        count_transfers_ += submission.is_transfer();
        if (family.standing) rulebook_->hold(job, submission);
    } else if (family.dispatched.erase(job.id()) > 0) {
        --count_dispatched_;
        count_transfers_ -= submission.is_transfer();
        if (family.standing) rulebook_->release(job.id());
        queue_.unpark(submission.span());
    }

    if (family.standing && !is_final(job.state) &&
        job.attempts.size() > (job.is_dispatched() ? 1 : 0)) {
        const Duration current = job.is_dispatched() ? job.attempts.back().core_time : 0s;
        rulebook_->ledger().owe(job.id(), submission.terms.account,
                                job.core_seconds() - in_seconds(current));
    }

    if (job.state != JobState::pending || job.is_dispatched() || job.is_blocked ||
        job.recall != 0) {
        leave_queue(job, family);
    } else if (submission.spec.begin > awake_until_) {
        leave_queue(job, family);
        sleepers_.emplace(*submission.spec.begin, job.id());
    } else {
        enqueue(job, family);
        if (waiting_by_user_) waiting_by_user_->insert(key_by_user(submission, job.id()));
    }
}

void JobTable::leave_queue(const Job& job, const Family& family) {
    const Submission& submission = family.submission;
    queue_.erase(job.id());
    if (waiting_by_user_) waiting_by_user_->erase(key_by_user(submission, job.id()));
    if (submission.spec.begin) sleepers_.erase({*submission.spec.begin, job.id()});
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

// A site's unfinished jobs, with what is expected of each.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "common/job.h"
#include "common/queue_order.h"
#include "local_scheduler/family.h"
#include "local_scheduler/job_queue.h"
#include "local_scheduler/rules/rulebook.h"

namespace tercet {

/// What a job in the queue needs.
struct Needs {
    Geometry geometry;
    Megabytes memory;
};

/// After changing a job, call `update`: that keeps the queue true and marks the job for the store.
class JobTable {
public:
    /// Lets the table answer for a job that the site does not hold, and that joins no queue. There
    /// can be one at a time.
    class Guest {
    public:
        Guest(JobTable& table, Submission submission, const RunTimes& run_times);
        Guest(const Guest&) = delete;
        Guest& operator=(const Guest&) = delete;
        ~Guest() { table_.families_.erase(guest_id); }

        const Job& job() const { return job_; }

    private:
        JobTable& table_;
        Job job_;
    };

    /// `recall` may be null.
    JobTable(const QueueOrder& order, Rulebook& rulebook, const RecallSubmission& recall,
             TimePoint now);
    /// Goes over all jobs, after a change to the rules or to what they depend on.
    void reassess(const QueueOrder& order, Rulebook& rulebook, CoreCount site);

    /// As they were stored: first the submission, then its jobs.
    void restore(Submission&& submission, const RunTimes& run_times);
    void restore(const Sketch& sketch) { assess(families_.put(sketch)); }
    void restore(Job job);
    Job& add(Submission&& submission, const RunTimes& run_times);
    /// An ended job leaves the table, and references to it and to its submission die.
    void update(const Job& job);
    /// Appends the jobs that have changed since the last call, as they now stand, by their ids.
    void take_changes(std::vector<Job>& into, bool only_ended);

    Job* find(JobId id);
    /// The job, or the run of an array's tasks, that `id` belongs to.
    const Job* run_of(JobId id) const;
    const Family& family_of(const Job& job) const { return families_.at(job.submission); }
    /// Good until `shed`.
    const Submission& submission_of(const Job& job) const {
        return families_.submission_of(family_of(job));
    }
    /// Frees the memory of most submissions, all of which must be in the store.
    void shed() { families_.shed(); }
    /// Splits runs so that none straddles an end of `span`, and returns those inside it.
    std::vector<JobId> isolate(JobSpan span);
    std::vector<JobId> dispatched() const { return {dispatched_.begin(), dispatched_.end()}; }
    std::size_t count_dispatched() const { return dispatched_.size(); }
    /// Of those.
    std::size_t count_transfers() const { return count_transfers_; }
    const std::map<JobId, Job>& all() const { return jobs_; }
    std::size_t size() const { return jobs_.size(); }

    /// A parked job comes back with its next update, or when a task of its array ends.
    JobQueue& queue() { return queue_; }
    const JobQueue& queue() const { return queue_; }
    /// Where it stands in line, or would.
    Place place_of(const Job& job) const;
    /// Up to `limit` of those that could start after `job`, in order, an array's tasks one by one.
    std::vector<Needs> behind(const Job& job, std::size_t limit) const;

    /// Up to `limit` of a user's submissions that have jobs yet to start, the oldest first.
    std::vector<const Submission*> waiting_of(std::uint32_t uid, std::size_t limit);
    void revise(JobId submission, const RunTimes& run_times);
    /// Takes the place of the submission with its id. Each of its jobs then needs an `update`.
    void replace(Submission submission, const RunTimes& run_times);
    /// Asks `forecast` about every submission, in order.
    void revise_all(const std::function<RunTimes(const Submission&)>& forecast);

    /// Lets the jobs whose `--begin` has come into the queue.
    void wake(TimePoint now);
    std::optional<TimePoint> next_to_wake() const;

    /// A running job's is what it started with.
    const Standing& standing_of(const Job& job) const;
    /// A running job's is what it would have if it still waited.
    Suitor suitor_of(const Job& job, TimePoint now) const;
    /// By which it stands in the queue, or would if it were requeued.
    double priority_in_line(const Job& job) const;
    void count_shares(TimePoint now);
    /// Brings the order up to date with priorities that move.
    void rerank(TimePoint now);
    /// A very long queue takes many calls, each of which is to be followed by other work.
    bool is_reranking() const { return next_to_rerank_.has_value(); }
    void rerank_more();

private:
    using ByUser = std::set<std::pair<std::uint32_t, Seniority>>;

    static constexpr JobId guest_id{0};

    const ByUser& waiting_by_user();
    JobQueue::Member member_for(const Job& job, const Family& family) const;
    void assess(Family& family);
    void enqueue(const Job& job, const Family& family);
    void leave_queue(const Job& job, const Family& family);
    void index(const Job& job);
    void split(JobId id);

    const QueueOrder* order_;
    Rulebook* rulebook_;
    TimePoint ranked_as_of_;
    TimePoint awake_until_;
    std::set<std::pair<TimePoint, JobId>> sleepers_;
    Families families_;
    std::map<JobId, Job> jobs_;
    std::set<JobId> dispatched_;
    std::size_t count_transfers_ = 0;
    JobQueue queue_;
    /// A replay makes it only if its policy asks for it.
    std::optional<ByUser> waiting_by_user_;
    std::optional<JobId> next_to_rerank_;
    std::vector<JobId> changed_;
    std::vector<Job> ended_;
};

}  // namespace tercet

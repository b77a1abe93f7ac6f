// The tables that broker and site both keep: submissions, their contents, and jobs.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/job.h"
#include "common/store/database.h"

namespace tercet {

Digest digest_of(std::string_view bytes);

class JobStore {
public:
    struct Changes {
        std::vector<Job> jobs;
        std::uint64_t revision = 0;  ///< Of the last of them.
    };

    explicit JobStore(Database& database) : database_(database) {}

    /// Takes the place of an earlier edition.
    void add(const Submission& submission);
    /// Keeps a program's contents, which must be there already, for as long as the submission.
    void hold(JobId submission, const Program& program);
    /// Does nothing if it is already there.
    void add(const Content& content);
    /// Takes the place of the record that starts at the same id. The site numbers its changes by
    /// `revision`.
    void put(const Job& job, std::uint64_t revision = 0);
    /// Takes the place of just its own tasks in the record that covers them, so that no task is
    /// missing whatever the order in which the parts of a run arrive.
    /// Each record that it writes takes the next of `revisions`, unless that is null.
    void overlay(const Job& job, std::uint64_t* revisions = nullptr);

    Content content(const Digest& digest) const;
    /// The one that the job belongs to.
    std::optional<Submission> submission_of(JobId job) const;
    /// The jobs that a user means, and their submission. Throws an InputError if there are none.
    std::pair<Submission, JobSpan> resolve(const JobName& name) const;
    /// Those that the jobs, which are in order of id, belong to.
    std::vector<Submission> submissions_of(const std::vector<Job>& jobs) const;
    /// Likewise, but with a caption in place of each for which that will do.
    std::vector<Submission> submissions_of(const std::vector<Job>& jobs,
                                           std::vector<Caption>& captions) const;

    /// False for a job that has been pruned.
    bool has(JobId job) const;
    /// The records for `span`, cut to it, in order.
    std::vector<Job> jobs(JobSpan span, std::size_t limit) const;
    /// Records that start at or after `from`, in order.
    std::vector<Job> all_jobs(JobId from, std::size_t limit) const;
    std::vector<Job> unfinished_jobs(JobId from, std::size_t limit) const;
    /// Those that run or are suspended.
    std::vector<Job> started_jobs(JobId from, std::size_t limit) const;
    bool has_unfinished(JobSpan span) const;
    /// The last task of the last unfinished record that starts before `end`.
    std::optional<JobId> last_unfinished(JobId end) const;
    /// Whether any has neither ended nor ever started.
    bool has_unstarted(JobSpan span) const;
    /// The last record that has ended without completing, cut to `span`. For the broker's store.
    std::optional<Job> last_unsuccessful(JobSpan span) const;

    Changes changes_after(std::uint64_t revision, std::size_t limit) const;
    std::uint64_t last_revision() const;
    /// The first of an issuer's ids that comes after all that are on record.
    JobId next_id(std::uint32_t issuer = 0) const;

    Database& database() const { return database_; }

private:
    /// Calls `visit` with the first of `jobs` of each submission, and that submission's record.
    void for_each_submission(const std::vector<Job>& jobs,
                             const std::function<void(const Job&, std::string_view)>& visit) const;

    Database& database_;
};

/// Of a submission's record, without reading the rest. Absent if a listing needs more of it.
std::optional<Caption> caption_in(std::string_view record);

/// In any of its attempts.
bool has_started(const Job& job);

/// Each row's first column.
std::vector<Job> read_jobs(Rows rows);

}  // namespace tercet

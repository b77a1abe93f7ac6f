// A site's pending jobs, in the policy's order.
#pragma once

#include <limits>
#include <map>
#include <optional>

#include "common/job.h"
#include "local_scheduler/by_job.h"
#include "local_scheduler/rules/standing.h"

namespace tercet {

/// A position in a line. It stays meaningful when its job has left.
struct Place {
    double rank = -std::numeric_limits<double>::infinity();
    TimePoint submitted;  ///< See Seniority.
    JobId job;

    auto operator<=>(const Place&) const = default;
    Place next() const { return {rank, submitted, job + 1}; }
};

class JobQueue {
public:
    /// The least that a job needs of a node, so that a scan can pass it by without looking it up.
    struct Entry {
        CoreCount cores;
        Megabytes memory;
        Duration shortest{};                 ///< That it would ever be counted on to run.
        const Standing* standing = nullptr;  ///< Null if the site has no rules.

        bool operator==(const Entry&) const = default;
    };
    using Line = std::map<Place, Entry>;
    /// What waits, an array's tasks one by one.
    struct Volume {
        std::uint64_t jobs = 0;
        std::uint64_t cores = 0;  ///< At their minimums.

        bool operator==(const Volume&) const = default;
    };
    struct Member {
        double rank = 0;
        std::optional<double> backfill_rank;  ///< For all members, or for none.
        Entry entry;
        TimePoint submitted;
        Volume volume;

        Place place(JobId job) const { return {rank, submitted, job}; }
        Place backfill_place(JobId job) const {
            return {backfill_rank.value_or(rank), submitted, job};
        }
        bool operator==(const Member&) const = default;
    };

    /// The first place in each line that has been taken since the last look.
    struct Arrivals {
        std::optional<Place> in_line;
        std::optional<Place> in_backfill_line;
        bool has_size_zero = false;
    };

    /// Adds a job, or brings its place up to date. It is no longer parked.
    void put(JobId job, const Member& member);
    void erase(JobId job);

    /// Takes a job that is blocked by something other than load out of the lines.
    void park(JobId job);
    void unpark(JobSpan jobs);
    void unpark_all();

    const Line& line() const { return line_; }
    const Line& backfill_line() const { return backfill_line_.empty() ? line_ : backfill_line_; }
    /// They wait for no core, and so are in neither of the other lines.
    const Line& size_zero_line() const { return size_zero_line_; }
    bool has_arrivals() const { return arrivals_.in_line || arrivals_.has_size_zero; }
    bool is_parked(JobId job) const { return parked_.contains(job); }
    bool is_in_line(JobId job) const { return members_.contains(job); }
    Place place_of(JobId job) const { return members_.at(job).place(job); }
    /// Of parked jobs too.
    Volume volume() const { return volume_; }
    /// Likewise, in order, but for those of size zero.
    std::vector<Place> places() const;
    std::vector<JobId> all() const;
    const Arrivals& arrivals() const { return arrivals_; }
    Arrivals take_arrivals();

private:
    void enter(JobId job, const Member& member);
    void leave(JobId job, const Member& member);

    ByJob<Member> members_;
    std::map<JobId, Member> parked_;
    Line line_;
    Line backfill_line_;
    Line size_zero_line_;
    Arrivals arrivals_;
    Volume volume_;
};

}  // namespace tercet

// Takes the records of jobs that ended long ago out of a broker's or a site's store, a few at a
// time. Their pages are used again, so a store stops growing but does not shrink.
#pragma once

#include "common/config.h"
#include "common/store/job_store.h"

namespace tercet {

class Pruner {
public:
    /// However many jobs come, one that has ended can be asked about for this long.
    static constexpr Duration least_age = 10min;

    explicit Pruner(Database& database) : database_(database), jobs_(database) {}
    Pruner(const Pruner&) = delete;
    Pruner& operator=(const Pruner&) = delete;
    virtual ~Pruner() = default;

    /// Leaves changes after the revision `reported`, of which the broker above has yet to hear.
    /// Returns when to go on.
    Instant prune(const HistoryConfig& config, std::uint64_t reported, Moment now);

protected:
    // For the tables that only one kind of store has.

    virtual bool may_prune() const { return true; }
    virtual bool is_needed(const Submission& submission) const = 0;
    /// What is kept for each job.
    virtual void forget(JobSpan jobs) = 0;
    virtual void forget(const Submission& submission) = 0;
    /// Some of what belongs to no submission. False while there is more.
    virtual bool tidy(TimePoint before) = 0;

    Database& database_;
    JobStore jobs_;

private:
    /// A count that is under way. Nothing is pruned meanwhile.
    struct Census {
        JobId next;
        std::int64_t records;
        std::int64_t ended;
    };

    void count_more(Census& census, Instant now);
    /// False while there is more.
    bool sweep(const HistoryConfig& config, std::uint64_t reported, TimePoint now);
    std::optional<Submission> next_submission() const;
    /// Returns how many records it has read, and moves on unless some are left for later.
    std::size_t take_out(const Submission& submission, TimePoint before, std::uint64_t reported);
    void release_contents(JobId submission);

    JobId next_;
    std::optional<Census> census_;
    std::int64_t ended_records_ = 0;  ///< At the last count, less those pruned since.
    Instant next_count_ = Instant::min();
    std::optional<Instant> rested_since_;
    bool is_under_way_ = false;
};

}  // namespace tercet

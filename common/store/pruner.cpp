#include "common/store/pruner.h"

#include <algorithm>

#include "common/store/codec.h"

namespace tercet {
namespace {

constexpr std::size_t records_at_once = 200;
constexpr Duration pause_in_a_sweep = 20ms;
constexpr std::int64_t records_counted_at_once = 1000;
/// With this, ten million are counted hourly.
constexpr Duration rest_per_record_counted = 360us;
constexpr Duration longest_pause = 1min;

/// One record in place of the first of an array's, so that a huge array can go a part at a time
/// and have a record for every task meanwhile.
Job folded(const std::vector<Job>& records) {
    Job whole{.span = {records.front().id(), static_cast<std::uint32_t>(records.back().span.end() -
                                                                        records.front().id())},
              .submission = records.front().submission,
              .reason = "its record is being pruned",
              .geometry = records.front().geometry};
    for (const Job& record : records) {
        whole.state = std::max(whole.state, record.state);
        whole.end_time = std::max(whole.end_time, record.end_time);
    }
    return whole;
}

}  // namespace

Instant Pruner::prune(const HistoryConfig& config, std::uint64_t reported, Moment now) {
    const auto pause = [&] {
        return is_under_way_ ? pause_in_a_sweep : std::min(config.max_age / 4, longest_pause);
    };
    if (!rested_since_) rested_since_ = now.steady;
    if (now.steady < *rested_since_ + pause()) return *rested_since_ + pause();
    if (!is_under_way_ && now.steady >= next_count_) census_.emplace();
    if (census_) count_more(*census_, now.steady);
    is_under_way_ =
        census_ ||
        (may_prune() && (!sweep(config, reported, now.utc) || !tidy(now.utc - config.max_age)));
    if (!is_under_way_) next_ = {};
    rested_since_ = now.steady;
    return now.steady + pause();
}

void Pruner::count_more(Census& census, Instant now) {
    Rows row = database_.read(
        "SELECT count(*), sum(state >= 4), max(id) FROM "
        "(SELECT id, state FROM jobs WHERE id >= ? ORDER BY id LIMIT ?)",
        census.next, records_counted_at_once);
    row.next();
    const auto records = static_cast<std::int64_t>(row.number(0));
    census.records += records;
    census.ended += static_cast<std::int64_t>(row.number(1));
    census.next = JobId{row.number(2) + 1};
    if (records == records_counted_at_once) return;
    ended_records_ = census.ended;
    next_count_ = now + rest_per_record_counted * census.records;
    census_.reset();
}

bool Pruner::sweep(const HistoryConfig& config, std::uint64_t reported, TimePoint now) {
    const TimePoint old = now - config.max_age;
    // The next id and the next revision follow from the latest on record, so those stay.
    reported = std::min(reported, std::max<std::uint64_t>(jobs_.last_revision(), 1) - 1);
    for (std::size_t read = 0; read < records_at_once; ++read) {
        const std::optional<Submission> submission = next_submission();
        if (!submission) return true;
        const JobSpan span = submission->span();
        const auto issuer = static_cast<std::uint32_t>(span.first.value() / ids_per_issuer);
        const bool is_surplus = std::cmp_greater(ended_records_, config.max_jobs);
        const bool is_young = submission->submit_time >= old && submission->submit_time <= now;
        if (span.end() == jobs_.next_id(issuer) || (is_young && !is_surplus)) {
            next_ = JobId{(issuer + 1) * ids_per_issuer};
        } else if (jobs_.has_unfinished(span) || is_needed(*submission)) {
            next_ = span.end();
        } else {
            read +=
                take_out(*submission, is_surplus ? std::max(old, now - least_age) : old, reported);
        }
    }
    return false;
}

std::optional<Submission> Pruner::next_submission() const {
    Rows row = database_.read("SELECT record FROM submissions WHERE id >= ? ORDER BY id", next_);
    return row.next() ? std::optional{decode<Submission>(row.bytes(0))} : std::nullopt;
}

std::size_t Pruner::take_out(const Submission& submission, TimePoint before,
                             std::uint64_t reported) {
    const JobSpan all = submission.span();
    const std::vector<Job> records = jobs_.jobs(all, records_at_once);
    const JobId end = records.empty() ? all.end() : records.back().span.end();
    const auto is_old = [&](const Job& job) { return job.end_time < before; };
    // An array's last task mostly ends last, so it seldom stays half pruned.
    const bool is_due =
        std::ranges::all_of(records, is_old) &&
        std::ranges::all_of(jobs_.jobs({JobId{all.end().value() - 1}}, 1), is_old) &&
        !database_
             .read("SELECT 1 FROM jobs WHERE id >= ? AND id < ? AND +revision > ?", all.first, end,
                   reported)
             .next();
    if (!is_due || end == all.end()) next_ = all.end();
    if (!is_due) return records.size();

    database_.write("DELETE FROM jobs WHERE id >= ? AND id < ?", all.first, end);
    ended_records_ -= std::ssize(records) - (end < all.end() ? 1 : 0);
    forget(JobSpan{all.first, static_cast<std::uint32_t>(end - all.first)});
    if (end < all.end()) {
        jobs_.put(folded(records));
    } else {
        forget(submission);
        release_contents(submission.id);
        database_.write("DELETE FROM submissions WHERE id = ?", submission.id);
    }
    return records.size();
}

void Pruner::release_contents(JobId submission) {
    database_.write(
        "DELETE FROM contents WHERE id IN (SELECT content FROM holdings WHERE submission = ?1) AND "
        "NOT EXISTS (SELECT 1 FROM holdings WHERE content = contents.id AND submission != ?1)",
        submission);
    database_.write("DELETE FROM holdings WHERE submission = ?", submission);
}

}  // namespace tercet

#include "common/store/site_pruner.h"

namespace tercet {

bool SitePruner::is_needed(const Submission& submission) const {
    return database_
        .read("SELECT 1 FROM tickets WHERE job >= ? AND job < ?", submission.id,
              submission.span().end())
        .next();
}

void SitePruner::forget(JobSpan jobs) {
    database_.write("DELETE FROM events WHERE anchor >= ? AND anchor < ?", jobs.first, jobs.end());
}

void SitePruner::forget(const Submission& submission) {
    database_.write("DELETE FROM first_answers WHERE submission = ?", submission.id);
    database_.write("DELETE FROM sketches WHERE submission = ?", submission.id);
}

/// Balances are worked out from every charge there has been. So old ones are not dropped, but
/// summed for each payer and hour, in the place of the last of them.
bool SitePruner::tidy(TimePoint before) {
    constexpr int rows_at_once = 2000;
    const std::uint64_t from = charges_summed_;
    int count = 0;
    for (Rows rows =
             database_.read("SELECT rowid, time FROM charges WHERE rowid > ? ORDER BY rowid", from);
         count < rows_at_once && rows.next() && TimePoint{Duration{rows.number(1)}} < before;
         ++count)
        charges_summed_ = rows.number(0);
    const auto has_unsummed = [&] {
        return database_
            .read("SELECT 1 FROM charges WHERE rowid > ? AND rowid <= ? AND job != 0", from,
                  charges_summed_)
            .next();
    };
    if (has_unsummed()) {
        database_.write(
            "INSERT OR REPLACE INTO charges (rowid, job, time, user, account, queue, level, "
            "core_ms) "
            "SELECT max(rowid), 0, max(time), user, account, queue, level, sum(core_ms) "
            "FROM charges WHERE rowid > ? AND rowid <= ? AND job != 0 "
            "GROUP BY time / 3600000000, user, account, queue, level",
            from, charges_summed_);
        database_.write("DELETE FROM charges WHERE rowid > ? AND rowid <= ? AND job != 0", from,
                        charges_summed_);
    }
    return count < rows_at_once;
}

}  // namespace tercet

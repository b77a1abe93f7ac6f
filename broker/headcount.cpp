#include "broker/headcount.h"

#include <utility>

namespace tercet {
namespace {

/// Some twenty times what counting one takes.
constexpr Duration rest_per_record = 20us;

}  // namespace

bool Headcount::admits(std::uint32_t uid, std::int32_t limit, Instant now) {
    const auto [entry, is_new] = counts_.try_emplace(uid);
    Count& count = entry->second;
    if (is_new) {
        Rows row = database_.read("SELECT count(*) FROM owners WHERE uid = ?", uid);
        count.at_most = row.next() ? row.number(0) : 0;
    }
    if (std::cmp_greater_equal(count.at_most, limit) && now >= count.recount_at) {
        Rows row = database_.read(
            "SELECT count(*), sum(EXISTS (SELECT 1 FROM jobs INDEXED BY unfinished_jobs WHERE "
            "state < 4 AND id >= submission AND id < submission + owners.count)) "
            "FROM owners WHERE uid = ?",
            uid);
        row.next();
        count = {row.number(1), now + rest_per_record * static_cast<Duration::rep>(row.number(0))};
    }
    if (std::cmp_greater_equal(count.at_most, limit)) return false;
    ++count.at_most;
    return true;
}

}  // namespace tercet

#include "broker/courier.h"

#include <algorithm>
#include <utility>

#include "common/log.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr Duration longest_wait = 1h;
/// The calendar may jump meanwhile.
constexpr Duration longest_rest_of_courier = 1min;
constexpr std::size_t errors_logged = 300;

}  // namespace

void Courier::add(const Notice& notice) {
    database_.write("INSERT INTO notices VALUES (NULL, ?, 0, 0, ?)", notice.submission,
                    notice.json);
    has_new_ = true;
    look_at_ = {};
}

Instant Courier::poll(const std::string& path, Duration timeout, Moment now) {
    running_.remove_if([&](const Delivery& delivery) {
        const std::optional<CommandResult> result = delivery.run->poll(now.steady);
        if (result) finish(delivery, *result, now.utc);
        return result.has_value();
    });
    if (!path.empty() && now.steady >= look_at_) start_due(path, timeout, now);

    Instant next = path.empty() ? never : look_at_;
    for (const Delivery& delivery : running_) next = std::min(next, delivery.run->deadline());
    return next;
}

void Courier::start_due(const std::string& path, Duration timeout, Moment now) {
    look_at_ = never;
    // Or it might tell of something that a crash then undoes.
    if (std::exchange(has_new_, false)) database_.commit();
    Rows rows = database_.read(
        "SELECT serial, submission, tries, due, json FROM notices ORDER BY due, serial");
    while (running_.size() < max_running && rows.next()) {
        const TimePoint due{Duration{rows.number(3)}};
        // One that is due later than any wait could make it was set by a clock that has gone back.
        if (due > now.utc && due <= now.utc + longest_wait) {
            look_at_ = now.steady + std::min<Duration>(due - now.utc, longest_rest_of_courier);
            return;
        }
        // One at a time for each job, so that its end does not overtake its beginning.
        const JobId submission{rows.number(1)};
        if (std::ranges::count(running_, submission, &Delivery::submission) > 0) continue;
        const std::string json{rows.bytes(4)};
        running_.push_back({rows.number(0), submission, static_cast<std::uint32_t>(rows.number(2)),
                            start_({path, json, variables_of(json), timeout}, now.steady)});
    }
}

void Courier::finish(const Delivery& delivery, const CommandResult& result, TimePoint now) {
    look_at_ = {};
    const bool has_failed = !result.trouble.empty() || result.status != 0;
    const bool tries_again = has_failed && delivery.tries + 1 < max_tries;
    if (has_failed) {
        log::error(fmt::format("For job {}, the notify command {}. {} {}",
                               delivery.submission.value(),
                               result.trouble.empty() ? exit_reason(result.status) : result.trouble,
                               tries_again ? "It will be tried again." : "The notice is dropped.",
                               printable(trim(result.errors.substr(0, errors_logged)))));
    }
    if (!tries_again)
        return database_.write("DELETE FROM notices WHERE serial = ?", delivery.serial);
    const Duration wait =
        std::min<Duration>(1s * (1 << 2 * std::min(delivery.tries, 6U)), longest_wait);
    database_.write("UPDATE notices SET tries = tries + 1, due = ? WHERE serial = ?",
                    (now + wait).time_since_epoch().count(), delivery.serial);
}

}  // namespace tercet

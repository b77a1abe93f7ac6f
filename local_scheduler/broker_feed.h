// Decides when and what a site reports to its broker, for the life of one link. Changes go in
// batches, one at a time and a little apart, since each costs the broker a commit; a caller who is
// waiting for them has them sent at once.
#pragma once

#include <optional>
#include <vector>

#include "bus/site_messages.h"
#include "local_scheduler/site_store.h"

namespace tercet {

class BrokerFeed {
public:
    void on_orders(const SiteOrders& orders);
    void add(Ruling ruling) { rulings_.push_back(std::move(ruling)); }

    /// The report that is due, if any. While `is_settled` is false, no sync is confirmed.
    std::optional<SiteReport> poll(const SiteStore& store, const SiteOffer& offer, bool is_settled,
                                   Instant now);
    /// When a report that `poll` held back will be due.
    Instant next_poll() const { return next_poll_; }

private:
    std::optional<SiteOffer> offer_sent_;
    std::uint64_t applied_sent_ = 0;
    /// Absent until the broker has said where it stands.
    std::optional<std::uint64_t> revision_sent_;
    std::uint64_t mirrored_ = 0;
    std::uint64_t sync_ = 0;
    std::uint64_t synced_ = 0;
    std::vector<Ruling> rulings_;
    Instant quiet_until_;
    Instant next_poll_ = never;
};

}  // namespace tercet

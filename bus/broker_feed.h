// Decides when and what a site reports to its broker, for the life of one link. Changes go in
// batches, one at a time and a little apart, since each costs the broker a commit; a caller who is
// waiting for them has them sent at once.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "bus/site_messages.h"
#include "common/store/job_store.h"

namespace tercet {

class BrokerFeed {
public:
    /// How the site stands.
    struct Source {
        const JobStore& jobs;
        std::uint64_t applied = 0;   ///< The latest directive that it has carried out.
        std::uint64_t revision = 0;  ///< Of its latest change to a job.
        const SiteOffer& offer;
        bool is_settled = true;  ///< While it is not, no sync is confirmed.
        /// Asked about once a second, and only if the broker wants it.
        std::function<std::optional<SiteStatus>()> status;
        /// Unless it is 0, the offer changes only with this. A large one is slow to compare.
        std::uint64_t offer_edition = 0;
    };

    void on_orders(const SiteOrders& orders);
    void add(Ruling ruling) { rulings_.push_back(std::move(ruling)); }

    /// The report that is due, if any.
    std::optional<SiteReport> poll(const Source& site, Instant now);
    /// When a report that `poll` held back will be due.
    Instant next_poll() const { return next_poll_; }
    /// The broker has the site's changes up to this revision, at least.
    std::uint64_t mirrored() const { return mirrored_; }

private:
    bool has_new_offer(const Source& site) const;
    std::optional<SiteStatus> changed_status(const Source& site, Instant now);

    std::optional<SiteOffer> offer_sent_;
    std::uint64_t offer_edition_ = 0;  ///< In place of that, if the site has editions.
    Instant next_offer_;
    std::uint64_t applied_sent_ = 0;
    /// Absent until the broker has said where it stands.
    std::optional<std::uint64_t> revision_sent_;
    std::uint64_t mirrored_ = 0;
    std::uint64_t sync_ = 0;
    std::uint64_t synced_ = 0;
    std::vector<Ruling> rulings_;
    bool wants_status_ = false;
    std::optional<SiteStatus> status_sent_;
    Instant next_status_;
    Instant quiet_until_;
    Instant next_poll_ = never;
};

}  // namespace tercet

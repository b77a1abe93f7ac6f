#include "bus/broker_feed.h"

#include <set>
#include <utility>

namespace tercet {
namespace {

constexpr std::size_t max_jobs_per_report = 2000;
constexpr Duration report_spacing = 10ms;
constexpr Duration status_spacing = 1s;
/// While thousands of nodes join, each would otherwise have all the others sent again.
constexpr Duration offer_spacing_per_node = 50us;

std::vector<Submission> revised_submissions_of(const std::vector<Job>& jobs,
                                               const JobStore& store) {
    std::set<JobId> seen;
    std::vector<Submission> revised;
    for (const Job& job : jobs) {
        if (job.edition > 0 && seen.insert(job.submission).second)
            revised.push_back(store.submission_of(job.submission).value());
    }
    return revised;
}

}  // namespace

void BrokerFeed::on_orders(const SiteOrders& orders) {
    mirrored_ = orders.mirrored;
    sync_ = orders.sync;
    wants_status_ = orders.wants_status;
    if (!revision_sent_) revision_sent_ = mirrored_;
}

std::optional<SiteStatus> BrokerFeed::changed_status(const Source& site, Instant now) {
    if (!wants_status_ || !site.status || now < next_status_) return std::nullopt;
    next_status_ = now + status_spacing;
    std::optional<SiteStatus> status = site.status();
    if (!status || status == status_sent_) return std::nullopt;
    return status_sent_ = std::move(status);
}

bool BrokerFeed::has_new_offer(const Source& site) const {
    if (site.offer_edition != 0) return site.offer_edition != offer_edition_;
    return offer_sent_ != site.offer;
}

std::optional<SiteReport> BrokerFeed::poll(const Source& site, Instant now) {
    next_poll_ = never;
    std::optional<SiteStatus> status = changed_status(site, now);
    const bool may_send_jobs = revision_sent_ == mirrored_;
    const bool has_news = site.applied > applied_sent_ || !rulings_.empty() ||
                          (may_send_jobs && site.revision > mirrored_);
    const bool is_awaited = may_send_jobs && site.is_settled && sync_ > synced_;
    const bool owes_offer = has_new_offer(site);
    const bool sends_offer = owes_offer && (is_awaited || now >= next_offer_);
    if (owes_offer && !sends_offer) next_poll_ = next_offer_;
    if (!is_awaited && !sends_offer && !status && (!has_news || now < quiet_until_)) {
        if (has_news) next_poll_ = std::min(next_poll_, quiet_until_);
        return std::nullopt;
    }

    SiteReport report{.applied = site.applied,
                      .rulings = std::exchange(rulings_, {}),
                      .status = std::move(status)};
    if (sends_offer) {
        report.offer = site.offer;
        if (site.offer_edition == 0) offer_sent_ = site.offer;
        offer_edition_ = site.offer_edition;
        next_offer_ = now + offer_spacing_per_node * std::ssize(site.offer.shapes);
    }
    if (may_send_jobs) {
        auto [jobs, revision] = site.jobs.changes_after(mirrored_, max_jobs_per_report);
        report.revised = revised_submissions_of(jobs, site.jobs);
        report.jobs = std::move(jobs);
        revision_sent_ = report.revision = revision;
        if (site.is_settled && revision >= site.revision) synced_ = sync_;
    }
    report.synced = synced_;
    applied_sent_ = report.applied;
    quiet_until_ = now + report_spacing;
    return report;
}

}  // namespace tercet

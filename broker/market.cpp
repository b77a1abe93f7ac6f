#include "broker/market.h"

#include <algorithm>
#include <memory>

#include "bus/bounds.h"
#include "common/text.h"

namespace tercet {
namespace {

/// So that a site that hangs does not hold up every submission until its link times out.
constexpr Duration patience_when_late = 20ms;

template <typename Visit>
void for_each_open_bid(std::vector<Lot>& lots, Visit visit) {
    for (Lot& lot : lots) {
        for (std::size_t index = 0; index < lot.bids.size(); ++index) {
            if (lot.bids[index].quote.refusal.empty()) visit(lot.bids[index], lot.forms[index]);
        }
    }
}

}  // namespace

void Lot::add(Submission form) {
    bids.push_back({form.site});
    forms.push_back(std::move(form));
}

void Lot::add_refusal(const std::string& site, const InputError& refusal) {
    bids.push_back({.site = site, .quote = {refusal.what(), refusal.option()}});
    forms.emplace_back();
}

Submission& Lot::form_for(const std::string& site) {
    return forms.at(std::ranges::find(bids, site, &SiteBid::site) - bids.begin());
}

InputError Lot::refusal() const {
    if (bids.empty())
        return InputError{"The broker has no site.", "Let one join: tercet enrol --role site"};
    const Quote& first = bids.front().quote;
    if (std::ranges::all_of(bids, [&](auto& bid) { return bid.quote.refusal == first.refusal; }))
        return InputError{first.refusal}.about(first.option);
    std::vector<std::string> reasons;
    for (const SiteBid& bid : bids) {
        std::string reason = bid.quote.refusal;
        std::ranges::replace(reason, '\n', ' ');
        reasons.push_back(fmt::format("  {}: {}", bid.site, printable(reason)));
    }
    return InputError{"No site can take the job.", join(reasons, "\n")};
}

void Market::canvass(std::vector<Lot> lots, const std::vector<std::string>& polled, Moment now,
                     Then then) {
    std::map<std::string, QuoteCall> calls;
    for (const std::string& site : polled) calls[site];
    for_each_open_bid(lots, [&](const SiteBid& bid, const Submission& form) {
        calls[bid.site].jobs.push_back(form);
        calls[bid.site].jobs.back().spec.program.secret.clear();
    });
    if (calls.empty()) return then(lots, now);

    const auto round =
        std::make_shared<Round>(Round{std::move(lots), calls.size(), std::move(then)});
    for (auto& [name, call] : calls) {
        const Duration wait = inquiries_.is_late(name) ? patience_when_late : patience;
        inquiries_.ask(name, std::move(call), {}, now.steady + wait,
                       [this, round, site = name](std::optional<Body> reply, Moment later) {
                           take(site, std::move(reply), round->lots);
                           if (--round->awaited == 0) round->then(round->lots, later);
                       });
    }
}

void Market::take(const std::string& site, std::optional<Body> reply, std::vector<Lot>& lots) {
    auto* answer = reply ? std::get_if<QuoteReply>(&*reply) : nullptr;
    if (!answer) return set_status(site, {});
    bound(*answer);
    set_status(site, answer->status);
    auto quote = answer->quotes.begin();
    for_each_open_bid(lots, [&](SiteBid& bid, const Submission& /*form*/) {
        if (bid.site != site || quote == answer->quotes.end()) return;
        bid = {site, answer->status, std::move(*quote++)};
    });
}

void Market::set_status(const std::string& site, std::optional<SiteStatus> status) {
    statuses_.erase(site);
    if (status) statuses_.emplace(site, std::move(*status));
}

std::optional<SiteStatus> Market::status_of(const std::string& site) const {
    const auto found = statuses_.find(site);
    return found == statuses_.end() ? std::nullopt : std::optional{found->second};
}

}  // namespace tercet

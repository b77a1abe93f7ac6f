#include "local_scheduler/rules/fair_share.h"

#include <cmath>

namespace tercet {
namespace {

/// Its target is 0, or leaving out -A would be a way round any other.
constexpr std::string_view no_account = "(none)";

double minutes_for(const ShareRule& rule, double shortfall) {
    if (!rule.band) return rule.weight * shortfall * 100;
    return std::abs(shortfall) > *rule.band ? rule.weight * std::copysign(1.0, shortfall) : 0;
}

}  // namespace

FairShare::FairShare(const Rules& rules) : rules_(rules) {
    for (std::size_t kind = 0; kind < shares_.size(); ++kind) {
        for (const auto& [name, target] : rules.shares[kind].targets) shares_[kind][name];
    }
}

ByCredential<Share*> FairShare::shares_of(const Credentials& job) {
    ByCredential<Share*> shares{};
    for (std::size_t kind = 0; kind < job.size(); ++kind) {
        const bool is_account = kind == static_cast<std::size_t>(Credential::account);
        if (!rules_.shares[kind].is_used() || (job[kind].empty() && !is_account)) continue;
        shares[kind] = &shares_[kind][std::string{job[kind].empty() ? no_account : job[kind]}];
    }
    return shares;
}

void FairShare::decay(Share& share, TimePoint time) const {
    if (time <= share.as_of) return;
    share.charged *= std::exp2(in_seconds(share.as_of - time) / in_seconds(rules_.half_life));
    share.as_of = time;
}

void FairShare::charge(const Charge& charge) {
    // All shares must have decayed as far as the site's has, even if the calendar is set back.
    const TimePoint time = std::max(charge.time, site_.as_of);
    const auto add_to = [&](Share& share) {
        decay(share, time);
        share.charged += charge.core_seconds;
    };
    const auto& [user, account, queue, level] = charge.payer;
    add_to(site_);
    for (Share* share : shares_of({user, account, queue, level})) {
        if (share) add_to(*share);
    }
}

void FairShare::begin_count() {
    site_.running = 0;
    for (Shares& shares : shares_) {
        for (auto& [name, share] : shares) share = {share.charged, share.as_of};
    }
}

void FairShare::count_running(const ByCredential<Share*>& shares, double core_seconds) {
    site_.running += core_seconds;
    for (Share* share : shares) {
        if (!share) continue;
        share->running += core_seconds;
        share->has_jobs = true;
    }
}

void FairShare::settle(TimePoint now) {
    decay(site_, now);
    for (std::size_t kind = 0; kind < shares_.size(); ++kind)
        settle(rules_.shares[kind], shares_[kind], site_.as_of);
}

void FairShare::settle(const ShareRule& rule, Shares& shares, TimePoint now) const {
    double unclaimed = 1;
    int claimants = 0;
    for (const auto& [name, target] : rule.targets) unclaimed -= target;
    for (const auto& [name, share] : shares)
        claimants += share.has_jobs && !rule.targets.contains(name) && name != no_account ? 1 : 0;

    const double all = site_.charged + site_.running;
    for (auto& [name, share] : shares) {
        decay(share, now);
        share.usage = all > 0 ? (share.charged + share.running) / all : 0;
        const auto own = rule.targets.find(name);
        share.target = own != rule.targets.end() ? own->second : rule.default_target;
        if (name == no_account) share.target = 0;
        if (!share.target && rule.is_equal && share.has_jobs)
            share.target = std::max(unclaimed, 0.0) / claimants;
        share.minutes = share.target ? minutes_for(rule, *share.target - share.usage) : 0;
    }
}

TimePoint FairShare::horizon(TimePoint now) const {
    constexpr int half_lives = 20;
    return now - half_lives * rules_.half_life;
}

std::vector<ShareStatus> FairShare::statuses() const {
    std::vector<ShareStatus> all;
    for (std::size_t kind = 0; kind < shares_.size(); ++kind) {
        for (const auto& [name, share] : shares_[kind])
            all.push_back({credential_names[kind], name, share.usage, share.target, share.minutes});
    }
    return all;
}

}  // namespace tercet

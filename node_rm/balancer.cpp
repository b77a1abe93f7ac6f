#include "node_rm/balancer.h"

#include <algorithm>
#include <utility>

#include "runtime_hooks/page.h"

namespace tercet {
namespace {

/// A change is made only if it should bring an iteration down to this share of its time. The margin
/// keeps noise from moving cores to and fro.
constexpr double worthwhile = 0.93;
/// Fewer laps are enough to see that a change has brought it down this far.
constexpr double plainly_better = 0.85;
constexpr std::uint32_t laps_to_condemn = 2 * page::laps_to_judge;
constexpr Duration first_rest = 500ms;
constexpr int rest_growth = 4;
constexpr Duration longest_rest = 1h;
constexpr double least_rest_in_iterations = 10;

/// How long the slowest rank would compute if it had the use of each core as its owner finishes.
double time_with_lending(const std::vector<RankLoad>& ranks, const Shares& shares) {
    std::vector<std::size_t> order(ranks.size());
    for (std::size_t rank = 0; rank < order.size(); ++rank) order[rank] = rank;
    std::ranges::sort(order, {},
                      [&](std::size_t rank) { return ranks[rank].time_on(shares[rank]); });

    const RankLoad& slowest = ranks[order.back()];
    CoreCount cores = shares[order.back()];
    double time = 0;
    double left = 1;
    for (const std::size_t rank : std::span{order}.first(order.size() - 1)) {
        const double done_at = ranks[rank].time_on(shares[rank]);
        const double progress = (done_at - time) / slowest.time_on(cores);
        if (progress >= left) break;
        left -= progress;
        time = done_at;
        cores += shares[rank];
    }
    return time + left * slowest.time_on(cores);
}

Shares unless_equal(Shares shares, CoreCount cores) {
    return shares == equal_shares(cores, shares.size()) ? Shares{} : std::move(shares);
}

}  // namespace

std::optional<Division> Balancer::on_sample(const Sample& sample, const Division& current,
                                            Instant now) {
    loads_ = sample.ranks;
    if (passed_ && passed_->pattern != sample.pattern) passed_.reset();
    // Another loop's times cannot judge the change, so it has to be proposed afresh.
    if (trial_ && trial_->pattern != sample.pattern)
        return std::exchange(trial_, std::nullopt)->before;
    if (loads_.size() < 2 || CoreCount::of(loads_.size()) > sample.cores) return std::nullopt;

    if (trial_) {
        if (auto undoing = judge(sample, current, now); undoing || trial_) return undoing;
    } else if (passed_ && sample.laps >= laps_to_condemn &&
               worthwhile * sample.time > passed_->time_before) {
        return undo(*std::exchange(passed_, std::nullopt), sample, current, now);
    }
    std::optional<Division> change = propose(sample, current, now);
    if (change) trial_ = {current, sample.time, sample.pattern};
    return change;
}

/// Ends the trial if it can. Returns the division to go back to if the change has failed.
std::optional<Division> Balancer::judge(const Sample& sample, const Division& current,
                                        Instant now) {
    const double ratio = sample.time / trial_->time_before;
    if (ratio > plainly_better && sample.laps < laps_to_condemn) return std::nullopt;

    Trial trial = *std::exchange(trial_, std::nullopt);
    if (ratio > 1) return undo(std::move(trial), sample, current, now);

    // If it was undone before, that was for iterations that had grown by themselves.
    if (ratio <= plainly_better) rest_of(trial, current) = {};
    passed_ = std::move(trial);
    return std::nullopt;
}

Balancer::Rest& Balancer::rest_of(const Trial& trial, const Division& current) {
    return trial.before.lending == current.lending ? balancing_rest_ : lending_rest_;
}

Division Balancer::undo(Trial trial, const Sample& sample, const Division& current, Instant now) {
    Rest& rest = rest_of(trial, current);
    const std::chrono::duration<double> iterations{
        std::min(least_rest_in_iterations * sample.time, in_seconds(longest_rest))};
    rest.length =
        std::clamp(std::max(rest.length * rest_growth, std::chrono::round<Duration>(iterations)),
                   first_rest, longest_rest);
    rest.until = now + rest.length;
    return std::move(trial.before);
}

std::optional<Division> Balancer::propose(const Sample& sample, const Division& current,
                                          Instant now) const {
    const Shares shares = shares_under(current, sample.cores, loads_.size());
    const double time = slowest_time(loads_, shares) + sample.overhead;
    const auto pays = [&](double computing) {
        return computing + sample.overhead < worthwhile * time;
    };

    if (balancing_ == Balancing::dynamic && now >= balancing_rest_.until) {
        Shares best = balance(loads_, sample.cores);
        if (pays(slowest_time(loads_, best))) {
            return Division{unless_equal(std::move(best), sample.cores), current.lending};
        }
    }
    if (!may_lend_ || now < lending_rest_.until) return std::nullopt;
    if (current.lending) {
        if (sample.region >= shortest_region_to_lend / 2) return std::nullopt;
        return Division{current.shares, false};
    }
    if (sample.region < shortest_region_to_lend || !pays(time_with_lending(loads_, shares)))
        return std::nullopt;
    return Division{current.shares, true};
}

Division Balancer::on_resize(const Division& current, CoreCount cores) {
    // Times on other cores cannot judge a change, so it has to be proposed afresh.
    passed_.reset();
    const Division proven = trial_ ? std::exchange(trial_, std::nullopt)->before : current;
    const std::size_t ranks = proven.shares.size();
    if (ranks == 0 || ranks != loads_.size() || CoreCount::of(ranks) > cores)
        return {{}, proven.lending};

    // To go by the loads themselves could bring back shares that have been undone.
    std::vector<RankLoad> proportions;
    proportions.reserve(ranks);
    for (std::size_t rank = 0; rank < ranks; ++rank)
        proportions.push_back({0, 1.0 * proven.shares[rank].value(), loads_[rank].most});
    return {unless_equal(balance(proportions, cores), cores), proven.lending};
}

}  // namespace tercet

#include "tests/simulation/settings.h"

#include "common/rules/rules.h"

namespace tercet::simulation {
namespace {

constexpr std::size_t position_of(Credential kind) {
    return static_cast<std::size_t>(kind);
}

Limit random_limit(Dice& dice) {
    Limit limit;
    limit.per[position_of(Credential::queue)] = true;
    if (dice.percent(70)) limit.max_running = dice.between(1, 3);
    if (dice.percent(30)) limit.max_eligible = dice.between(1, 3);
    if (dice.percent(30)) limit.max_cores = Portion{static_cast<double>(dice.between(4, 9))};
    return limit;
}

ReservationRule random_reservation(Dice& dice, TimePoint now) {
    ReservationRule rule{.name = reservation_name};
    rule.timetable.bounds.from = now + dice.up_to(6s);
    rule.timetable.bounds.until = rule.timetable.bounds.from + 1s + dice.up_to(6s);
    if (dice.percent(70)) rule.nodes = {"local-2", "local2-1", "picky-2", "plain-2"};
    if (dice.percent(70)) rule.access[position_of(Credential::queue)] = {queues[2]};
    return rule;
}

Rules random_rules(Dice& dice, TimePoint now) {
    Rules rules;
    if (dice.percent(70)) {
        rules.queues = {{.name = queues[0], .preemptible = Preemption::suspend},
                        {.name = queues[1], .preemptible = Preemption::requeue},
                        {.name = queues[2], .priority = 1e6, .preempts = true}};
    }
    if (dice.percent(60)) rules.limits = {random_limit(dice)};
    if (dice.percent(50)) {
        const double core_hours = dice.between(1, 10) / in_seconds(1h);
        rules.accounts = {{accounts[0], {}, {{core_hours}}}, {accounts[1], {}, {{1e9}}}};
    }
    if (dice.percent(30))
        rules.shares[position_of(Credential::account)] = {1, {}, {{accounts[0], 0.3}}, 0.7};
    if (dice.percent(40)) rules.reservations = {random_reservation(dice, now)};
    return rules;
}

}  // namespace

SiteConfig random_settings(Dice& dice, TimePoint now) {
    constexpr std::array policies{"fifo", "easy",        "conservative", "easy++",
                                  "cpum", "coordinated", "coordinated",  "predictive"};
    return {.policy = Policy::preset(dice.one_of(policies)),
            .kill_grace = 10ms,
            .node_choice = static_cast<NodeChoice>(dice.between(0, 2)),
            .lease = 4s,
            .lost_after = dice.percent(50) ? 3s : 1h,
            .rules = SharedRules{dice.percent(65) ? random_rules(dice, now) : Rules{}},
            .poll_interval = 3s,
            .notify = "/notify",
            .staging = {.max_transfers = dice.between(0, 2),
                        .queue = queues[0],
                        .retries = 1,
                        .retry_delay = 200ms}};
}

bool relax(SiteConfig& site) {
    Rules rules = *site.rules;
    rules.reservations.clear();
    for (Limit& limit : rules.limits) limit.max_cores.reset();
    if (rules == *site.rules) return false;
    site.rules = SharedRules{std::move(rules)};
    return true;
}

}  // namespace tercet::simulation

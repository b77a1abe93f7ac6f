#include "node_rm/processor_manager.h"

#include <algorithm>

#include "common/text.h"

namespace tercet {
namespace {

constexpr Duration shortest_rest = 1s;
constexpr Duration longest_rest = 1min;

/// `sizes` are those that the tenants are about to get.
std::string reason_for_resize(std::size_t which, const std::vector<Tenant*>& tenants,
                              const std::vector<CoreCount>& sizes, Sharing rule) {
    const bool shrinks = sizes[which] < tenants[which]->grant().cores();
    const CoreCount most = tenants[which]->demand().most;
    if (shrinks && sizes[which] == most) return "it was limited to " + to_string(most);
    for (std::size_t other = 0; other < tenants.size(); ++other) {
        const Grant& grant = tenants[other]->grant();
        const std::uint64_t job = grant.attempt.job.value();
        if (shrinks && grant.cores() == 0_cores && sizes[other] > 0_cores)
            return fmt::format("to make room for job {}", job);
    }
    for (std::size_t other = 0; other < tenants.size(); ++other) {
        const Grant& grant = tenants[other]->grant();
        const std::uint64_t job = grant.attempt.job.value();
        const bool gives = sizes[other] < std::min(grant.cores(), tenants[other]->demand().most);
        if (shrinks ? sizes[other] <= grant.cores() : !gives) continue;
        if (rule == Sharing::equal) return fmt::format("to share equally with job {}", job);
        const std::size_t giver = shrinks ? which : other;
        const bool taker_is_older = shrinks == (other < which);
        if (rule == Sharing::fifo ||
            (taker_is_older && yields_only_to_age(tenants[giver]->bid(), sizes[giver])))
            return fmt::format("job {} came {}", job, shrinks ? "first" : "later");
        return fmt::format("job {} gains {} from the cores", job, shrinks ? "more" : "less");
    }
    return shrinks ? "its cores were wanted for other jobs" : "cores were free";
}

}  // namespace

ProcessorManager::ProcessorManager(NodeIdentity identity, Topology topology, NodePolicy policy,
                                   std::vector<Inheritance> inherited, Moment now)
    : identity_(std::move(identity)),
      topology_(std::move(topology)),
      policy_(policy),
      next_rebalance_(now.steady + regrowth_delay) {
    for (auto& [grant, observation] : inherited) {
        arrivals_ = std::max(arrivals_, grant.arrival);
        tenants_.try_emplace(grant.attempt, topology_, policy_, grant, std::move(observation),
                             ScalingCurve{}, now);
    }
}

void ProcessorManager::on_link_up() {
    owes_inventory_ = true;
    orders_seen_ = 0;
    anteroom_.take_all();
    declined_.clear();
}

bool ProcessorManager::would_shrink(const NodeOrders& orders) const {
    CoreCount needed;
    for (const Launch& launch : orders.launches) {
        if (launch.may_wait) continue;
        needed += policy_.sharing == Sharing::fifo ? launch.demand.least : launch.demand.most;
    }
    return !orders.resizes.empty() || needed > load().free;
}

void ProcessorManager::on_orders(NodeOrders orders, Moment now, NodeOutbox& out) {
    orders_seen_ += orders.resizes.size() + orders.launches.size();
    if (orders.rules) house_rules_ = orders.rules;
    if (orders.rules && policy_.shares_as_told) policy_.sharing = orders.rules->sharing;
    for (const AttemptId attempt : orders.forgets) {
        if (live_tenant(attempt) || tenants_.erase(attempt) == 0) continue;
        changed_.erase(attempt);
        vacancies_.erase(attempt);
        out.forgets.push_back(attempt);
    }

    for (const Resize& order : orders.resizes) {
        owes_report_ = true;
        Tenant* tenant = live_tenant(order.attempt);
        if (tenant && tenant->on_order(order, now)) regrant(*tenant, out);
    }
    const std::size_t first_start = out.starts.size();
    for (Launch& launch : orders.launches) {
        if (launch.may_wait) {
            anteroom_.add(std::move(launch), now.steady);
        } else if (admit(launch, load(), now)) {
            out.starts.push_back({std::move(launch)});
        }
    }
    for (const AttemptId attempt : orders.cancels) {
        if (anteroom_.remove(attempt)) declined_.push_back(attempt);
    }
    next_rebalance_ = rebalance(now, out);

    for (const Resize& order : orders.resizes) {
        // Its new terms go on record even if its cores stay the same.
        const Tenant* tenant = live_tenant(order.attempt);
        if (tenant && std::ranges::count(out.regrants, order.attempt, &Grant::attempt) == 0) {
            regrant(*tenant, out);
        }
    }
    start_clocks(first_start, now, out);
    relay(orders, out);
}

void ProcessorManager::start_clocks(std::size_t first, Moment now, NodeOutbox& out) {
    for (auto& [launch, grant] : std::span{out.starts}.subspan(first)) {
        Tenant& tenant = tenants_.at(launch.attempt);
        tenant.start_clock(launch, now);
        grant = tenant.grant();
    }
}

bool ProcessorManager::admit_waiting(Moment now, NodeOutbox& out) {
    const std::size_t before = out.starts.size();
    if (now.steady >= anteroom_.next_expiry()) decline_waiting();
    while (!anteroom_.empty()) {
        const NodeLoad room = load_of_tenants();
        std::optional<Launch> launch = anteroom_.take_if_fits(room);
        if (!launch) break;
        if (admit(*launch, room, now)) out.starts.push_back({std::move(*launch)});
    }
    return out.starts.size() > before;
}

void ProcessorManager::decline_waiting() {
    std::ranges::copy(anteroom_.take_all(), std::back_inserter(declined_));
}

void ProcessorManager::on_exhausted(AttemptId attempt, Moment now) {
    tenants_.erase(attempt);
    changed_.erase(attempt);
    declined_.push_back(attempt);
    next_rebalance_ = now.steady;
    rest(now);
}

void ProcessorManager::rest(Moment now) {
    decline_waiting();
    if (resting_until_) return;
    last_rest_ = std::clamp(2 * last_rest_, shortest_rest, longest_rest);
    resting_until_ = now.steady + last_rest_;
}

/// The orders that change nothing here, and are for the attempts' shepherds.
void ProcessorManager::relay(NodeOrders& orders, NodeOutbox& out) {
    for (Clearance& clearance : orders.clearances) {
        if (live_tenant(clearance.attempt)) out.clearances.push_back(std::move(clearance));
    }
    for (const AttemptId attempt : orders.cancels) {
        if (live_tenant(attempt)) out.cancels.push_back(attempt);
    }
    for (const AttemptId attempt : orders.warnings) {
        const Tenant* tenant = live_tenant(attempt);
        if (tenant && !tenant->grant().is_suspended()) out.warnings.push_back(attempt);
    }
    for (const SignalOrder& order : orders.signals) {
        if (live_tenant(order.attempt)) out.signals.push_back(order);
    }
}

void ProcessorManager::on_policy(NodePolicy policy, Moment now) {
    if (house_rules_ && policy.shares_as_told) policy.sharing = house_rules_->sharing;
    if (policy.sharing != policy_.sharing) next_rebalance_ = now.steady;
    policy_ = policy;
}

Tenant* ProcessorManager::live_tenant(AttemptId attempt) {
    const auto found = tenants_.find(attempt);
    return found != tenants_.end() && found->second.is_live() ? &found->second : nullptr;
}

std::vector<Tenant*> ProcessorManager::live_tenants() {
    std::vector<Tenant*> live;
    for (auto& [attempt, tenant] : tenants_) {
        if (tenant.is_live()) live.push_back(&tenant);
    }
    std::ranges::sort(live, {}, [](const Tenant* tenant) { return tenant->grant().arrival; });
    return live;
}

/// Makes it a tenant, as yet with no cores.
bool ProcessorManager::admit(const Launch& launch, const NodeLoad& room, Moment now) {
    if (tenants_.contains(launch.attempt)) return false;
    const Megabytes memory = launch.submission.limits.memory;
    if (launch.demand.least > room.available() || memory > room.free_memory) {
        declined_.push_back(launch.attempt);
        return false;
    }
    const Grant grant{
        .attempt = launch.attempt,
        .arrival = ++arrivals_,
        .tasks = static_cast<std::uint32_t>(launch.geometry.tasks),
        .malleable = launch.submission.spec.is_resizable() && !launch.geometry.is_size_zero(),
        .demand = launch.demand,
        .memory = memory,
        .lease = launch.lease.value_or(0s),
        .threads_per_core =
            static_cast<std::uint32_t>(launch.submission.spec.constraints.threads_per_core)};
    tenants_.try_emplace(launch.attempt, topology_, policy_, grant,
                         Observation{launch.attempt, now.utc}, launch.expected, now);
    return true;
}

void ProcessorManager::on_observation(Observation observation, Moment now) {
    const AttemptId attempt = observation.attempt;
    Tenant* tenant = live_tenant(attempt);
    if (!tenant) return;
    const auto [for_site, for_sharing] = tenant->observe(std::move(observation), now);
    if (for_site) changed_.insert(attempt);
    if (for_sharing) next_rebalance_ = std::min(next_rebalance_, now.steady + regrowth_delay);
    const std::optional<Outcome>& outcome = tenant->seen().outcome;
    if (!outcome) return;
    vacancies_[attempt] = {tenant->grant().cores(), now.steady + regrowth_delay};
    if (outcome->state == JobState::completed) {
        last_rest_ = {};
    } else if (outcome->mishap == Mishap::prolog && outcome->node_fault.empty()) {
        rest(now);
    }
    // The fault may be the node's, and the site is to judge that before more jobs meet it.
    if (outcome->state != JobState::completed || !outcome->node_fault.empty()) decline_waiting();
}

void ProcessorManager::on_checkup(Checkup checkup) {
    if (!checkup.was_ordered && checkup.trouble.empty()) return;
    decline_waiting();
    if (checkup_ && checkup.trouble.empty()) checkup.trouble = checkup_->trouble;
    checkup.was_ordered |= checkup_ && checkup_->was_ordered;
    checkup_ = std::move(checkup);
    owes_report_ = true;
}

Instant ProcessorManager::settle(Moment now, NodeOutbox& out) {
    if (resting_until_ && now.steady >= *resting_until_) {
        resting_until_.reset();
        owes_report_ = true;
    }
    const std::size_t first_start = out.starts.size();
    if (admit_waiting(now, out) || now.steady >= next_rebalance_)
        next_rebalance_ = rebalance(now, out);
    start_clocks(first_start, now, out);
    for (auto& [attempt, tenant] : tenants_) {
        if (tenant.redivide(now)) regrant(tenant, out);
    }
    return std::min({next_rebalance_, anteroom_.next_expiry(), resting_until_.value_or(never)});
}

Instant ProcessorManager::rebalance(Moment now, NodeOutbox& out) {
    const std::vector<Tenant*> live = live_tenants();
    wake_those_that_fit(live);

    std::vector<Bid> bids;
    bids.reserve(live.size());
    std::vector<bool> is_owned(topology_.cores.size());
    CoreCount in_use;
    for (const Tenant* tenant : live) {
        const Bid& bid = bids.emplace_back(tenant->bid());
        in_use += std::max(bid.held, bid.demand.least);
        if (tenant->grant().is_suspended()) continue;
        for (const CoreIndex core : tenant->grant().pool) is_owned.at(core) = true;
    }
    Cores free = topology_.all();
    std::erase_if(free, [&](CoreIndex core) { return is_owned[core]; });

    CoreCount withheld;
    Instant next = never;
    for (const auto& [attempt, vacancy] : vacancies_) {
        if (vacancy.until <= now.steady) continue;
        withheld += vacancy.cores;
        next = std::min(next, vacancy.until);
    }
    const CoreCount all = topology_.size();
    const auto sizes = share(policy_.sharing, bids, std::clamp(in_use, all - withheld, all));

    for (std::size_t i = 0; i < live.size(); ++i) {
        const CoreCount had = live[i]->grant().cores();
        if (had > 0_cores && sizes[i] != had)
            live[i]->explain_resize(reason_for_resize(i, live, sizes, policy_.sharing));
    }
    const auto resize_if = [&](auto is_its_turn) {
        for (std::size_t i = 0; i < live.size(); ++i) {
            const Grant& grant = live[i]->grant();
            if (sizes[i] == grant.cores() || !is_its_turn(grant, sizes[i])) continue;
            const bool is_new = grant.pool.empty();
            live[i]->resize(sizes[i], free, now);
            if (!is_new) regrant(*live[i], out);
        }
    };
    resize_if([](const Grant& grant, CoreCount size) { return size < grant.cores(); });
    // Ahead of the others, to get the cores back that they had.
    resize_if([](const Grant& grant, CoreCount) { return grant.is_suspended(); });
    resize_if([](const Grant&, CoreCount) { return true; });
    return next;
}

void ProcessorManager::wake_those_that_fit(const std::vector<Tenant*>& live) {
    CoreCount room = topology_.size();
    for (const Tenant* tenant : live) room -= tenant->demand().least;
    for (Tenant* tenant : live) {
        const CoreCount claim = tenant->claim();
        if (claim > room) return;
        if (claim > 0_cores) tenant->wake();
        room -= claim;
    }
}

void ProcessorManager::regrant(const Tenant& tenant, NodeOutbox& out) {
    changed_.insert(tenant.grant().attempt);
    out.regrants.push_back(tenant.grant());
}

NodeLoad ProcessorManager::load() const {
    NodeLoad load = load_of_tenants();
    anteroom_.set_aside_from(load);
    return load;
}

NodeLoad ProcessorManager::load_of_tenants() const {
    NodeLoad load{.free = topology_.size(), .free_memory = identity_.shape.memory};
    CoreCount claimed;
    for (const auto& [attempt, tenant] : tenants_) {
        if (!tenant.is_live()) continue;
        const Grant& grant = tenant.grant();
        load.free -= grant.cores();
        load.reclaimable += grant.cores() - tenant.demand().least;
        load.underused += tenant.underused();
        load.free_memory -= grant.memory;
        load.running_jobs += grant.is_suspended() ? 0 : 1;
        claimed += tenant.claim();
    }
    if (resting_until_) claimed = topology_.size();
    if (claimed > 0_cores) load.set_aside({claimed, claimed});
    return load;
}

bool ProcessorManager::can_put_off_report() const {
    return anteroom_.is_well_stocked() && !owes_inventory_ && !owes_report_ && declined_.empty();
}

std::optional<NodeReport> ProcessorManager::take_report() {
    if (!owes_inventory_ && !owes_report_ && changed_.empty() && declined_.empty()) {
        return std::nullopt;
    }
    NodeReport report{.load = load(),
                      .orders_seen = orders_seen_,
                      .declined = declined_,
                      .checkup = std::exchange(checkup_, {})};
    if (owes_inventory_) report.identity = identity_;
    for (const auto& [attempt, tenant] : tenants_) {
        if (!owes_inventory_ && !changed_.contains(attempt)) continue;
        AttemptStatus& status = report.attempts.emplace_back(tenant.status());
        for (Process& process : status.processes) process.node = identity_.shape.name;
    }
    owes_inventory_ = owes_report_ = false;
    changed_.clear();
    declined_.clear();
    return report;
}

}  // namespace tercet

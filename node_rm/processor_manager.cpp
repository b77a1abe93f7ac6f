#include "node_rm/processor_manager.h"

#include <algorithm>

#include "node_rm/placement.h"
#include "node_rm/sharing.h"

namespace tercet {
namespace {

/// When the time that is good for `left` on `from` cores runs out on `to` cores.
Instant pro_rata(Instant now, Duration left, CoreCount from, CoreCount to) {
    constexpr double century = 100 * 365 * 86'400.0;
    const double seconds = std::min(in_seconds(left) * from.value() / to.value(), century);
    return now + std::chrono::round<Duration>(std::chrono::duration<double>{seconds});
}

std::optional<TimePoint> in_utc(Instant deadline, Moment now) {
    if (deadline == never) return std::nullopt;
    return now.in_utc(deadline);
}

}  // namespace

Demand ProcessorManager::Tenant::demand() const {
    const auto [least, most] = grant.demand;
    if (seen.fixed_because.empty()) {
        return {seen.awaits_ranks ? std::clamp(grant.cores(), least, most) : least, most};
    }
    return {std::max(least, grant.cores()), std::max(most, grant.cores())};
}

ProcessorManager::ProcessorManager(NodeIdentity identity, Topology topology,
                                   std::vector<Inheritance> inherited, Moment now)
    : identity_(std::move(identity)),
      topology_(std::move(topology)),
      next_rebalance_(now.steady + regrowth_delay) {
    for (auto& [grant, observation] : inherited) {
        arrivals_ = std::max(arrivals_, grant.arrival);
        tenants_[grant.attempt] = {grant, std::move(observation), in_utc(grant.deadline, now)};
    }
}

void ProcessorManager::on_link_up() {
    owes_inventory_ = true;
    orders_seen_ = 0;
    declined_.clear();
}

bool ProcessorManager::would_shrink(const NodeOrders& orders) const {
    CoreCount needed;
    for (const Launch& launch : orders.launches) needed += launch.demand.least;
    return !orders.resizes.empty() || needed > load().free;
}

void ProcessorManager::on_orders(NodeOrders orders, Moment now, NodeOutbox& out) {
    orders_seen_ += orders.resizes.size() + orders.launches.size();
    for (const AttemptId attempt : orders.forgets) {
        const auto tenant = tenants_.find(attempt);
        if (tenant == tenants_.end() || tenant->second.is_live()) continue;
        tenants_.erase(tenant);
        changed_.erase(attempt);
        out.forgets.push_back(attempt);
    }

    std::vector<Tenant*> limited;
    for (const auto& [attempt, demand] : orders.resizes) {
        owes_report_ = true;
        const auto tenant = tenants_.find(attempt);
        if (tenant == tenants_.end() || !tenant->second.is_live()) continue;
        Demand& terms = tenant->second.grant.demand;
        terms = {std::min(terms.least, demand.least), demand.most};
        limited.push_back(&tenant->second);
    }

    const std::size_t first_start = out.starts.size();
    for (Launch& launch : orders.launches) {
        if (admit(launch, now)) out.starts.push_back({std::move(launch)});
    }
    next_rebalance_ = rebalance(now, out);
    for (const Tenant* tenant : limited) {
        // Its new terms go on record even if its cores stay the same.
        if (std::ranges::count(out.regrants, tenant->grant.attempt, &Grant::attempt) > 0) continue;
        out.regrants.push_back(tenant->grant);
    }
    for (auto& [launch, grant] : std::span{out.starts}.subspan(first_start)) {
        Tenant& tenant = tenants_.at(launch.attempt);
        if (const auto& limit = launch.submission.limits.time) {
            tenant.grant.deadline =
                pro_rata(now.steady, *limit, launch.geometry.max_cores(), tenant.grant.cores());
            tenant.deadline = in_utc(tenant.grant.deadline, now);
        }
        grant = tenant.grant;
    }

    for (const AttemptId attempt : orders.cancels) {
        const auto tenant = tenants_.find(attempt);
        if (tenant != tenants_.end() && tenant->second.is_live()) out.cancels.push_back(attempt);
    }
}

/// Makes it a tenant, as yet with no cores.
bool ProcessorManager::admit(const Launch& launch, Moment now) {
    if (tenants_.contains(launch.attempt)) return false;
    const NodeLoad room = load();
    const Megabytes memory = launch.submission.limits.memory;
    if (launch.demand.least > room.available() || memory > room.free_memory) {
        declined_.push_back(launch.attempt);
        return false;
    }
    tenants_[launch.attempt] = {
        .grant = {.attempt = launch.attempt,
                  .arrival = ++arrivals_,
                  .tasks = static_cast<std::uint32_t>(launch.geometry.tasks),
                  .malleable = launch.submission.spec.is_resizable(),
                  .demand = launch.demand,
                  .memory = memory},
        .seen = {launch.attempt, now.utc}};
    return true;
}

void ProcessorManager::on_observation(Observation observation, Moment now) {
    const auto found = tenants_.find(observation.attempt);
    if (found == tenants_.end() || !found->second.is_live()) return;
    Tenant& tenant = found->second;
    const Observation& before = tenant.seen;

    const bool reach_changed = observation.fixed_because != before.fixed_because ||
                               observation.awaits_ranks != before.awaits_ranks;
    if (observation.outcome || reach_changed || observation.start_time != before.start_time ||
        observation.processes != before.processes) {
        changed_.insert(observation.attempt);
    }
    if (observation.outcome) tenant.withheld_until = now.steady + regrowth_delay;
    if (observation.outcome || reach_changed) {
        next_rebalance_ = std::min(next_rebalance_, now.steady + regrowth_delay);
    }
    tenant.seen = std::move(observation);
}

Instant ProcessorManager::settle(Moment now, NodeOutbox& out) {
    if (now.steady >= next_rebalance_) next_rebalance_ = rebalance(now, out);
    return next_rebalance_;
}

Instant ProcessorManager::rebalance(Moment now, NodeOutbox& out) {
    std::vector<Tenant*> live;
    std::vector<bool> is_owned(topology_.cores.size());
    CoreCount in_use;
    CoreCount withheld;
    Instant next = never;
    for (auto& [attempt, tenant] : tenants_) {
        if (tenant.is_live()) {
            live.push_back(&tenant);
            in_use += std::max(tenant.grant.cores(), tenant.demand().least);
            for (const CoreIndex core : tenant.grant.pool) is_owned.at(core) = true;
        } else if (tenant.withheld_until > now.steady) {
            withheld += tenant.grant.cores();
            next = std::min(next, tenant.withheld_until);
        }
    }
    Cores free = topology_.all();
    std::erase_if(free, [&](CoreIndex core) { return is_owned[core]; });

    std::ranges::sort(live, {}, [](const Tenant* tenant) { return tenant->grant.arrival; });
    std::vector<Demand> demands;
    demands.reserve(live.size());
    for (const Tenant* tenant : live) demands.push_back(tenant->demand());
    const CoreCount all = topology_.size();
    const auto sizes = share_first_come(demands, std::clamp(in_use, all - withheld, all));

    for (std::size_t i = 0; i < live.size(); ++i) {
        if (sizes[i] < live[i]->grant.cores()) resize(*live[i], sizes[i], free, now, out);
    }
    for (std::size_t i = 0; i < live.size(); ++i) {
        if (sizes[i] > live[i]->grant.cores()) resize(*live[i], sizes[i], free, now, out);
    }
    return next;
}

void ProcessorManager::resize(Tenant& tenant, CoreCount size, Cores& free, Moment now,
                              NodeOutbox& out) {
    Grant& grant = tenant.grant;
    if (grant.pool.empty()) {
        grant.pool = take_cores(topology_, free, size);
        return;
    }
    if (grant.deadline != never && grant.deadline > now.steady) {
        grant.deadline = pro_rata(now.steady, grant.deadline - now.steady, grant.cores(), size);
        tenant.deadline = in_utc(grant.deadline, now);
    }
    const std::uint32_t ranks = tenant.seen.ranks > 0 ? tenant.seen.ranks : grant.tasks;
    grant.pool = resize_pool(topology_, free, grant.pool, ranks, size);
    tenant.seen.time = now.utc;
    changed_.insert(grant.attempt);
    out.regrants.push_back(grant);
}

NodeLoad ProcessorManager::load() const {
    NodeLoad load{.free = topology_.size(), .free_memory = identity_.shape.memory};
    for (const auto& [attempt, tenant] : tenants_) {
        if (!tenant.is_live()) continue;
        load.free -= tenant.grant.cores();
        load.reclaimable += tenant.grant.cores() - tenant.demand().least;
        load.free_memory -= tenant.grant.memory;
        ++load.running_jobs;
    }
    return load;
}

std::optional<NodeReport> ProcessorManager::take_report() {
    if (!owes_inventory_ && !owes_report_ && changed_.empty() && declined_.empty()) {
        return std::nullopt;
    }
    NodeReport report{.load = load(), .orders_seen = orders_seen_, .declined = declined_};
    if (owes_inventory_) report.identity = identity_;
    for (const auto& [attempt, tenant] : tenants_) {
        if (owes_inventory_ || changed_.contains(attempt))
            report.attempts.push_back(status_of(tenant));
    }
    owes_inventory_ = owes_report_ = false;
    changed_.clear();
    declined_.clear();
    return report;
}

AttemptStatus ProcessorManager::status_of(const Tenant& tenant) const {
    AttemptStatus status{.attempt = tenant.grant.attempt,
                         .changed = tenant.seen.time,
                         .start_time = tenant.seen.start_time,
                         .deadline = tenant.deadline,
                         .cores = tenant.grant.cores(),
                         .cpus = topology_.cpus_of(tenant.grant.pool),
                         .processes = tenant.seen.processes,
                         .fixed_because = tenant.seen.fixed_because,
                         .outcome = tenant.seen.outcome};
    for (Process& process : status.processes) process.node = identity_.shape.name;
    return status;
}

}  // namespace tercet

// A node's decider: it owns the cores, shares them between jobs and tells the site what is left.
// Events and time in, actions out; no I/O.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "node_rm/anteroom.h"
#include "node_rm/tenant.h"

namespace tercet {

/// To be carried out in this order: a core must be vacated before it is handed on.
struct NodeOutbox {
    struct Start {
        Launch launch;
        Grant grant;
    };

    std::vector<AttemptId> forgets;
    std::vector<Grant> regrants;  ///< Those that lose cores come first.
    std::vector<Start> starts;
    std::vector<Clearance> clearances;
    std::vector<AttemptId> cancels;
    std::vector<AttemptId> warnings;
    std::vector<SignalOrder> signals;
};

class ProcessorManager {
public:
    /// The cores of a job that has ended wait this long for the site to send another. Growing a
    /// running job into them sooner would mostly mean shrinking it again at once.
    static constexpr Duration regrowth_delay = 100ms;

    ProcessorManager(NodeIdentity identity, Topology topology, NodePolicy policy,
                     std::vector<Inheritance> inherited, Moment now);
    ProcessorManager(const ProcessorManager&) = delete;
    ProcessorManager& operator=(const ProcessorManager&) = delete;

    /// The next report will be the first on a link.
    void on_link_up();
    /// Whether `orders` take cores from a running job, which should then be looked at first.
    bool would_shrink(const NodeOrders& orders) const;
    void on_orders(NodeOrders orders, Moment now, NodeOutbox& out);
    /// Its balancing and lending are for jobs that start from now on.
    void on_policy(NodePolicy policy, Moment now);
    void on_observation(Observation observation, Moment now);
    void on_checkup(Checkup checkup);
    /// The host was out of disk, descriptors or memory, and nothing of the attempt is left on it.
    /// It goes back to the site, and the node takes no job for a while.
    void on_exhausted(AttemptId attempt, Moment now);

    /// Moves cores between jobs and between ranks, in the light of what has been observed. Returns
    /// when that is next due even if nothing else happens.
    Instant settle(Moment now, NodeOutbox& out);
    /// What the site has not yet been told, if anything.
    std::optional<NodeReport> take_report();
    /// Whether that is only of starts and ends, and it has enough to go on with meanwhile.
    bool can_put_off_report() const;

    NodeLoad load() const;
    /// Whether it has been sent the launch, and may yet start it.
    bool is_keeping(AttemptId attempt) const { return anteroom_.has(attempt); }

private:
    /// Cores that are kept for the site's next order.
    struct Vacancy {
        CoreCount cores;
        Instant until;
    };

    Tenant* live_tenant(AttemptId attempt);
    /// In order of arrival.
    std::vector<Tenant*> live_tenants();
    void relay(NodeOrders& orders, NodeOutbox& out);
    bool admit(const Launch& launch, const NodeLoad& room, Moment now);
    /// Returns whether any has been let in.
    bool admit_waiting(Moment now, NodeOutbox& out);
    void decline_waiting();
    /// For the starts from `first` on, once they have their cores.
    void start_clocks(std::size_t first, Moment now, NodeOutbox& out);
    void rest(Moment now);
    NodeLoad load_of_tenants() const;
    /// Brings every job to its due number of cores. Returns when withheld ones are released.
    Instant rebalance(Moment now, NodeOutbox& out);
    void wake_those_that_fit(const std::vector<Tenant*>& live);
    void regrant(const Tenant& tenant, NodeOutbox& out);

    NodeIdentity identity_;
    Topology topology_;
    NodePolicy policy_;
    std::optional<HouseRules> house_rules_;
    std::map<AttemptId, Tenant> tenants_;
    std::map<AttemptId, Vacancy> vacancies_;
    std::uint64_t arrivals_ = 0;
    Instant next_rebalance_;
    Anteroom anteroom_;
    std::optional<Instant> resting_until_;
    Duration last_rest_{};  ///< 0 once a job has completed since.

    bool owes_inventory_ = false;
    bool owes_report_ = false;
    std::uint64_t orders_seen_ = 0;
    std::set<AttemptId> changed_;
    std::vector<AttemptId> declined_;
    std::optional<Checkup> checkup_;
};

}  // namespace tercet

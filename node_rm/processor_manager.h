// A node's decider: it owns the cores, shares them between jobs and tells the site what is left.
// Events and time in, actions out; no I/O.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "node_rm/grant.h"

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
    std::vector<AttemptId> cancels;
};

class ProcessorManager {
public:
    /// The cores of a job that has ended wait this long for the site to send another. Growing a
    /// running job into them sooner would mostly mean shrinking it again at once.
    static constexpr Duration regrowth_delay = 100ms;

    ProcessorManager(NodeIdentity identity, Topology topology, std::vector<Inheritance> inherited,
                     Moment now);

    /// The next report will be the first on a link.
    void on_link_up();
    /// Whether `orders` take cores from a running job, which should then be looked at first.
    bool would_shrink(const NodeOrders& orders) const;
    void on_orders(NodeOrders orders, Moment now, NodeOutbox& out);
    void on_observation(Observation observation, Moment now);

    /// Hands idle cores to malleable jobs. Returns when more will be ready for that.
    Instant settle(Moment now, NodeOutbox& out);
    /// What the site has not yet been told, if anything.
    std::optional<NodeReport> take_report();

    NodeLoad load() const;

private:
    struct Tenant {
        Grant grant;
        Observation seen;
        std::optional<TimePoint> deadline;
        Instant withheld_until;  ///< Once it has ended.

        bool is_live() const { return !seen.outcome; }
        /// A job that cannot be shrunk is sure of all that it has.
        Demand demand() const;
    };

    bool admit(const Launch& launch, Moment now);
    /// Brings every job to its due number of cores. Returns when withheld ones are released.
    Instant rebalance(Moment now, NodeOutbox& out);
    void resize(Tenant& tenant, CoreCount size, Cores& free, Moment now, NodeOutbox& out);
    AttemptStatus status_of(const Tenant& tenant) const;

    NodeIdentity identity_;
    Topology topology_;
    std::map<AttemptId, Tenant> tenants_;
    std::uint64_t arrivals_ = 0;
    Instant next_rebalance_;

    bool owes_inventory_ = false;
    bool owes_report_ = false;
    std::uint64_t orders_seen_ = 0;
    std::set<AttemptId> changed_;
    std::vector<AttemptId> declined_;
};

}  // namespace tercet

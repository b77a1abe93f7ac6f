// Cores, memory and nodes over time. It knows nothing of jobs or policies.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "local_scheduler/planner/profile.h"

namespace tercet {

/// Nodes count from 0.
using NodeIndex = std::size_t;

/// A part of one node, for a time.
struct Slot {
    NodeIndex node = 0;
    Instant from;
    Instant to;
    Resources amount;

    bool operator==(const Slot&) const = default;
};

/// To the parts of nodes that are set aside for a time.
struct Access {
    using Set = std::uint64_t;
    static constexpr Set bit(std::size_t index) { return Set{1} << index; }

    Set closed = 0;
    Set only_in = 0;  ///< One at most.
};

struct Request {
    Resources each;  ///< On each node.
    Duration duration{};
    std::size_t nodes = 1;
    bool takes_all_cores = false;
    std::vector<bool> allowed;  ///< For each node. Empty for all.
    // For a Deferral:
    Access access;
    Duration longest{};  ///< It is sure to end within this.

    bool allows(NodeIndex node) const {
        return allowed.empty() || (node < allowed.size() && allowed[node]);
    }
    /// What it takes of a node that has `capacity`.
    Resources of(const Resources& capacity) const {
        if (!takes_all_cores) return each;
        return {std::max(each.cores, capacity.cores), each.memory, each.devices};
    }
};

using Slots = std::vector<Slot>;

/// Adds conditions that the planner does not know. It returns a time, no earlier than the one that
/// it is given, before which they cannot be met.
using Deferral = std::function<Instant(const Request&, NodeIndex, Instant)>;

class Planner {
public:
    /// Its nodes have nothing until they are given a capacity.
    explicit Planner(std::size_t nodes) : profiles_(nodes) {}

    void add_node() { profiles_.emplace_back(); }
    void set_capacity(NodeIndex node, Resources capacity) { profiles_[node].capacity = capacity; }
    const Profile& profile(NodeIndex node) const { return profiles_[node]; }

    void book(const Slot& slot) { profiles_[slot.node].book(slot.from, slot.to, slot.amount); }
    void release(const Slot& slot) {
        profiles_[slot.node].release(slot.from, slot.to, slot.amount);
    }
    bool fits(const Slot& slot) const {
        return profiles_[slot.node].fits(slot.from, slot.to, slot.amount);
    }

    /// A slot on each of as many nodes as are asked for, all from the first time that allows it.
    /// It takes the nodes that it fills best. None if there are too few that are large enough.
    Slots earliest(const Request& request, Instant from, const Deferral& defer = {}) const;

private:
    void look_ahead_of(NodeIndex node) const {
        constexpr NodeIndex lead = 8;
        if (node + lead < profiles_.size()) profiles_[node + lead].prefetch();
    }
    Instant first_start(const Request& request, Instant from, const Deferral& defer) const;
    Instant first_start_on(NodeIndex node, const Request& request, Instant from, Instant latest,
                           const Deferral& defer) const;

    std::vector<Profile> profiles_;
};

}  // namespace tercet

// Between a site and a node. The first report on each link lists all that the node holds, and the
// site sends again whatever that shows to be missing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/job.h"
#include "common/policy.h"

namespace tercet {

/// How many of the node's cores an attempt gets. They differ only if it is malleable.
struct Demand {
    CoreCount least;
    CoreCount most;

    bool operator==(const Demand&) const = default;
};

/// One node of an attempt that has several.
struct Part {
    std::string node;
    std::string address;
    std::int32_t tasks = 1;
    CoreCount guaranteed;
    std::uint16_t port = 0;  ///< Of its steward, once that is known.
};

struct Launch {
    AttemptId attempt;
    Submission submission;
    Geometry geometry;  ///< On this node.
    Demand demand;
    Duration kill_grace{};
    std::vector<Content> contents;  ///< Those that the node lacks: see RecentContents.
    ScalingCurve expected;  ///< From earlier runs, for use until this one has been measured.
    std::vector<DeviceGrant> devices;
    /// It is to be ended this long after the site was last known to have heard from the node.
    std::optional<Duration> lease;
    std::vector<Part> parts;  ///< None if this node is its only one.
    std::uint32_t part = 0;   ///< Which of them this is. The first runs the script, and keeps time.
    bool may_wait = false;    ///< For a moment, until a running job leaves it room.
};

struct Resize {
    AttemptId attempt;
    Demand demand;           ///< Counts only for a malleable job.
    bool suspended = false;  ///< One that no longer is goes on once its least fits.
    CoreCount elsewhere;     ///< For its first node: what it has on the others.
};

/// Tells the first node of an attempt that the others are ready.
struct Clearance {
    AttemptId attempt;
    std::vector<std::uint16_t> ports;  ///< One for each part.
};

struct SignalOrder {
    AttemptId attempt;
    Signalling signalling;
};

/// What a node takes from its site's policy.
struct HouseRules {
    Sharing sharing = Sharing::fifo;
};

/// A node carries these out in the order in which they stand here.
struct NodeOrders {
    std::vector<AttemptId> forgets;  ///< The site has committed their ends.
    std::vector<Resize> resizes;
    std::vector<Launch> launches;
    std::vector<Clearance> clearances;
    std::vector<AttemptId> cancels;
    bool probe = false;  ///< Answered by a Checkup.
    std::optional<HouseRules> rules;
    /// They are about to be preempted, and get their warning signals now.
    std::vector<AttemptId> warnings;
    std::vector<SignalOrder> signals;
};

struct AttemptStatus {
    AttemptId attempt;
    TimePoint changed;
    std::optional<TimePoint> start_time;  ///< Absent while it is being started.
    std::optional<TimePoint> deadline;
    CoreCount cores;
    CpuList cpus;
    std::vector<Process> processes;
    std::string fixed_because;
    std::optional<Outcome> outcome;
    std::optional<Performance> performance;
    bool suspended = false;       ///< It then has no cores.
    bool is_ready = false;        ///< It waits only for its clearance or its terminal.
    std::uint16_t port = 0;       ///< Of its steward, if that listens.
    std::string resized_because;  ///< Why its cores last changed.
};

/// What a probe, or a routine health check, has found.
struct Checkup {
    std::string trouble;  ///< Empty if it passed.
    bool was_ordered = false;
};

struct NodeIdentity {
    NodeShape shape;
    CpuList cpus;
    std::string boot;
    std::int32_t agent_pid = 0;
    std::string address;  ///< At which other hosts reach its jobs.
    bool has_cgroups = false;
};

struct NodeReport {
    /// In the first report on a link, whose `attempts` are then all that the node knows of.
    std::optional<NodeIdentity> identity;
    NodeLoad load;
    /// Resizes and launches received on this link. `load` allows for just these.
    std::uint64_t orders_seen = 0;
    std::vector<AttemptStatus> attempts;
    std::vector<AttemptId> declined;  ///< There was no room after all, and they never started.
    std::optional<Checkup> checkup;
    /// What the node's clock says that the time was when its monotonic clock read 0.
    std::optional<TimePoint> epoch;
};

}  // namespace tercet

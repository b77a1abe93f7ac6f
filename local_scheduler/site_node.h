// A node as its site sees it: what it last reported, less what it has been sent since.
#pragma once

#include <deque>
#include <set>

#include "bus/node_messages.h"
#include "local_scheduler/device_book.h"
#include "local_scheduler/node_health.h"
#include "local_scheduler/pace.h"
#include "local_scheduler/planner/planner.h"

namespace tercet {

class SiteNode {
public:
    /// The shape has no cores if the node has never joined.
    SiteNode(NodeShape shape, NodeIndex index, DeviceKinds& kinds, Instant now);

    NodeIndex index() const { return index_; }
    const NodeIdentity& identity() const { return identity_; }
    const NodeShape& shape() const { return identity_.shape; }
    const std::string& name() const { return shape().name; }
    bool is_up() const { return is_up_; }
    /// While it is down: we have not heard from it after this.
    Instant down_since() const { return down_since_; }
    /// Nothing, while it is down.
    const NodeLoad& load() const { return load_; }
    /// Likewise, and while it is drained.
    Resources capacity() const {
        if (!is_up_ || health.is_drained()) return {};
        return {shape().cores, shape().memory, all_devices_};
    }
    Resources unused() const {
        if (!health.takes_more()) return {};
        // A stray may be using any device.
        return {load_.available(), load_.free_memory,
                strays.empty() ? free_devices_ : DeviceCounts{}};
    }
    /// To a job that would start now.
    Resources available() const {
        return promised == Resources{} ? unused() : left_after_promises();
    }
    /// Its load as such a job would find it.
    NodeLoad open_load() const;
    std::size_t size_zero_jobs() const { return size_zero_jobs_.size(); }
    const DeviceBook& devices() const { return devices_; }
    bool is_resizing() const;

    void on_report(const NodeReport& report);
    void on_down(Instant now);
    void on_launch_sent(const Demand& demand, Megabytes memory);
    void on_resize_sent();

    /// The jobs that have a part on it, which has yet to end.
    const std::set<JobId>& jobs() const { return jobs_; }
    void add(JobId job, const Allocation& allocation);
    void remove(JobId job);

    NodeHealth health;
    Pace pace;
    /// During a sweep: kept for jobs that preempt others, or that were preempted.
    Resources promised;
    /// Attempts that it still runs although we have given them up.
    std::set<AttemptId> strays;
    bool is_retired = false;  ///< Its key has been revoked.

private:
    struct Unconfirmed {
        bool is_resize = false;
        Demand demand;
        Megabytes memory;
    };

    void allow_for(const Unconfirmed& order);
    void count_devices();
    Resources left_after_promises() const;

    NodeIdentity identity_;
    NodeIndex index_;
    DeviceKinds& kinds_;
    bool is_up_ = false;
    Instant down_since_;
    std::set<JobId> jobs_;
    std::set<JobId> size_zero_jobs_;
    DeviceBook devices_;
    DeviceCounts all_devices_{};
    DeviceCounts free_devices_{};
    NodeLoad load_;
    std::uint64_t confirmed_ = 0;
    std::deque<Unconfirmed> unconfirmed_;
};

}  // namespace tercet

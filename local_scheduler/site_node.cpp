#include "local_scheduler/site_node.h"

#include <algorithm>

namespace tercet {

SiteNode::SiteNode(NodeShape shape, NodeIndex index, DeviceKinds& kinds, Instant now)
    : identity_{std::move(shape)}, index_(index), kinds_(kinds), down_since_(now) {
    count_devices();
}

bool SiteNode::is_resizing() const {
    return std::ranges::any_of(unconfirmed_, &Unconfirmed::is_resize);
}

Resources SiteNode::left_after_promises() const {
    Resources left = unused() - promised;
    left.cores = std::max(left.cores, 0_cores);
    left.memory = std::max(left.memory, 0_mb);
    for (std::int16_t& count : left.devices) count = std::max<std::int16_t>(count, 0);
    return left;
}

NodeLoad SiteNode::open_load() const {
    NodeLoad load = load_;
    if (promised == Resources{}) return load;
    load.set_aside({promised.cores, promised.cores});
    load.free_memory -= promised.memory;
    return load;
}

void SiteNode::on_report(const NodeReport& report) {
    if (report.identity) {
        on_down(down_since_);
        std::string name = std::move(identity_.shape.name);
        identity_ = *report.identity;
        identity_.shape.name = std::move(name);  // Its key says who it is.
        count_devices();
        is_up_ = true;
    }
    for (; confirmed_ < report.orders_seen && !unconfirmed_.empty(); ++confirmed_) {
        unconfirmed_.pop_front();
    }
    load_ = report.load;
    for (const Unconfirmed& order : unconfirmed_) allow_for(order);
}

void SiteNode::on_down(Instant now) {
    down_since_ = now;
    strays.clear();
    pace.slacken();
    is_up_ = false;
    load_ = {};
    confirmed_ = 0;
    unconfirmed_.clear();
}

void SiteNode::on_launch_sent(const Demand& demand, Megabytes memory) {
    allow_for(unconfirmed_.emplace_back(Unconfirmed{false, demand, memory}));
}

void SiteNode::on_resize_sent() {
    unconfirmed_.push_back({.is_resize = true});
}

void SiteNode::add(JobId job, const Allocation& allocation) {
    jobs_.insert(job);
    if (allocation.guaranteed == 0_cores) size_zero_jobs_.insert(job);
    if (allocation.devices.empty()) return;
    devices_.hold(job, allocation.devices);
    count_devices();
}

void SiteNode::remove(JobId job) {
    jobs_.erase(job);
    pace.on_started(job);
    size_zero_jobs_.erase(job);
    devices_.release(job);
    if (!shape().devices.empty()) count_devices();
}

void SiteNode::count_devices() {
    kinds_.learn(identity_.shape.devices);
    all_devices_ = kinds_.count(shape().devices);
    free_devices_ = kinds_.count(devices_.free_of(shape().devices));
}

void SiteNode::allow_for(const Unconfirmed& order) {
    if (order.is_resize) return;
    load_.set_aside({order.demand.least, order.demand.most});
    load_.free_memory = std::max(load_.free_memory - order.memory, 0_mb);
    ++load_.running_jobs;
}

}  // namespace tercet

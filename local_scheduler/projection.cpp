#include "local_scheduler/projection.h"

#include <algorithm>

namespace tercet {
namespace {

Instant after(Instant time, double seconds) {
    return time + std::chrono::ceil<Duration>(
                      std::chrono::duration<double>(std::min(seconds, in_seconds(endless * 100))));
}

}  // namespace

Projection::Projection(Planner planner, CoreCount cores, Backfill backfill, Instant now,
                       const Plan& plan, int most_planned)
    : plan_(plan),
      planner_(std::move(planner)),
      cores_(cores),
      backfill_(backfill),
      now_(now),
      last_start_(now),
      plans_left_(most_planned) {}

void Projection::book(const Family& family, const Slots& slots) {
    for (const Slot& slot : slots) planner_.book(slot);
    if (family.throttle > 0) ends_[family.span.first].insert(slots.front().to);
}

Projection::Start Projection::append(const Family& family, const Entrant& task,
                                     std::uint32_t count) {
    Start start;
    for (; count > 0 && plans_left_ > 0; --count, --plans_left_) start = plan(family, task);
    return count == 0 ? start : extrapolate(family, task.request, count);
}

Projection::Start Projection::peek(const Entrant& task, Instant now) const {
    if (rough_core_seconds_ > 0) return {std::max(after_rough_work(), now)};
    return start_in(slots_for(task, now));
}

Instant Projection::after_rough_work() const {
    return after(last_start_, rough_core_seconds_ / std::max(cores_.value(), 1));
}

Instant Projection::throttled_until(const Family& family) const {
    const std::uint32_t throttle = family.throttle;
    const auto ends = ends_.find(family.span.first);
    if (throttle == 0 || ends == ends_.end() || ends->second.size() < throttle) return now_;
    return std::max(now_, *std::prev(ends->second.end(), throttle));
}

Slots Projection::slots_for(const Entrant& task, Instant allowed) const {
    const Instant from = backfill_ == Backfill::none ? std::max(allowed, last_start_) : allowed;
    const Deferral defer = plan_.deferral_for(task.request);
    Slots slots = planner_.earliest(task.request, from, defer);
    const auto would_delay_the_head = [&](Slot gamble) {
        gamble.to = gamble.from + task.overtaking;
        return head_start_ != never && gamble.from < head_start_ && !planner_.fits(gamble);
    };
    if (std::ranges::any_of(slots, would_delay_the_head))
        return planner_.earliest(task.request, head_start_, defer);
    return slots;
}

Projection::Start Projection::start_in(const Slots& slots) const {
    if (slots.empty()) return {};
    const Slot& slot = slots.front();
    return {slot.from, slot.node, planner_.profile(slot.node).free_at(slot.from).cores};
}

Projection::Start Projection::plan(const Family& family, const Entrant& task) {
    const Instant allowed = throttled_until(family);
    const Slots slots = slots_for(task, allowed);
    const Start start = start_in(slots);
    if (slots.empty()) return start;

    for (const Slot& each : slots) planner_.book(each);
    const Slot& slot = slots.front();
    if (family.throttle > 0) ends_[family.span.first].insert(slot.to);
    // One that waits for its own array holds nobody up.
    if (allowed == now_ || slot.from > allowed) {
        last_start_ = std::max(last_start_, slot.from);
        if (head_start_ == never && slot.from > now_) head_start_ = slot.from;
    }
    return start;
}

/// As if the work ahead flowed through all cores, or through as many as its array may have.
Projection::Start Projection::extrapolate(const Family& family, const Request& request,
                                          std::uint32_t count) {
    const double seconds = in_seconds(request.duration) * count;
    const double cores = request.each.cores.value() * static_cast<double>(request.nodes);
    const std::uint32_t throttle = family.throttle;
    if (throttle == 0) {
        rough_core_seconds_ += seconds * cores;
        return {after_rough_work()};
    }
    const auto [entry, is_new] = rough_lanes_.try_emplace(family.span.first);
    Lanes& lanes = entry->second;
    if (is_new && cores_in_lanes_ + throttle * cores < cores_.value()) {
        lanes.leave_room = true;
        cores_in_lanes_ += throttle * cores;
    }
    if (!lanes.leave_room) rough_core_seconds_ += seconds * cores;
    lanes.seconds += seconds / throttle;
    return {std::max(after_rough_work(), after(throttled_until(family), lanes.seconds))};
}

}  // namespace tercet

#include "tests/simulation/network.h"

#include <unistd.h>

#include "common/store/codec.h"
#include "tests/simulation/bugs.h"

namespace tercet::simulation {
namespace {

constexpr Duration latency = 100us;

/// Most frames are heartbeats, on which the codec would take most of the time.
Frame as_received(const Frame& frame) {
    if (std::holds_alternative<std::monostate>(frame.body) && frame.number > 1) return frame;
    return decode<Frame>(encode(frame));
}

}  // namespace

std::uint32_t owner_uid() {
    static const std::uint32_t uid = ::geteuid();
    return uid;
}

void Network::send_up(Daemon& from, const Frame& frame) {
    if (world_.dice.percent(10)) disturb(from);
    transmit(from.above->inbox, {from.route, owner_uid(), 0, from.key}, frame, from.up);
}

void Network::send_down(Daemon& to, const Frame& frame) {
    transmit(to.inbox, {}, frame, to.down);
}

std::vector<Instant> Network::send(Inbox& to, const Caller& from, const Frame& frame) {
    return transmit(to, from, frame, {});
}

void Network::disturb(Daemon& lower) {
    Dice& dice = world_.dice;
    const auto block = [&](Instant Lane::* until) {
        const Instant end = world_.now.steady + dice.up_to(dice.percent(70) ? 6s : 20s);
        const int directions = dice.between(1, 3);
        if (directions != 1) lower.up.*until = std::max(lower.up.*until, end);
        if (directions != 2) lower.down.*until = std::max(lower.down.*until, end);
        clear_at_ = std::max(clear_at_, end);
    };
    if (world_.strikes(world_.faults.partition, "partition")) block(&Lane::cut_until);
    if (world_.strikes(world_.faults.congestion, "congestion")) block(&Lane::congested_until);
}

std::vector<Instant> Network::transmit(Inbox& to, const Caller& from, const Frame& frame,
                                       const Lane& lane) {
    const Instant now = world_.now.steady;
    const Faults& faults = world_.faults;
    if (now < lane.cut_until || world_.strikes(faults.loss, "lost frame")) return {};

    std::vector arrivals{std::max(now, lane.congested_until) + latency};
    if (world_.strikes(faults.reordering, "reordered frame"))
        arrivals[0] += world_.dice.up_to(50ms);
    // A copy may turn up long afterwards, even in another life of either end.
    if (world_.strikes(faults.duplication, "repeated frame"))
        arrivals.push_back(arrivals[0] + world_.dice.up_to(world_.dice.percent(95) ? 3s : 20s));
    for (const Instant arrival : arrivals) {
        Packet& packet = to.emplace(arrival, Packet{from, as_received(frame), now})->second;
        if (world_.bug != Bug::none) tamper(world_.bug, packet.frame);
    }
    if (arrivals.back() > now + latency) clear_at_ = std::max(clear_at_, arrivals.back());
    return arrivals;
}

}  // namespace tercet::simulation

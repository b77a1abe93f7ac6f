#include "node_rm/anteroom.h"

#include <algorithm>

namespace tercet {

void Anteroom::add(Launch launch, Instant now) {
    waiting_.push_back({std::move(launch), now + patience});
    stocked_ = waiting_.size();
}

std::optional<Launch> Anteroom::take_if_fits(const NodeLoad& room) {
    if (empty()) return std::nullopt;
    Launch& first = waiting_.front().launch;
    // One that has just been let in still has its cores among the free ones.
    const CoreCount free = std::min(room.free, room.available());
    if (first.demand.least > free || first.submission.limits.memory > room.free_memory)
        return std::nullopt;
    std::optional<Launch> launch{std::move(first)};
    waiting_.pop_front();
    return launch;
}

bool Anteroom::remove(AttemptId attempt) {
    return std::erase_if(waiting_,
                         [&](const Waiting& each) { return each.launch.attempt == attempt; }) > 0;
}

std::vector<AttemptId> Anteroom::take_all() {
    std::vector<AttemptId> attempts;
    attempts.reserve(waiting_.size());
    for (const Waiting& each : waiting_) attempts.push_back(each.launch.attempt);
    waiting_.clear();
    return attempts;
}

bool Anteroom::has(AttemptId attempt) const {
    return std::ranges::any_of(waiting_,
                               [&](const Waiting& each) { return each.launch.attempt == attempt; });
}

void Anteroom::set_aside_from(NodeLoad& load) const {
    for (const auto& [launch, until] : waiting_) {
        load.set_aside({launch.demand.least, launch.demand.most});
        load.free_memory = std::max(load.free_memory - launch.submission.limits.memory, 0_mb);
    }
}

}  // namespace tercet

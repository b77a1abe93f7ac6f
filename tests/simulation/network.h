// Carries frames between daemons, and to and from the command line. It loses, repeats, reorders and
// delays them.
#pragma once

#include "tests/simulation/daemon.h"
#include "tests/simulation/world.h"

namespace tercet::simulation {

class Network {
public:
    explicit Network(World& world) : world_(world) {}

    void send_up(Daemon& from, const Frame& frame);
    void send_down(Daemon& to, const Frame& frame);
    /// For what crosses no link. Returns when each of its copies arrives.
    std::vector<Instant> send(Inbox& to, const Caller& from, const Frame& frame);
    /// From then on, no fault that has struck so far holds up a frame.
    Instant clear_at() const { return clear_at_; }

private:
    void disturb(Daemon& lower);
    std::vector<Instant> transmit(Inbox& to, const Caller& from, const Frame& frame,
                                  const Lane& lane);

    World& world_;
    Instant clear_at_;
};

/// The owner of every installation, and its only user. It is ours, as a spool is real.
std::uint32_t owner_uid();

}  // namespace tercet::simulation

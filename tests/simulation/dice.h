// The simulation's one source of chance, so that a seed replays a run exactly.
#pragma once

#include <random>

#include "common/time.h"

namespace tercet::simulation {

class Dice {
public:
    explicit Dice(std::uint64_t seed) : engine_(seed) {}

    std::uint64_t number() { return engine_(); }
    int between(int low, int high) { return low + static_cast<int>(number() % (high - low + 1)); }
    bool percent(int chance) { return between(0, 99) < chance; }
    Duration up_to(Duration most) { return Duration{number() % (most.count() + 1)}; }

private:
    std::mt19937_64 engine_;
};

/// Thrown to end a daemon in the middle of its work. It is no std::exception, so that, as with
/// `kill -9`, nothing in the daemon can handle it.
struct Killed {};

}  // namespace tercet::simulation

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
    bool percent(int chance) { return chance > 0 && between(0, 99) < chance; }
    Duration up_to(Duration most) { return Duration{number() % (most.count() + 1)}; }
    const auto& one_of(const auto& all) { return all[number() % std::size(all)]; }

private:
    std::mt19937_64 engine_;
};

}  // namespace tercet::simulation

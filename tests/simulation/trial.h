// One seed's run: a user and an operator act while faults strike; then the faults stop, and the
// records are held against what really ran.
#pragma once

#include <string>
#include <vector>

#include "tests/simulation/world.h"

namespace tercet::simulation {

struct TrialResult {
    std::vector<std::string> violations;
    Sightings sightings{};
    Duration length{};
};

TrialResult run_trial(std::uint64_t seed, Bug bug = Bug::none, bool tells_story = false);

}  // namespace tercet::simulation

// A site's settings at random: its policy, and any of a centre's rules.
#pragma once

#include <array>

#include "common/config.h"
#include "tests/simulation/dice.h"

namespace tercet::simulation {

/// Where there is preemption, the last preempts the others.
inline constexpr std::array queues{"paused", "repeated", "urgent"};
inline constexpr std::array accounts{"poor", "rich"};
inline constexpr const char* reservation_name = "course";

SiteConfig random_settings(Dice& dice, TimePoint now);
/// Drops the rules that could rightly keep a job waiting for ever. False if there are none.
bool relax(SiteConfig& site);

}  // namespace tercet::simulation

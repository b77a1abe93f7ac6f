// Makes real daemons act as if they had a bug, by changing what they are told or what they have
// stored. A node's bugs are in the model of its machine.
#pragma once

#include "tests/simulation/daemon.h"
#include "tests/simulation/world.h"

namespace tercet::simulation {

/// For each frame on its way.
void tamper(Bug bug, Frame& frame);
/// For a daemon that has just been killed.
void sabotage(Bug bug, Daemon& daemon);

}  // namespace tercet::simulation

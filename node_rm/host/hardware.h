// What this machine has, according to hwloc and the kernel.
#pragma once

#include <string>

#include "node_rm/topology.h"

namespace tercet {

/// Only the cores in this process's cpuset. If `description` is not empty, the topology is instead
/// the one that it gives in hwloc's synthetic form, such as "package:2 numa:1 core:8 pu:2".
Hardware discover_hardware(const std::string& description);

/// Changes each time that the machine starts.
std::string boot_id();

}  // namespace tercet

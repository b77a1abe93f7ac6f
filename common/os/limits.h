// The soft resource limits that a job takes over from its submitter.
#pragma once

#include <cstdint>
#include <vector>

namespace tercet::os {

/// Stack, core file, locked memory, open files, address space, data and file size, in that order.
using SoftLimits = std::vector<std::uint64_t>;

SoftLimits soft_limits();
/// Each as far as the hard limit allows.
void set_soft_limits(const SoftLimits& limits);

}  // namespace tercet::os

// Chooses the size of a parallel region's team, and tells the agent.
//
// We only ever lower what the runtime would have chosen, and change none of its settings.
#pragma once

#include <cstdint>

#include "runtime_hooks/call_site.h"

namespace tercet::hooks {

/// libgomp's `num_threads` argument for a region without that clause.
inline constexpr std::uint32_t unspecified_team = 0;

/// The `num_threads` to pass on for a region that came with `requested`.
std::uint32_t fit_team(const CallSite& site, std::uint32_t requested);

}  // namespace tercet::hooks

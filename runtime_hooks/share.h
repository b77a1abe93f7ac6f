// The cores that the plan in force gives this process.
//
// Any process of the job can write to the plan, so every number in it is checked before use.
#pragma once

#include <cstdint>
#include <optional>

#include "runtime_hooks/cpu_set.h"
#include "runtime_hooks/page.h"

namespace tercet::hooks {

/// How often we try to keep up with an agent that goes on publishing plans.
inline constexpr int max_plan_retries = 100;

struct OwnShare {
    std::uint32_t generation = 0;
    std::uint32_t cores = 0;  ///< Can exceed the number of CPUs, if those are virtual.
    CpuSet cpus;
};

/// Empty if the plan makes no sense.
std::optional<OwnShare> read_share(page::Page& page);

/// `threads`, or the number of our cores if that is less. Reads each plan only once.
std::uint32_t limit_to_share(page::Page& page, std::uint32_t threads);

}  // namespace tercet::hooks

// What a site could ever give a job. The broker refuses by it, and the site by the same rule.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/error.h"
#include "common/resources.h"
#include "common/submission.h"

namespace tercet {

struct SiteOffer {
    std::vector<NodeShape> shapes;  ///< One node of each size, whether it is up or not.
    Duration default_time{};
    Megabytes default_memory_per_core;

    bool operator==(const SiteOffer&) const = default;
};

/// The default memory is booked for the job's minimum, and is never more than those cores' part of
/// a node, so that jobs that ask for nothing run out of cores first. `--mem 0` is a whole node's.
Limits limits_for(const JobSpec& spec, const SiteOffer& offer);

/// Why no node could hold the job even when idle, if that is so.
std::optional<InputError> misfit(const Geometry& geometry, Megabytes memory,
                                 std::span<const NodeShape> shapes);

}  // namespace tercet

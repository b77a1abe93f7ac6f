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
    std::vector<NodeShape> shapes;  ///< Every node that has ever joined, whether it is up or not.
    Duration default_time{};
    Megabytes default_memory_per_core;

    bool operator==(const SiteOffer&) const = default;
};

/// Up to `each` of every kind of node. For a job of no more tasks than that, which asks for no
/// features, the functions below decide by it as by the whole.
SiteOffer sample_of(const SiteOffer& offer, std::int32_t each);

/// The job's geometry on as few nodes as will hold it, within what it asked for.
Geometry laid_out(const JobSpec& spec, const SiteOffer& offer);

/// The default memory is booked for the job's minimum on a node, and is never more than those
/// cores' part of one, so that jobs that ask for nothing run out of cores first. `--mem 0` is a
/// whole node's, as is the default for an exclusive job.
Limits limits_for(const JobSpec& spec, const SiteOffer& offer);

/// Why the nodes could not hold the job even when idle, if that is so.
std::optional<InputError> misfit(const Geometry& geometry, const Constraints& constraints,
                                 Megabytes memory, std::span<const NodeShape> shapes);

}  // namespace tercet

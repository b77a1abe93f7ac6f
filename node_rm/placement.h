// Which cores a job gets, once it is known how many.
#pragma once

#include "node_rm/topology.h"

namespace tercet {

/// Takes `count` of the `free` cores, as close together and as close to `near` as can be. Of the
/// gaps that are large enough it uses the smallest, so that large ones stay whole.
Cores take_cores(const Topology& topology, Cores& free, CoreCount count,
                 std::span<const CoreIndex> near = {});

/// A pool lists its ranks' cores one rank after another, in equal shares. This makes it `size`
/// long, taking from or giving back to `free`. Each rank keeps as many of its own cores as it
/// can and grows beside them, so that it stays near the memory that it has touched.
Cores resize_pool(const Topology& topology, Cores& free, const Cores& pool, std::uint32_t ranks,
                  CoreCount size);

/// One rank's part of a pool, by Equipartition.
std::span<const CoreIndex> share_of(const Cores& pool, std::uint32_t ranks, std::uint32_t rank);

}  // namespace tercet

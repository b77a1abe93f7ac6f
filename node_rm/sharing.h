// How many cores each job on a node gets: the first of the processor manager's two phases. The
// second, between one job's ranks, is `share_of` in placement.h.
#pragma once

#include <span>
#include <vector>

#include "bus/node_messages.h"

namespace tercet {

/// Every job gets its least, and what is left of `cores` goes to them in order of arrival.
std::vector<CoreCount> share_first_come(std::span<const Demand> jobs, CoreCount cores);

}  // namespace tercet

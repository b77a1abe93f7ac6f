// This process's slot in the page, through which the agent learns of it and of its team.
//
// A process that finds every slot held by a live one goes without, but is still bound and resized.
#pragma once

#include <cstdint>

#include "runtime_hooks/page.h"

namespace tercet::hooks {

/// Whether this process before an exec, or its parent, has already started as the same rank.
bool continues_a_rank(page::Page& page);

/// Takes a slot for a rank that is starting.
void announce_rank(page::Page& page);

/// Records the size of an outermost region's team, taking a slot if this is the first.
void publish_team(page::Page& page, std::uint32_t threads);

}  // namespace tercet::hooks

// What happens in every process of a job before its own code runs.
//
// Most of them are shells and small tools, so only a rank does more than read its environment.
#pragma once

namespace tercet::hooks {

/// Does the work of our constructor if that has not run yet. The loader puts only one library
/// first, and another may have asked for that too.
void ensure_started();

}  // namespace tercet::hooks

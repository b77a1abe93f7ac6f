// Starts a job's first process.
#pragma once

#include <vector>

#include "bus/errand.h"
#include "common/os/fd.h"

namespace tercet {

/// `terminal` holds the three streams of a `tercet run`, or is empty. Throws an InputError if the
/// program cannot be found, and an Error for any other failure. It says so in the job's output
/// too, once that is open.
pid_t launch(const Errand& errand, const os::Fd& script, std::vector<os::Fd> terminal);

}  // namespace tercet

// A daemon's sockets and clock: all that a Shell does without.
#pragma once

#include <string>

#include "bus/shell.h"
#include "common/os/process.h"

namespace tercet {

struct Endpoints {
    std::string listen;  ///< The socket for clients and for the daemons below, if any.
    std::string dial;    ///< The socket of the daemon above, if any.
    int wake_fd = -1;    ///< A turn is taken whenever this is readable.
};

/// Returns when one of `stop` has arrived.
void run_event_loop(Shell& shell, const Endpoints& endpoints, const os::Signals& stop);

}  // namespace tercet

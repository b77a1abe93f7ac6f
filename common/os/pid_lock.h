// The lock that a daemon holds while it lives. The kernel names its holder and drops it at any
// kind of death, so unlike a pid file it is never stale.
#pragma once

#include <optional>
#include <string>

#include "common/os/fd.h"

namespace tercet::os {

/// Empty if another process holds it and `wait` is false. The holder must not open the file again:
/// closing any descriptor of it drops the lock.
Fd take_lock(const std::string& path, bool wait = false);

std::optional<pid_t> lock_holder(const std::string& path);

}  // namespace tercet::os

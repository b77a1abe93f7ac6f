// Starts a job's first process.
#pragma once

#include <vector>

#include "bus/errand.h"
#include "common/error.h"
#include "common/os/fd.h"
#include "node_rm/host/job_folder.h"

namespace tercet {

/// The node had no room for the job's own files, so nothing of the job has run.
class NoRoom : public Error {
public:
    using Error::Error;
};

struct Launched {
    pid_t pid = 0;
    os::Fd complaints;  ///< From a process that was still to become the job's.

    /// Once it has exited. Throws what `launch` would have, had it waited.
    void require_success() const;
};

/// A job that owns no core runs on those of others, and gives way to them.
enum class CpuPriority { usual, lowest };

/// `terminal` holds the three streams of a `tercet run`, or is empty. The job's files are touched
/// only as its owner. Throws an InputError if the program cannot be found, and an Error for any
/// other failure. It says so in the job's output too, once that is open.
Launched launch(const Errand& errand, const JobFolder& folder, const os::Fd& script,
                std::vector<os::Fd> terminal, CpuPriority priority);

}  // namespace tercet

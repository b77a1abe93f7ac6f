// What a shepherd keeps of one job's files for the next, if that comes at once. Making and removing
// them would take a tenth of a trivial job's time, and a file system may wait on the disk for it.
#pragma once

#include <string>

#include "bus/errand.h"
#include "common/os/fd.h"
#include "node_rm/host/job_folder.h"

namespace tercet {

class Remains {
public:
    Remains() = default;
    Remains(const Remains&) = delete;
    Remains& operator=(const Remains&) = delete;
    ~Remains() { drop(); }

    /// Creates `folder`. The file at the errand's `script_path` may be another job's script.
    void prepare(const Errand& errand, const JobFolder& folder);
    /// Once no process of the job is left. Its folder is gone, and nothing that it wrote is kept.
    void clear_away(const Errand& errand, const JobFolder& folder, Duration run_time);

    bool empty() const { return script_.empty() && folder_.empty() && !removed_folder_; }
    void drop();

private:
    void keep_script(const Errand& errand);
    bool keep_folder(const Errand& errand, const JobFolder& folder);

    std::string script_;
    std::string folder_;  ///< Beside the script.
    /// Closing it frees its block, so that is put off until the next job runs.
    os::Fd removed_folder_;
};

}  // namespace tercet

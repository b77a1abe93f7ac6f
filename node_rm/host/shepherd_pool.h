// The agent's shepherds. Starting one costs as much as a trivial job, so idle ones are kept a
// while.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "common/ids.h"
#include "common/os/fd.h"
#include "common/time.h"
#include "node_rm/host/cgroup.h"

namespace tercet {

/// Exits once it is idle and this socket has been closed.
struct Shepherd {
    pid_t pid = 0;
    os::Fd socket;
};

class ShepherdPool {
public:
    ShepherdPool(const std::string& spool, const CgroupTree& cgroups);
    /// Waits for the idle ones to exit.
    ~ShepherdPool();

    Shepherd take();
    /// Starts one that does nothing but probe the node. It writes its verdict to `verdict`.
    pid_t start_probe(std::vector<std::string> arguments, const os::Fd& verdict);
    /// Whether it has yet to be reaped, so that its pid is still its own.
    bool has(pid_t shepherd) const { return shepherds_.contains(shepherd); }
    void give_back(Shepherd shepherd, Instant now);
    /// Lets long-idle shepherds go, and reaps those that have exited.
    void tidy(Instant now);

    /// Kills what a dead shepherd has left to us, its subreaper.
    void kill_orphans() const;

    /// Readable when a shepherd has news.
    int doorbell() const { return doorbell_.get(); }
    /// The attempts for which it has rung, each once.
    std::vector<AttemptId> take_rings() const;

    /// What to put in LD_PRELOAD for a job of this shepherd.
    std::string hooks_path(const Shepherd& shepherd) const;
    /// For the script of a job of our own user, alone, as scripts like to work in `$(dirname
    /// "$0")`. Making and removing one for each job would take as long as a trivial job does.
    std::string folder_of(const Shepherd& shepherd) const;

private:
    struct Idle {
        Shepherd shepherd;
        Instant since;
    };

    pid_t spawn(std::vector<std::string> arguments, const os::Fd& errands);

    std::string spool_;
    const CgroupTree& cgroups_;
    std::string program_;
    std::string hooks_path_;
    os::Fd hooks_;
    os::Fd doorbell_;
    os::Fd null_;
    std::vector<Idle> idle_;
    std::set<pid_t> shepherds_;  ///< All that we have started and not yet reaped.
};

/// The path by which other processes reach one of a shepherd's descriptors.
std::string shepherd_fd_path(pid_t shepherd, int fd);

}  // namespace tercet

// Processes and threads, as /proc shows them. Any of them may vanish at any moment, so a failed
// look gives an empty answer and no error.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <sys/types.h>

#include "common/environment.h"
#include "common/resources.h"

namespace tercet {

/// Who is whose parent, at about one moment.
class ProcessTree {
public:
    static ProcessTree read();

    /// Parents before children. Neither `setsid` nor a double fork takes a process out of the
    /// descendants of a subreaper.
    std::vector<pid_t> descendants_of(pid_t ancestor) const;
    std::vector<pid_t> children_of(pid_t parent) const;
    std::vector<pid_t> all() const;
    /// In seconds, with that of the children that it has waited for.
    double cpu_time_of(pid_t pid) const;

private:
    std::multimap<pid_t, pid_t> children_;
    std::map<pid_t, double> cpu_times_;
};

/// Kills the processes that `find` picks and their descendants, until it finds no new ones.
void kill_families(const std::function<std::vector<pid_t>(const ProcessTree&)>& find);

/// Stops all of them, and any that they start meanwhile.
void stop_descendants(pid_t ancestor);
void continue_descendants(pid_t ancestor);

/// False for a zombie too.
bool is_running(pid_t pid);
std::vector<pid_t> threads_of(pid_t pid);
/// Leaves out those that run in their parents' memory, as a child of `system` does until its exec.
/// Where the kernel will not tell, they stay.
std::vector<pid_t> with_own_memory(std::vector<pid_t> pids);
/// What they have resident. Pages of files and of shared memory count only for the process that has
/// most of them, as ranks map the same ones. To tell exactly would take a walk of every page table.
Megabytes memory_of(const std::vector<pid_t>& pids);
/// Their shares of what no file backs, exactly: after a fork, `memory_of` counts pages twice.
Megabytes exact_memory_of(const std::vector<pid_t>& pids);
/// As it was started with.
Environment environment_of(pid_t pid);
std::string proc_file(pid_t pid, const char* name);

/// Thread 0 is the caller.
CpuList binding_of(pid_t thread);
void bind_thread(pid_t thread, const CpuList& cpus);

}  // namespace tercet

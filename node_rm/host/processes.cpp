#include "node_rm/host/processes.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <set>

#include <linux/kcmp.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/os/files.h"
#include "common/parse.h"
#include "common/text.h"

namespace tercet {
namespace {

/// As many CPUs as Linux can be built for.
constexpr std::size_t max_cpus = 8192;
using Mask = std::array<cpu_set_t, max_cpus / CPU_SETSIZE>;

std::vector<pid_t> numbers_in(const std::string& folder) {
    std::vector<pid_t> numbers;
    for (const std::string& name : os::list_folder(folder)) {
        if (const auto number = whole_number(name)) numbers.push_back(static_cast<pid_t>(*number));
    }
    std::ranges::sort(numbers);
    return numbers;
}

struct Status {
    char state;
    pid_t parent;
    double cpu_time;
};

std::optional<Status> status_of(pid_t pid) {
    // "PID (NAME) STATE PARENT ...", where the name may hold anything. One read gets all of it.
    const std::string stat = os::try_read_file(fmt::format("/proc/{}/stat", pid), 0).value_or("");
    const std::size_t name_end = stat.rfind(") ");
    if (name_end == std::string::npos || stat.size() < name_end + 4) return std::nullopt;
    const auto fields = split(std::string_view{stat}.substr(name_end + 4), ' ');
    const auto number = [&](std::size_t field) {
        constexpr std::size_t first_field = 4;  // As proc(5) counts them.
        return field - first_field < fields.size()
                   ? whole_number(fields[field - first_field]).value_or(0)
                   : 0;
    };
    static const auto ticks_a_second = static_cast<double>(::sysconf(_SC_CLK_TCK));
    const auto ticks = static_cast<double>(number(14) + number(15) + number(16) + number(17));
    return Status{stat[name_end + 2], static_cast<pid_t>(number(4)), ticks / ticks_a_second};
}

/// Signals the processes that `find` picks, until it finds no new ones.
void signal_until_settled(int signal,
                          const std::function<std::vector<pid_t>(const ProcessTree&)>& find) {
    constexpr int max_rounds = 20;
    std::set<pid_t> signalled;
    for (int round = 0; round < max_rounds; ++round) {
        const std::size_t before = signalled.size();
        for (const pid_t pid : find(ProcessTree::read())) {
            if (signalled.insert(pid).second) ::kill(pid, signal);
        }
        if (signalled.size() == before) return;
    }
}

}  // namespace

ProcessTree ProcessTree::read() {
    ProcessTree tree;
    for (const pid_t pid : numbers_in("/proc")) {
        const auto status = status_of(pid);
        if (!status) continue;
        tree.children_.emplace(status->parent, pid);
        if (status->cpu_time > 0) tree.cpu_times_[pid] = status->cpu_time;
    }
    return tree;
}

std::vector<pid_t> ProcessTree::descendants_of(pid_t ancestor) const {
    std::vector<pid_t> family{ancestor};
    for (std::size_t i = 0; i < family.size(); ++i) {
        for (const pid_t child : children_of(family[i])) {
            // A pid that was reused while we read could close a loop.
            if (child != ancestor) family.push_back(child);
        }
    }
    family.erase(family.begin());
    return family;
}

std::vector<pid_t> ProcessTree::children_of(pid_t parent) const {
    std::vector<pid_t> pids;
    const auto [first, last] = children_.equal_range(parent);
    for (auto child = first; child != last; ++child) pids.push_back(child->second);
    return pids;
}

std::vector<pid_t> ProcessTree::all() const {
    std::vector<pid_t> pids;
    pids.reserve(children_.size());
    for (const auto& [parent, pid] : children_) pids.push_back(pid);
    return pids;
}

double ProcessTree::cpu_time_of(pid_t pid) const {
    const auto found = cpu_times_.find(pid);
    return found == cpu_times_.end() ? 0 : found->second;
}

void kill_families(const std::function<std::vector<pid_t>(const ProcessTree&)>& find) {
    signal_until_settled(SIGKILL, [&](const ProcessTree& tree) {
        std::vector<pid_t> families;
        for (const pid_t head : find(tree)) {
            std::ranges::copy(tree.descendants_of(head), std::back_inserter(families));
            families.push_back(head);
        }
        return families;
    });
}

// Parents stop first and go on last, so that none sees a child stopped and takes it for job
// control.

void stop_descendants(pid_t ancestor) {
    signal_until_settled(SIGSTOP,
                         [&](const ProcessTree& tree) { return tree.descendants_of(ancestor); });
}

void continue_descendants(pid_t ancestor) {
    std::vector<pid_t> family = ProcessTree::read().descendants_of(ancestor);
    std::ranges::reverse(family);
    for (const pid_t pid : family) ::kill(pid, SIGCONT);
}

bool is_running(pid_t pid) {
    const auto status = status_of(pid);
    return status && status->state != 'Z';
}

std::vector<pid_t> threads_of(pid_t pid) {
    return numbers_in(fmt::format("/proc/{}/task", pid));
}

std::vector<pid_t> with_own_memory(std::vector<pid_t> pids) {
    std::erase_if(pids, [](pid_t pid) {
        const auto status = status_of(pid);
        return !status || ::syscall(SYS_kcmp, pid, status->parent, KCMP_VM, 0, 0) == 0;
    });
    return pids;
}

Megabytes memory_of(const std::vector<pid_t>& pids) {
    std::uint64_t own_pages = 0;
    std::uint64_t shared_pages = 0;
    for (const pid_t pid : pids) {
        // "SIZE RESIDENT SHARED ...", in pages.
        const std::string statm = proc_file(pid, "statm");
        const auto fields = split(statm, ' ');
        if (fields.size() < 3) continue;
        const std::uint64_t resident = whole_number(fields[1]).value_or(0);
        const std::uint64_t shared = std::min(resident, whole_number(fields[2]).value_or(0));
        own_pages += resident - shared;
        shared_pages = std::max(shared_pages, shared);
    }
    static const auto page_bytes = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
    return Megabytes::of(((own_pages + shared_pages) * page_bytes + (1 << 20) - 1) >> 20);
}

Megabytes exact_memory_of(const std::vector<pid_t>& pids) {
    std::uint64_t kilobytes = 0;
    for (const pid_t pid : pids) {
        const std::string rollup = proc_file(pid, "smaps_rollup");
        for (const std::string_view line : split(rollup, '\n')) {
            if (!line.starts_with("Pss_Anon:") && !line.starts_with("Pss_Shmem:")) continue;
            kilobytes +=
                whole_number(split(trim(split(line, ':').back()), ' ').front()).value_or(0);
        }
    }
    return Megabytes::of(kilobytes / 1024);
}

Environment environment_of(pid_t pid) {
    return Environment::unpack(proc_file(pid, "environ"));
}

std::string proc_file(pid_t pid, const char* name) {
    return os::try_read_file(fmt::format("/proc/{}/{}", pid, name)).value_or("");
}

CpuList binding_of(pid_t thread) {
    Mask mask{};
    CpuList cpus;
    if (::sched_getaffinity(thread, sizeof mask, mask.data()) != 0) return cpus;
    const auto count = static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
    for (std::uint32_t cpu = 0; cpus.size() < count; ++cpu) {
        if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
    }
    return cpus;
}

void bind_thread(pid_t thread, const CpuList& cpus) {
    Mask mask{};
    for (const std::uint32_t cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
    ::sched_setaffinity(thread, sizeof mask, mask.data());
}

}  // namespace tercet

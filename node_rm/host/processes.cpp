#include "node_rm/host/processes.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <set>

#include <sched.h>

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
};

std::optional<Status> status_of(pid_t pid) {
    // "PID (NAME) STATE PARENT ...", where the name may hold anything. One read gets all of it.
    const std::string stat = os::try_read_file(fmt::format("/proc/{}/stat", pid), 0).value_or("");
    const std::size_t name_end = stat.rfind(") ");
    if (name_end == std::string::npos || stat.size() < name_end + 4) return std::nullopt;
    const std::string_view rest = std::string_view{stat}.substr(name_end + 4);
    const auto parent = whole_number(rest.substr(0, rest.find(' ')));
    return Status{stat[name_end + 2], static_cast<pid_t>(parent.value_or(0))};
}

}  // namespace

ProcessTree ProcessTree::read() {
    ProcessTree tree;
    for (const pid_t pid : numbers_in("/proc")) {
        if (const auto status = status_of(pid)) tree.children_.emplace(status->parent, pid);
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

void kill_families(const std::function<std::vector<pid_t>(const ProcessTree&)>& find) {
    constexpr int max_rounds = 20;
    std::set<pid_t> killed;
    for (int round = 0; round < max_rounds; ++round) {
        const std::size_t killed_before = killed.size();
        const ProcessTree tree = ProcessTree::read();
        for (const pid_t head : find(tree)) {
            std::vector<pid_t> family = tree.descendants_of(head);
            family.push_back(head);
            for (const pid_t pid : family) {
                if (killed.insert(pid).second) ::kill(pid, SIGKILL);
            }
        }
        if (killed.size() == killed_before) return;
    }
}

bool is_running(pid_t pid) {
    const auto status = status_of(pid);
    return status && status->state != 'Z';
}

std::vector<pid_t> threads_of(pid_t pid) {
    return numbers_in(fmt::format("/proc/{}/task", pid));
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

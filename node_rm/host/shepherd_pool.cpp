#include "node_rm/host/shepherd_pool.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/home.h"
#include "common/os/files.h"
#include "common/os/local_socket.h"
#include "common/os/process.h"
#include "common/parse.h"
#include "common/text.h"
#include "node_rm/host/processes.h"
#include "node_rm/shepherd/protocol.h"

namespace tercet {
namespace {

constexpr Duration max_idle_time = 10s;
constexpr std::string_view folder_prefix = "shepherd-";

os::Fd open_doorbell(const std::string& spool) {
    os::make_folders(spool);
    const std::string path = spool + "/doorbell";
    if (::mkfifo(path.c_str(), 0600) != 0 && errno != EEXIST) os::fail("create", path);
    // Both ways, so that it neither blocks, nor ends, nor raises SIGPIPE when one side is gone.
    return os::open_file(path, O_RDWR | O_NONBLOCK);
}

}  // namespace

ShepherdPool::ShepherdPool(const std::string& spool, const CgroupTree& cgroups)
    : spool_(spool),
      cgroups_(cgroups),
      program_(private_file("tercet-shepherd")),
      hooks_path_(private_file("libtercet_hooks.so")),
      hooks_(os::open_file(hooks_path_, O_RDONLY)),
      doorbell_(open_doorbell(spool)),
      null_(os::open_file("/dev/null", O_RDWR)) {
    if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) os::fail("become", "a subreaper");
}

ShepherdPool::~ShepherdPool() {
    for (Idle& idle : idle_) idle.shepherd.socket = {};
    for (const Idle& idle : idle_) ::waitpid(idle.shepherd.pid, nullptr, WUNTRACED);
}

Shepherd ShepherdPool::take() {
    while (!idle_.empty()) {
        Shepherd shepherd = std::move(idle_.back().shepherd);
        idle_.pop_back();
        if (::waitpid(shepherd.pid, nullptr, WNOHANG) == 0) return shepherd;
        shepherds_.erase(shepherd.pid);
    }
    auto [ours, theirs] = os::socket_pair();
    const pid_t pid = spawn({}, theirs);
    return {pid, std::move(ours)};
}

pid_t ShepherdPool::start_probe(std::vector<std::string> arguments, const os::Fd& verdict) {
    return spawn(std::move(arguments), verdict);
}

pid_t ShepherdPool::spawn(std::vector<std::string> arguments, const os::Fd& errands) {
    arguments.insert(arguments.begin(), program_);
    std::array<int, shepherd::page_fd + 1> fds{};
    fds.fill(null_.get());
    fds[STDERR_FILENO] = STDERR_FILENO;
    fds[shepherd::errands_fd] = errands.get();
    fds[shepherd::doorbell_fd] = doorbell_.get();
    fds[shepherd::hooks_fd] = hooks_.get();
    const pid_t pid = os::spawn(program_, arguments, {}, fds);
    shepherds_.insert(pid);
    cgroups_.take_in_shepherd(pid);
    return pid;
}

void ShepherdPool::give_back(Shepherd shepherd, Instant now) {
    idle_.push_back({std::move(shepherd), now});
}

void ShepherdPool::tidy(Instant now) {
    std::erase_if(idle_, [&](const Idle& idle) { return now - idle.since > max_idle_time; });
    for (pid_t child = 0; (child = ::waitpid(-1, nullptr, WNOHANG)) > 0;) shepherds_.erase(child);

    for (const std::string& name : os::list_folder(spool_)) {
        const auto pid = name.starts_with(folder_prefix)
                             ? whole_number(name.substr(folder_prefix.size()))
                             : std::nullopt;
        if (!pid || ::kill(static_cast<pid_t>(*pid), 0) == 0) continue;
        // One that was killed has left its job's script, and perhaps the job's own files.
        const std::filesystem::path folder = std::filesystem::path{spool_} / name;
        ::unlink((folder / shepherd::script_file).c_str());
        ::rmdir((folder / shepherd::spare_folder).c_str());
        if (::rmdir(folder.c_str()) != 0)
            ::rename(folder.c_str(), fmt::format("{}/left-by-{}", spool_, *pid).c_str());
    }
}

std::string ShepherdPool::folder_of(const Shepherd& shepherd) const {
    return fmt::format("{}/{}{}", spool_, folder_prefix, shepherd.pid);
}

void ShepherdPool::kill_orphans() const {
    kill_families([&](const ProcessTree& tree) {
        std::vector<pid_t> orphans = tree.children_of(::getpid());
        std::erase_if(orphans, [&](pid_t child) { return shepherds_.contains(child); });
        return orphans;
    });
}

std::vector<AttemptId> ShepherdPool::take_rings() const {
    std::array<shepherd::Ring, 64> rings;
    const ssize_t bytes = std::max<ssize_t>(::read(doorbell_.get(), rings.data(), sizeof rings), 0);
    std::vector<AttemptId> attempts;
    for (const auto& ring : std::span{rings}.first(bytes / sizeof(shepherd::Ring))) {
        const AttemptId attempt{JobId{ring.job}, static_cast<std::uint32_t>(ring.attempt)};
        if (std::ranges::count(attempts, attempt) == 0) attempts.push_back(attempt);
    }
    return attempts;
}

std::string ShepherdPool::hooks_path(const Shepherd& shepherd) const {
    // LD_PRELOAD has no way to quote these.
    if (hooks_path_.find_first_of(": $") == std::string::npos) return hooks_path_;
    return shepherd_fd_path(shepherd.pid, shepherd::hooks_fd);
}

std::string shepherd_fd_path(pid_t shepherd, int fd) {
    return fmt::format("/proc/{}/fd/{}", shepherd, fd);
}

}  // namespace tercet

#include "node_rm/shepherd/launch.h"

#include <array>
#include <cerrno>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/idiom.h"
#include "common/os/files.h"
#include "common/os/process.h"
#include "common/os/umask.h"
#include "common/os/users.h"
#include "common/text.h"
#include "node_rm/host/cgroup.h"
#include "node_rm/shepherd/protocol.h"
#include "node_rm/steps/job_files.h"

namespace tercet {
namespace {

constexpr char not_found = 'n';
constexpr char no_room = 'r';
constexpr char other_failure = 'f';

os::Fd open_output(const std::string& path, bool is_shared) {
    // Not blocking, or a named pipe with no reader would hang us.
    const int flags =
        O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_NONBLOCK | (is_shared ? 0 : O_TRUNC);
    os::Fd file{::open(path.c_str(), flags | O_CLOEXEC, 0666)};
    if (!file && errno == ENOENT) os::make_folders(os::folder_of(path));
    if (!file) file = os::open_file(path, flags, 0666);
    ::fcntl(file.get(), F_SETFL, O_APPEND);
    return file;
}

void copy_script(const os::Fd& script, const std::string& path) {
    // Over what is there, since to empty a file and fill it makes ext4 write it out.
    os::Fd copy{::open(path.c_str(), O_WRONLY | O_CLOEXEC)};
    if (!copy) {
        ::mkdir(os::folder_of(path).c_str(), 0700);
        copy = os::open_file(path, O_WRONLY | O_CREAT, 0700);
    }
    off_t offset = 0;
    while (const ssize_t count = ::sendfile(copy.get(), script.get(), &offset, max_script_bytes)) {
        if (count < 0) os::fail("write", path);
    }
    if (::lseek(copy.get(), 0, SEEK_END) != offset && ::ftruncate(copy.get(), offset) != 0)
        os::fail("write", path);
}

/// Returns the pid of what it has started, or never.
using Start = pid_t (*)(const std::string& file, std::span<const std::string> words,
                        const Errand& errand, std::span<const int> streams);

pid_t spawn(const std::string& file, std::span<const std::string> words, const Errand& errand,
            std::span<const int> streams) {
    return os::spawn_quickly(file, words, errand.environment, streams, shepherd::ignored_signals);
}

pid_t execute(const std::string& file, std::span<const std::string> words, const Errand& errand,
              std::span<const int> streams) {
    for (int stream = STDERR_FILENO; stream >= STDIN_FILENO; --stream)
        ::dup2(streams[stream], stream);
    os::execute(file, words, Environment{errand.environment});
}

pid_t start_in_workdir(const Errand& errand, Start start, std::span<const int> streams) {
    const Program& program = errand.program;
    // The interpreter is run, not the script, so that the spool may be mounted noexec.
    std::vector<std::string> words;
    if (!program.script.empty()) words = script_command(program.interpreter, errand.script_path);
    words.insert(words.end(), program.arguments.begin(), program.arguments.end());

    if (::chdir(program.workdir.c_str()) != 0)
        os::fail("enter the working folder", program.workdir);
    const std::string file =
        os::find_program(words.at(0), Environment{errand.environment}, program.workdir);
    const os::BorrowedLimits limits{program.soft_limits};
    return start(file, words, errand, streams);
}

pid_t open_and_start(const Errand& errand, Start start, const JobFolder& folder,
                     const os::Fd& script, std::vector<os::Fd> terminal) {
    const Program& program = errand.program;
    try {
        if (!program.script.empty()) copy_script(script, errand.script_path);
        write_job_files(folder.inner(), errand.crew, Environment{errand.environment});
        if (program.idiom.pbs) write_node_file(folder.inner(), Environment{errand.environment});
    } catch (const os::Exhausted& error) {
        throw NoRoom{error.what()};
    }
    const os::BorrowedUmask mask{program.umask};

    terminal.resize(3);
    os::Fd& input = terminal[STDIN_FILENO];
    os::Fd& output = terminal[STDOUT_FILENO];
    os::Fd& error = terminal[STDERR_FILENO];
    if (!program.input.empty()) {
        input = os::open_file(program.input, O_RDONLY | O_NOCTTY | O_NONBLOCK);
        ::fcntl(input.get(), F_SETFL, 0);
    }
    if (!input) input = os::open_file("/dev/null", O_RDONLY);
    if (!program.output.empty()) {
        output = open_output(program.output, errand.shares_output);
        error = {};
    }
    if (!program.error.empty() && program.error != program.output) {
        error = open_output(program.error, errand.shares_error);
    }
    const std::array streams{input.get(), output.get(), error ? error.get() : output.get()};

    try {
        return start_in_workdir(errand, start, streams);
    } catch (const Error& problem) {
        // `tercet run` prints the reason itself.
        if (program.terminal.empty()) {
            const std::string line = fmt::format("tercet: {}\n", problem.what());
            [[maybe_unused]] const ssize_t written = ::write(streams[2], line.data(), line.size());
        }
        throw;
    }
}

/// In a session of its own. A kernel with autogroups shares CPUs between sessions first, and heeds
/// a process's nice value only within its own.
void give_way() {
    constexpr int lowest = 19;
    if (::setpriority(PRIO_PROCESS, 0, lowest) != 0) os::fail("lower", "the job's priority");
    const os::Fd group{::open("/proc/self/autogroup", O_WRONLY | O_CLOEXEC)};
    const std::string text = std::to_string(lowest);
    [[maybe_unused]] const ssize_t written = ::write(group.get(), text.data(), text.size());
}

/// In a child of the shepherd. It lets go of all that is the shepherd's before it becomes the user.
[[noreturn]] void become_job(const Errand& errand, const JobFolder& folder, const os::Fd& script,
                             const std::vector<os::Fd>& terminal, CpuPriority priority,
                             int complaints) {
    constexpr int complaints_fd = 3;
    constexpr int script_fd = 4;
    try {
        Cgroup{errand.cgroup}.enter();
        std::array fds{STDIN_FILENO, STDIN_FILENO, STDIN_FILENO, complaints,
                       script ? script.get() : STDIN_FILENO};
        for (std::size_t stream = 0; stream < terminal.size(); ++stream)
            fds.at(stream) = terminal[stream].get();
        os::detach(fds);
        complaints = complaints_fd;
        for (const int fd : {complaints_fd, script_fd}) ::fcntl(fd, F_SETFD, FD_CLOEXEC);
        if (priority == CpuPriority::lowest) give_way();
        os::become(errand.owner.uid, errand.owner.gid);
        if (errand.program.pty) ::ioctl(STDIN_FILENO, TIOCSCTTY, 0);

        std::vector<os::Fd> streams;
        streams.reserve(terminal.size());
        for (int stream = 0; stream < std::ssize(terminal); ++stream)
            streams.emplace_back(::fcntl(stream, F_DUPFD_CLOEXEC, script_fd + 1));
        open_and_start(errand, execute, folder, os::Fd{script_fd}, std::move(streams));
    } catch (const std::exception& error) {
        char kind = dynamic_cast<const InputError*>(&error) ? not_found : other_failure;
        if (dynamic_cast<const NoRoom*>(&error)) kind = no_room;
        const std::string text = kind + std::string{error.what()}.substr(0, 2048);
        [[maybe_unused]] const ssize_t written = ::write(complaints, text.data(), text.size());
    }
    ::_exit(1);
}

}  // namespace

void Launched::require_success() const {
    std::array<char, 4096> text{};
    if (!complaints || ::read(complaints.get(), text.data(), text.size() - 1) <= 0) return;
    if (text.front() == not_found) throw InputError{text.data() + 1};
    if (text.front() == no_room) throw NoRoom{text.data() + 1};
    throw Error{text.data() + 1};
}

Launched launch(const Errand& errand, const JobFolder& folder, const os::Fd& script,
                std::vector<os::Fd> terminal, CpuPriority priority) {
    // Spawning is faster than forking, but cannot do these.
    if (errand.owner.uid == ::geteuid() && errand.cgroup.empty() && !errand.program.pty &&
        priority == CpuPriority::usual)
        return {open_and_start(errand, spawn, folder, script, std::move(terminal))};

    // We do not wait for the exec: the user could hold that up for ever.
    auto [complaints, its_end] = os::make_pipe(O_NONBLOCK);
    const pid_t pid = ::fork();
    if (pid < 0) os::fail("start", "a process");
    if (pid == 0) become_job(errand, folder, script, terminal, priority, its_end.get());
    return {pid, std::move(complaints)};
}

}  // namespace tercet

#include "node_rm/shepherd/launch.h"

#include <array>
#include <cerrno>

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/os/files.h"
#include "common/os/process.h"
#include "common/text.h"

namespace tercet {
namespace {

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
    ::mkdir(os::folder_of(path).c_str(), 0700);
    const os::Fd copy = os::open_file(path, O_WRONLY | O_CREAT | O_TRUNC, 0700);
    off_t offset = 0;
    while (const ssize_t count = ::sendfile(copy.get(), script.get(), &offset, max_script_bytes)) {
        if (count < 0) os::fail("write", path);
    }
}

/// The shepherd takes on the job's limits just long enough to pass them down.
class BorrowedLimits {
public:
    explicit BorrowedLimits(const os::SoftLimits& limits) { os::set_soft_limits(limits); }
    BorrowedLimits(const BorrowedLimits&) = delete;
    BorrowedLimits& operator=(const BorrowedLimits&) = delete;
    ~BorrowedLimits() { os::set_soft_limits(own_); }

private:
    os::SoftLimits own_ = os::soft_limits();
};

pid_t spawn_in_workdir(const Errand& errand, const os::Fd& script, std::span<const int> streams) {
    const Program& program = errand.program;
    // The interpreter is run, not the script, so that the spool may be mounted noexec.
    std::vector<std::string> words = program.interpreter;
    if (script) words.push_back(errand.script_path);
    words.insert(words.end(), program.arguments.begin(), program.arguments.end());

    if (::chdir(program.workdir.c_str()) != 0)
        os::fail("enter the working folder", program.workdir);
    const std::string file =
        os::find_program(words.at(0), Environment{errand.environment}, program.workdir);
    const BorrowedLimits limits{program.soft_limits};
    return os::spawn(file, words, errand.environment, streams);
}

}  // namespace

pid_t launch(const Errand& errand, const os::Fd& script, std::vector<os::Fd> terminal) {
    const Program& program = errand.program;
    ::umask(077);
    if (script) copy_script(script, errand.script_path);
    ::umask(program.umask);

    terminal.resize(3);
    os::Fd& input = terminal[STDIN_FILENO];
    os::Fd& output = terminal[STDOUT_FILENO];
    os::Fd& error = terminal[STDERR_FILENO];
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
        return spawn_in_workdir(errand, script, streams);
    } catch (const Error& problem) {
        // `tercet run` prints the reason itself.
        if (program.terminal.empty()) {
            const std::string line = fmt::format("tercet: {}\n", problem.what());
            [[maybe_unused]] const ssize_t written = ::write(streams[2], line.data(), line.size());
        }
        throw;
    }
}

}  // namespace tercet

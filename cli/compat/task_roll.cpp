#include "cli/compat/task_roll.h"

#include <csignal>

#include <fcntl.h>
#include <unistd.h>

#include "cli/command.h"
#include "common/error.h"
#include "common/os/files.h"
#include "common/os/process.h"
#include "common/parse.h"
#include "common/text.h"
#include "node_rm/host/processes.h"

namespace tercet::compat {
namespace {

/// Stands on a roll in place of a pid, before a signal that ends the step.
constexpr std::string_view ending_mark = "end";

using RollEntry = std::pair<std::string, std::string>;

/// Adds `line` and only then reads, so that of a task and a signal at least one finds the other.
std::vector<RollEntry> add_and_read(const Environment& environment, std::string_view step,
                                    const std::string& line) {
    const std::string folder{environment.get(variable::folder).value()};
    const std::string path =
        fmt::format("{}/roll-{}.{}", folder, environment.get(variable::node).value_or(""), step);
    os::make_folders(folder);
    os::write_all(os::open_file(path, O_WRONLY | O_CREAT | O_APPEND).get(), line, path);
    std::vector<RollEntry> entries;
    const std::string text = os::try_read_file(path).value_or("");
    for (const std::string_view each : split(text, '\n')) {
        if (const auto fields = split(each, ' '); fields.size() == 2)
            entries.emplace_back(fields[0], fields[1]);
    }
    return entries;
}

/// Tells a process from a later one with its pid. Empty if there is none.
std::string birth_of(pid_t pid) {
    constexpr std::size_t start_time_field = 20;
    const std::string stat = proc_file(pid, "stat");
    if (stat.empty()) return {};
    const auto fields = split(std::string_view{stat}.substr(stat.rfind(')')), ' ');
    return std::string{fields.at(start_time_field)};
}

void mask_termination(int how) {
    sigset_t termination;
    ::sigemptyset(&termination);
    ::sigaddset(&termination, SIGTERM);
    ::sigaddset(&termination, SIGCONT);  // It comes with SIGTERM, and mpirun would announce it.
    ::sigprocmask(how, &termination, nullptr);
}

}  // namespace

void join_roll(const Environment& environment) {
    ::setpgid(0, 0);
    mask_termination(SIG_UNBLOCK);
    const std::string own = fmt::format("{} {}\n", ::getpid(), birth_of(::getpid()));
    for (const auto& [mark, signal] :
         add_and_read(environment, environment.get("SLURM_STEP_ID").value_or(""), own)) {
        if (mark == ending_mark) ::raise(parse_count(signal, NSIG));
    }
}

void signal_tasks(const Environment& environment, std::string_view step, int signal) {
    const bool ends = signal == SIGTERM || signal == SIGINT || signal == SIGHUP ||
                      signal == SIGQUIT || signal == SIGKILL;
    const std::string line = ends ? fmt::format("{} {}\n", ending_mark, signal) : "";
    for (const auto& [number, birth] : add_and_read(environment, step, line)) {
        const auto pid = static_cast<pid_t>(whole_number(number).value_or(0));
        if (pid > 1 && birth_of(pid) == birth) ::kill(-pid, signal);
    }
}

int run_signaller(const Words& words) {
    signal_tasks(Environment::of_this_process(), words.at(1), parse_count(words.at(2), NSIG));
    return exit_success;
}

int run_launcher(const Words& words) {
    mask_termination(SIG_BLOCK);
    os::execute(words.at(1), std::span{words}.subspan(1), Environment::of_this_process());
}

}  // namespace tercet::compat

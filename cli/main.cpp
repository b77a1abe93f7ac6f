// tercet: finds the command and runs it.
#include <algorithm>
#include <array>

#include "cli/commands/commands.h"
#include "common/home.h"
#include "common/os/process.h"
#include "common/text.h"

namespace tercet {
namespace {

struct Entry {
    std::string_view name;
    std::string_view summary;
    int (*run)(const Words&);  ///< Null if it lives in tercet-tools.
};

constexpr auto entries = std::to_array<Entry>({
    {"up", "Start Tercet on this machine, or revive its daemons", nullptr},
    {"down", "Stop the daemons", nullptr},
    {"status", "List the daemons", nullptr},
    {"pilot", "Run Tercet inside a Slurm allocation, for you alone", nullptr},
    {"submit", "Queue a script or a command, and print its id", command::submit},
    {"run", "Run a command as a job, in the foreground", command::run},
    {"compat-path", "Print the folder of sbatch, srun, squeue and the like", command::compat_path},
    {"jobs", "List jobs", command::jobs},
    {"show", "Show one job, with its processes and their cores", command::show},
    {"why", "Say why a job waits, and when it should start", command::why},
    {"predict", "Predict a job's run time and memory before you submit it", command::predict},
    {"prime", "Teach the predictor from another scheduler's log", nullptr},
    {"logs", "Print a job's output", command::logs},
    {"wait", "Wait for jobs to end", command::wait},
    {"cancel", "End jobs, or take them out of the queue", command::cancel},
    {"hold", "Keep pending jobs from starting", command::hold},
    {"release", "Let held jobs start", command::release},
    {"suspend", "Stop running jobs, and free their cores", command::suspend},
    {"resume", "Let suspended jobs go on, or drained nodes take jobs", command::resume},
    {"resize", "Change a job's cores", command::resize},
    {"update", "Change a job that has not started", command::update},
    {"requeue", "End running jobs, and queue them again", command::requeue},
    {"sites", "List the sites, their load and their predicted starts", command::sites},
    {"nodes", "List the nodes and what they have free", command::nodes},
    {"top", "Watch the nodes, and how well jobs use their cores", command::top},
    {"queues", "List the queues, the levels of service and the limits", command::queues},
    {"accounts", "List the accounts' balances and the fair shares", command::accounts},
    {"reservations", "List the cores that are set aside, and for whom", command::reservations},
    {"report", "Say how the sites have been used, or export their history", nullptr},
    {"info", "Query jobs, nodes, sites and more, as a table, JSON or XML", nullptr},
    {"diag", "Show where the daemons' time goes, and who calls them", command::diag},
    {"reload", "Put changed settings into force", nullptr},
    {"backup", "Copy the stores to a folder, while jobs run", nullptr},
    {"restore", "Go back to a backup", nullptr},
    {"drain", "Let nodes finish their jobs, and give them no more", command::drain},
    {"keygen", "Make a key, to join a cluster or a grid", command::keygen},
    {"enrol", "Let a host or a site join, or list those that may", command::enrol},
    {"revoke", "Shut a host or a site out", command::revoke},
    {"credential", "Issue, use, renew or revoke a grid user's credential", command::credential},
    {"trace", "Export what happened to jobs: XML, Paraver, Perfetto or a page", nullptr},
    {"check", "Try whether a command is safe to run as --malleable", nullptr},
    {"simulate", "Replay a machine's job log, and compare policies on it", nullptr},
});

std::string overview() {
    std::string text =
        "Usage: tercet COMMAND [OPTIONS]\n\n"
        "Schedules MPI+OpenMP jobs, and moves cores between them while they run.\n\nCommands:\n";
    for (const Entry& entry : entries)
        text += fmt::format("  {:13} {}\n", entry.name, entry.summary);
    return text +
           "\nTo begin:\n  tercet up\n  tercet submit -c 1-4 --malleable -- mpirun ./app\n\n"
           "'tercet COMMAND --help' says more. TERCET_HOME names the installation's folder\n"
           "(default ~/.local/state/tercet).\n";
}

int dispatch(Words words) {
    // So that `tercet --json jobs` works like `tercet jobs --json`.
    if (words.size() > 1 && words[0] == "--json") std::swap(words[0], words[1]);
    if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
    if (words.empty()) throw InputError{"A command is missing.\n", overview()};

    const std::string name = words.front();
    if (name == "--help" || name == "-h" || name == "help") {
        fmt::print("{}", overview());
        return exit_success;
    }
    if (name == "--version") {
        fmt::print("tercet {}\n", TERCET_VERSION);
        return exit_success;
    }
    const auto* entry = std::ranges::find(entries, name, &Entry::name);
    if (entry == entries.end()) {
        Words names;
        for (const Entry& known : entries) names.emplace_back(known.name);
        throw InputError{fmt::format("There is no command {}.", in_quotes(name)),
                         suggestion(name, names, "List the commands: tercet --help")};
    }
    if (entry->run) return entry->run({words.begin() + 1, words.end()});
    words.insert(words.begin(), "tercet");
    os::execute(private_file("tercet-tools"), words, Environment::of_this_process());
}

}  // namespace
}  // namespace tercet

int main(int argc, char** argv) {
    return tercet::guarded_main([&] { return tercet::dispatch({argv + 1, argv + argc}); });
}

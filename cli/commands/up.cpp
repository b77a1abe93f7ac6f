#include <algorithm>
#include <array>
#include <csignal>
#include <map>

#include <fcntl.h>
#include <sys/wait.h>

#include "cli/commands/commands.h"
#include "cli/installation.h"
#include "cli/settings.h"
#include "common/os/files.h"
#include "common/os/process.h"
#include "common/parse.h"
#include "common/text.h"

namespace tercet::command {
namespace {

constexpr Duration start_patience = 60s;

/// Starts the daemons that are down, and sees all of them ready.
class Starter {
public:
    Starter(const Home& home, const Config& config) : home_(home), config_(config) {}

    void bring_up() {
        try {
            if (!await(start_patience, [&] { return step(); })) {
                throw Error{"The daemons did not become ready.",
                            "See their logs in " + home_.root() + "/log."};
            }
        } catch (const Error&) {
            for (const auto& [stem, child] : children_) {
                if (::waitpid(child.pid, nullptr, WNOHANG) != 0) continue;
                ::kill(child.pid, SIGKILL);
                ::waitpid(child.pid, nullptr, 0);
            }
            throw;
        }
    }

    bool started_any() const { return !children_.empty(); }

private:
    struct Child {
        pid_t pid;
        os::Fd log;  ///< Open for reading, at the point where this run's lines begin.
    };

    /// Looks again each time, since a daemon that was killed just now may still hold its lock.
    bool step() {
        const std::vector<DaemonStatus> statuses = daemon_statuses(home_, config_);
        bool all_run = true;
        for (const auto& [daemon, pid] : statuses) {
            all_run &= pid.has_value();
            if (children_.contains(daemon.stem())) {
                require_alive(daemon);
            } else if (!pid) {
                start(daemon);
            }
        }
        return all_run && are_joined(statuses);
    }

    void start(const DaemonId& daemon) {
        Environment environment = Environment::of_this_process();
        if (is_inside_job_of(home_, config_)) {
            throw Error{
                fmt::format(
                    "Cannot start {} from inside one of its own jobs: it would end with the job.",
                    daemon.describe()),
                "Run 'tercet up' outside the job."};
        }
        environment.withdraw();
        environment.set(variable::home, home_.root());
        Words words{public_program("tercetd"), std::string{name_of(daemon.role)}};
        if (daemon.role == Role::node) words.push_back(daemon.name);

        const os::Fd null = os::open_file("/dev/null", O_RDONLY);
        const os::Fd log = os::open_file(home_.log(daemon), O_WRONLY | O_CREAT | O_APPEND);
        os::Fd reader = os::open_file(home_.log(daemon), O_RDONLY);
        ::lseek(reader.get(), 0, SEEK_END);
        const pid_t pid = os::spawn(words[0], words, environment.entries(),
                                    std::array{null.get(), log.get(), log.get()});
        children_.emplace(daemon.stem(), Child{pid, std::move(reader)});
    }

    void require_alive(const DaemonId& daemon) const {
        const Child& child = children_.at(daemon.stem());
        if (::waitpid(child.pid, nullptr, WNOHANG) == 0) return;
        throw Error{
            fmt::format("Could not start {}. {} says:", daemon.describe(), home_.log(daemon)),
            std::string{trim(os::read_rest(child.log.get()).value_or(""))}};
    }

    /// Whether these very agents have joined the site, and the broker knows what the site knows.
    bool are_joined(const std::vector<DaemonStatus>& statuses) const {
        try {
            for (const NodeStatus& node : ask<NodesReply>(Role::site, NodesCall{}).nodes) {
                const auto is_it = [&](const DaemonStatus& status) {
                    return status.pid == node.agent_pid;
                };
                if (!node.up || std::ranges::none_of(statuses, is_it)) return false;
            }
            return ask<SyncReply>(Role::broker, SyncCall{}).silent_sites.empty();
        } catch (const NotRunning&) {
            return false;
        } catch (const NoAnswer&) {
            return false;
        }
    }

    template <typename Reply>
    Reply ask(Role role, Body call) const {
        Client client{home_, role};
        client.set_patience(1s);
        return client.call<Reply>(std::move(call));
    }

    const Home& home_;
    const Config& config_;
    std::map<std::string, Child> children_;
};

void announce(const Home& home, bool was_down) {
    const auto site = Client{home, Role::site}.call<NodesReply>(NodesCall{});
    const NodeShape& shape = site.nodes.at(0).shape;
    fmt::print("Tercet is {} in {}: {} of {} and {}, policy {}.\n", was_down ? "up" : "already up",
               printable(home.root()),
               counted(std::ssize(site.nodes), shape.is_virtual ? "virtual node" : "node"),
               counted(shape.cores.value(), shape.virtual_cpus ? "virtual core" : "core"),
               to_string(shape.memory), site.policy);
}

}  // namespace

int up(const Words& words) {
    SettingsRequest request;
    ConfigChanges& changes = request.changes;
    using Text = const std::string&;
    const Invocation invocation = parse_command(
        {.usage = "up [--config FILE] [--policy P] [--nodes N] [--cpus N]",
         .about =
             "Starts a broker, a site and its node agents on this machine, for you alone, and\n"
             "returns when they are ready. Run again, it revives those that are down. Settings\n"
             "are kept in tercet.toml in TERCET_HOME, and hold until you change them.",
         .options =
             {{0, "config", "FILE", "Take the settings from this file",
               [&](Text text) { request.file = text; }},
              {0, "policy", "P",
               "cpum (default): shrink malleable jobs to let the\nnext one in. fifo: a job keeps "
               "what it started with",
               [&](Text text) { changes.policy = Policy::preset(text); }},
              {0, "nodes", "N", "Divide the machine into N virtual nodes",
               [&](Text text) { changes.nodes = parse_count(text, max_local_nodes); }},
              {0, "cpus", "N", "Cores on each node; they are virtual if the\nmachine has too few",
               [&](Text text) { changes.cpus = CoreCount{parse_count(text, max_node_cores)}; }}}},
        words);

    const Home home = Home::from_environment();
    home.prepare();
    const os::Fd lock = lock_installation(home);
    const Config config = settle_settings(home, request);
    // Inherited as ignored, it would hide the death of a daemon from us, and of a job from them.
    std::signal(SIGCHLD, SIG_DFL);
    enter_cpuset(home);
    Starter starter{home, config};
    starter.bring_up();
    invocation.json ? print_daemons(home, daemon_statuses(home, config), true)
                    : announce(home, starter.started_any());
    return exit_success;
}

}  // namespace tercet::command

// tercetd runs one daemon of the installation in TERCET_HOME, in the foreground.
#include <csignal>
#include <cstdio>

#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/config_file.h"
#include "common/error.h"
#include "common/log.h"
#include "common/os/files.h"
#include "common/os/pid_lock.h"
#include "common/reloading.h"
#include "common/remote_broker.h"
#include "common/text.h"
#include "daemon/batch_role.h"
#include "daemon/http_keeper.h"
#include "daemon/roles.h"
#include "info_system/provider_list.h"

namespace tercet {
namespace {

constexpr const char* usage =
    R"(Usage: tercetd [--config FILE] broker | site [NAME] | agent | node NAME

Runs one daemon of the installation in TERCET_HOME, in the foreground. 'agent'
is this host's node or login agent, and 'node' one of several virtual nodes.
'site' needs a NAME only for the second or a later one of local.sites.

With --config it takes its settings from FILE, as under systemd. Otherwise it
has those of the last 'tercet up', which starts all daemons for you.
SIGHUP makes it reload them, as 'tercet reload' makes all of a host's.)";

DaemonId daemon_named(const std::vector<std::string>& words, const Config& config) {
    const bool has_name = words.size() == 2;
    std::vector<std::string> others;
    for (const DaemonId& daemon : config.daemons()) {
        const bool is_agent = !has_name && daemon.role >= Role::node;
        if (words[0] != (is_agent ? "agent" : name_of(daemon.role))) continue;
        if (!has_name || words[1] == daemon.name) return daemon;
        others.push_back(daemon.name);
    }
    if (!others.empty()) {
        throw InputError{fmt::format("There is no {} {}.", words[0], in_quotes(words[1])),
                         fmt::format("The {}s are: {}.", words[0], join(others, ", "))};
    }
    throw InputError{fmt::format("By its settings, this host runs no {}.", words[0]),
                     "A host with an [agent] section runs that alone. Any other runs the broker, "
                     "its local.sites, and their local.nodes."};
}

void require_usage(const std::vector<std::string>& words) {
    const bool is_one_word =
        words.size() == 1 && (words[0] == "broker" || words[0] == "site" || words[0] == "agent");
    const bool has_name = words.size() == 2 && (words[0] == "site" || words[0] == "node");
    if (!is_one_word && !has_name) throw InputError{usage};
}

/// Makes `file` the settings in force, as `tercet up` would.
Config adopt_settings(const Home& home, const std::string& file) {
    const auto text = os::try_read_file(file);
    if (!text) os::fail("read", file);
    Config config;
    try {
        config = parse_config(*text, file);
    } catch (const InputError& error) {
        // A file that was refused must not keep a daemon that has died from coming back.
        if (settings_source(home) != os::absolute_path(file)) throw;
        fmt::print(stderr, "{}\nThe settings that were last in force stay so.\n", error.what());
        return parse_config(read_settings(home.running_config()), home.running_config());
    }
    home.prepare();
    const os::Fd lock = os::take_lock(home.installation_lock(), true);
    os::replace_file(home.running_config(), *text);
    set_settings_source(home, os::absolute_path(file));
    home.advertise(config);
    return config;
}

Config settings_in_force(const Home& home) {
    home.require_ours();
    const auto text = os::try_read_file(home.running_config());
    if (!text) throw Error{"No installation is set up in " + home.root() + ".", "Run: tercet up"};
    return parse_config(*text, home.running_config());
}

/// Puts the settings of the information system into force. No job is to suffer if that fails.
void serve_information(const Home& home, const Config& config, HttpKeeper& http) {
    try {
        info::publish_providers(home, config.providers);
        http.restart(config.http.is_on());
    } catch (const std::exception& error) {
        log::error(printable(error.what()));
    }
}

void run(std::vector<std::string> words) {
    std::optional<std::string> file;
    if (words.size() > 2 && words[0] == "--config") {
        file = words[1];
        words.erase(words.begin(), words.begin() + 2);
    }
    require_usage(words);

    const os::Signals signals{SIGTERM, SIGINT, SIGHUP};
    // A broken pipe or a file size limit must come back as an error, not end the daemon.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    // In a pilot, scancel --signal reaches every process. What we start gets the defaults back.
    std::signal(SIGUSR1, SIG_IGN);
    std::signal(SIGUSR2, SIG_IGN);
    // Left to itself, glibc keeps the memory that one large script has passed through.
    ::mallopt(M_MMAP_THRESHOLD, 1 << 20);
    // But setting that has it give back, and ask again for, the memory of every turn.
    ::mallopt(M_TRIM_THRESHOLD, 4 << 20);
    ::umask(077);
    // Each client and each running job takes descriptors. Jobs get their submitters' limits.
    if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        ::setrlimit(RLIMIT_NOFILE, &files);
    }

    const Home home = Home::from_environment();
    require_no_remote_broker(home);
    const Config config = file ? adopt_settings(home, *file) : settings_in_force(home);
    const DaemonId daemon = daemon_named(words, config);

    const os::Fd lock = os::take_lock(home.lock(daemon));
    if (!lock) throw Error{fmt::format("Cannot start: {} is already running.", daemon.describe())};
    if (::chdir("/") != 0) os::fail("enter", "/");
    log::open(home.log(daemon));
    log::info(fmt::format("Started, version {}, pid {}.", TERCET_VERSION, ::getpid()));

    if (daemon.role == Role::site && daemon.site == 0 && !config.batch) require_no_batch_jobs(home);
    LiveSettings live{home, daemon, config};
    HttpKeeper http{home};
    if (daemon.role == Role::broker || config.agent) {
        serve_information(home, config, http);
        live.on_reload([&] { serve_information(home, live.config(), http); });
    }
    switch (daemon.role) {
    case Role::broker: run_broker(home, live, signals); break;
    case Role::site:
        config.batch ? run_batch_site(home, live, signals) : run_site(home, live, daemon, signals);
        break;
    case Role::node: run_node(home, live, daemon, signals); break;
    case Role::login: run_login_agent(home, live, signals); break;
    }
    log::info("Stopped.");
}

}  // namespace
}  // namespace tercet

int main(int argc, char** argv) {
    using namespace tercet;
    try {
        const std::vector<std::string> words{argv + 1, argv + argc};
        if (words.size() == 1 && (words[0] == "--help" || words[0] == "-h")) {
            std::puts(usage);
        } else {
            run(words);
        }
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return dynamic_cast<const InputError*>(&error) ? 2 : 1;
    }
}

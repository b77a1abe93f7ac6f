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
#include "common/text.h"
#include "daemon/roles.h"

namespace tercet {
namespace {

constexpr const char* usage = R"(Usage: tercetd broker | site | node NAME

Runs one daemon of the installation in TERCET_HOME, in the foreground, with the
settings of its last 'tercet up'. That command starts all of them for you.)";

DaemonId daemon_named(const std::vector<std::string>& words) {
    if (words == std::vector<std::string>{"broker"}) return {Role::broker};
    if (words == std::vector<std::string>{"site"}) return {Role::site};
    if (words.size() == 2 && words[0] == "node") return {Role::node, words[1]};
    throw InputError{usage};
}

void run(const DaemonId& daemon) {
    const os::Signals stop{SIGTERM, SIGINT};
    // A broken pipe or a file size limit must come back as an error, not end the daemon.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    // Left to itself, glibc keeps the memory that one large script has passed through.
    ::mallopt(M_MMAP_THRESHOLD, 1 << 20);
    ::umask(077);
    // Each client and each running job takes descriptors. Jobs get their submitters' limits.
    if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        ::setrlimit(RLIMIT_NOFILE, &files);
    }

    const Home home = Home::from_environment();
    home.require_ours();
    const auto settings = os::try_read_file(home.running_config());
    if (!settings)
        throw Error{"No installation is set up in " + home.root() + ".", "Run: tercet up"};
    const Config config = parse_config(*settings, home.running_config());

    const os::Fd lock = os::take_lock(home.lock(daemon));
    if (!lock) throw Error{fmt::format("Cannot start: {} is already running.", daemon.describe())};
    if (::chdir("/") != 0) os::fail("enter", "/");
    log::open(home.log(daemon));
    log::info(fmt::format("Started, version {}, pid {}.", TERCET_VERSION, ::getpid()));

    switch (daemon.role) {
    case Role::broker: run_broker(home, config, stop); break;
    case Role::site: run_site(home, config, stop); break;
    case Role::node: run_node(home, config, daemon.name, stop); break;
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
            run(daemon_named(words));
        }
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return dynamic_cast<const InputError*>(&error) ? 2 : 1;
    }
}

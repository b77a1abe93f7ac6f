// tercet-http serves the information system. The broker starts it, and it ends with its standard
// input, so that it never outlives that. It is a client like any other, and shares no thread or
// memory with a daemon.
#include <csignal>
#include <thread>

#include <grp.h>
#include <zmq.hpp>

#include "cli/command.h"
#include "cli/info/feeds.h"
#include "cli/info/providers.h"
#include "common/config_file.h"
#include "common/log.h"
#include "common/os/files.h"
#include "common/os/pid_lock.h"
#include "common/os/users.h"
#include "common/reloading.h"
#include "common/text.h"
#include "info_system/http/port.h"
#include "info_system/http/presence.h"
#include "info_system/http/routes.h"
#include "info_system/http/server.h"
#include "info_system/http/token.h"

namespace tercet::info {
namespace {

constexpr Duration retry_interval = 200ms;

void end_with_input() {
    std::thread{[] {
        os::read_rest(STDIN_FILENO);
        ::_exit(exit_success);
    }}.detach();
}

struct Opening {
    std::string token;
    os::Fd port;
};

/// Goes on trying, since the port may come free or the token be mended.
Opening open_when_possible(const Home& home, const HttpConfig& http) {
    std::string reported;
    for (bool is_first = true;; is_first = false) {
        try {
            return {load_token(token_path(home, http)), open_port(http)};
        } catch (const Error& error) {
            // At first, the server before this one may be just letting go of the port.
            if (!is_first && std::exchange(reported, error.what()) != error.what()) {
                log::error(printable(split(reported, '\n').front()));
                report_state(home, reported);
            }
        }
        std::this_thread::sleep_for(retry_interval);
    }
}

/// Where any user may ask the daemons, neither this nor a provider's command needs to be root.
void give_up_root() {
    constexpr std::uint32_t usual_id = 65'534;
    const os::Account nobody =
        os::account_named("nobody").value_or(os::Account{usual_id, usual_id});
    if (::setgroups(0, nullptr) != 0 || ::setresgid(nobody.gid, nobody.gid, nobody.gid) != 0 ||
        ::setresuid(nobody.uid, nobody.uid, nobody.uid) != 0)
        os::fail("become", "user nobody");
}

[[noreturn]] void run_server() {
    std::signal(SIGPIPE, SIG_IGN);
    end_with_input();
    const Home home = Home::from_environment();
    const os::Fd lock = os::take_lock(server_lock(home), true);
    const Config config = parse_config(read_settings(home.running_config()), home.running_config());
    if (!config.http.is_on()) ::_exit(exit_success);
    log::open(server_log(home));

    // The first context sets up libpgm and the last one tears it down, with no lock. Threads make
    // and drop their own, so this one outlasts them all.
    const zmq::context_t first_context;
    const Vantage vantage{home, Audience::stranger};
    const Catalogue catalogue = all_providers(vantage);
    const Opening opening = open_when_possible(home, config.http);
    Routes routes{catalogue,
                  {.metrics = [&] { return metrics_text(vantage); },
                   .overview = [&] { return overview_json(vantage); },
                   .job = [&](JobId id) { return job_json(vantage, id); }},
                  opening.token};
    log::info(fmt::format("Serving {}, pid {}.", url_of(config.http), ::getpid()));
    report_state(home, "");
    if (::geteuid() == 0 && config.access.all_users) give_up_root();
    serve_http(opening.port, [&](const HttpRequest& request) { return routes.answer(request); });
}

}  // namespace
}  // namespace tercet::info

int main(int argc, char** /*argv*/) {
    return tercet::guarded_main([&]() -> int {
        if (argc > 1) {
            throw tercet::InputError{"This is a part of Tercet's broker.",
                                     "Set http.listen in tercet.toml, and run: tercet up"};
        }
        tercet::info::run_server();
    });
}

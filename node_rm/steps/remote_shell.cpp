// tercet-rsh NODE COMMAND...: what MPI launchers call in place of ssh. The command runs in the
// caller's job on that node, with the caller's environment, folder, limits and umask.
#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>

#include "bus/relay_client.h"
#include "common/error.h"
#include "common/os/files.h"
#include "common/os/process.h"
#include "common/os/umask.h"
#include "common/text.h"
#include "node_rm/steps/job_files.h"

namespace tercet {
namespace {

/// As with ssh.
constexpr int exit_unreachable = 255;

std::size_t part_named(const std::string& host, const Crew& crew) {
    for (std::size_t part = 0; part < crew.parts.size(); ++part) {
        if (host == crew.parts[part].node || host == mpich_name(crew, part)) return part;
    }
    if (host == "localhost") return crew.own;
    throw Error{fmt::format("{} cannot be reached from here.", in_quotes(host)),
                "A job starts processes from its first node, on those in TERCET_NODE_LIST."};
}

int run(const std::vector<std::string>& words) {
    if (words.size() < 2) throw Error{"Usage: tercet-rsh NODE COMMAND..."};
    const Environment environment = Environment::of_this_process();
    const Crew crew = read_crew(environment);
    const std::size_t index = part_named(words.front(), crew);
    const std::string line = join(std::span{words}.subspan(1), " ");
    if (index == crew.own)
        os::execute("/bin/sh", std::array<std::string, 3>{"sh", "-c", line}, environment);

    const Part& part = crew.parts[index];
    const os::Signals signals{SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    const auto outcome = relay(
        {.address = fmt::format("{}:{}", part.address, part.port),
         .secret = crew.secret,
         .opening = {.kind = RelayKind::open,
                     .attempt = crew.attempt,
                     .command = RemoteCommand{line, environment.entries(), os::absolute_path("."),
                                              os::current_umask(), os::soft_limits()}},
         .signals = signals.fd(),
         .on_signal = [&] {
             const int signal = signals.take().value_or(0);
             const bool is_a_message = signal == SIGUSR1 || signal == SIGUSR2;
             return RelayMessage{.kind = is_a_message ? RelayKind::signal : RelayKind::interrupt,
                                 .number = signal};
         }});
    if (!outcome) throw Error{fmt::format("Lost the job's steward on {}.", part.node)};
    if (!outcome->exit_code) throw Error{fmt::format("On {}: {}", part.node, outcome->reason)};
    return *outcome->exit_code;
}

}  // namespace
}  // namespace tercet

int main(int argc, char** argv) {
    try {
        tercet::os::open_standard_streams();
        return tercet::run({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "tercet: %s\n", error.what());
        return tercet::exit_unreachable;
    }
}

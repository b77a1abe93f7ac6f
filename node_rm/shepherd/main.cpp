// tercet-shepherd tends one attempt after another for a node agent. If the agent goes away, it sees
// the current one to its end and then exits.
#include <csignal>
#include <cstdio>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "common/os/files.h"
#include "common/os/local_socket.h"
#include "common/store/codec.h"
#include "node_rm/shepherd/protocol.h"
#include "node_rm/shepherd/scripts.h"
#include "node_rm/shepherd/tending.h"
#include "runtime_hooks/page.h"

namespace tercet {
namespace {

/// False if we are told to stop first.
bool await_errand(const os::Fd& errands, const os::Signals& signals, Remains& remains) {
    constexpr int remains_kept_ms = 10;
    while (true) {
        std::array<pollfd, 2> watched{{{errands.get(), POLLIN, 0}, {signals.fd(), POLLIN, 0}}};
        if (::poll(watched.data(), watched.size(), remains.empty() ? -1 : remains_kept_ms) == 0)
            remains.drop();
        if (watched[0].revents != 0) return true;
        if (signals.take() == SIGTERM) return false;
    }
}

void serve() {
    const os::Signals signals{SIGCHLD, SIGTERM, SIGPIPE, page::doorbell_signal,
                              shepherd::poke_signal};
    const os::Fd errands{shepherd::errands_fd};

    Remains remains;
    while (await_errand(errands, signals, remains)) {
        std::optional<os::Parcel> parcel = os::receive_parcel(errands);
        if (!parcel) return;
        std::vector<os::Fd>& fds = parcel->fds;
        fds.resize(shepherd::script + 1);

        ::dup2(fds[shepherd::page].get(), shepherd::page_fd);
        Tending tending{signals, Claim{std::move(fds[shepherd::claim])},
                        decode<Errand>(os::contents_of(fds[shepherd::errand])), remains};
        tending.run(fds[shepherd::script]);
        if (tending.is_dismissed()) return;

        // Hold on to nothing of the job's: its page is the last.
        ::dup2(STDIN_FILENO, shepherd::page_fd);
    }
}

void report_probe(const std::vector<std::string>& arguments) {
    const std::string trouble = probe(arguments);
    os::write_all(shepherd::errands_fd, trouble.empty() ? shepherd::all_is_well : trouble,
                  "the verdict");
    ring_for({});
}

}  // namespace
}  // namespace tercet

int main(int argc, char** argv) {
    ::umask(077);
    for (const int signal : tercet::shepherd::ignored_signals) std::signal(signal, SIG_IGN);
    try {
        if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) tercet::os::fail("become", "a subreaper");
        argc > 1 ? tercet::report_probe({argv + 1, argv + argc}) : tercet::serve();
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "tercet-shepherd: %s\n", error.what());
        return 1;
    }
}

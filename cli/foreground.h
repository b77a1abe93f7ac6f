// Follows a job in the foreground. Its shepherd fetches our standard streams over a socket, so the
// job reads and writes them directly, and sends its outcome back the same way. Once it has
// started, no daemon is needed; and if we die, the socket closes and the shepherd ends the job.
#pragma once

#include <csignal>
#include <string>

#include "bus/client.h"
#include "common/os/process.h"

namespace tercet {

class Foreground {
public:
    /// Make it before any Client, as it blocks signals.
    explicit Foreground(const Home& home);
    Foreground(const Foreground&) = delete;
    Foreground& operator=(const Foreground&) = delete;
    ~Foreground();

    const std::string& socket_path() const { return path_; }

    /// An interrupt cancels the job. A second one stops waiting for it.
    Outcome follow(Client& broker, JobId id);
    /// The signal that interrupted us, or 0.
    int interruption() const { return interruption_; }

private:
    /// Absent once the shepherd has connected.
    std::optional<Outcome> await_start(Client& broker, JobId id);
    std::optional<Outcome> await_end();
    bool take_interruption();

    os::Signals signals_{SIGINT, SIGTERM, SIGHUP};
    std::string path_;
    os::Fd listener_;
    int interruption_ = 0;
};

}  // namespace tercet

// Calls to a daemon of this installation, or to the broker that a credential is for. A call
// outlives a restart of the daemon: it is repeated, which makes no second job or update.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "bus/frame.h"
#include "common/error.h"
#include "common/home.h"
#include "common/remote_broker.h"

namespace tercet {

class ClientLine;

/// The daemon went away, or stopped answering, after a call was sent. It may have been carried out.
class NoAnswer : public Error {
public:
    using Error::Error;
};

class NotRunning : public Error {
public:
    using Error::Error;
};

class Client {
public:
    /// Throws at once if a daemon of this host is not running; of a broker elsewhere, the first
    /// call finds that out. Calls for a `site` that is named go through the broker, which refuses
    /// them if that is not answering.
    Client(const Home& home, Role role, std::string site = {});
    /// Straight to one of this host's sites.
    Client(const Home& home, const DaemonId& site);
    /// With the key in `home`, whichever broker that names.
    Client(const Home& home, const RemoteBroker& broker);
    ~Client();

    /// The daemon's pid. Throws if it is not running.
    static pid_t require_running(const Home& home, Role role);
    static std::optional<pid_t> pid_of(const Home& home, Role role);
    /// Whether the daemon runs, or is elsewhere and may.
    static bool may_answer(const Home& home, Role role);
    bool may_answer() const;

    /// How long a call waits for a daemon that has died or is silent.
    void set_patience(Duration patience) { patience_ = patience; }
    /// `notice` is told when a call finds that the daemon has died, or has to wait its turn.
    void on_trouble(std::function<void(const std::string&)> notice) { notice_ = std::move(notice); }

    /// Throws the Error or InputError of a refusal.
    template <typename Reply>
    Reply call(Body request) {
        return std::get<Reply>(*call_unless(std::move(request), {}));
    }

    /// Gives up as soon as one of `interruptions` is readable.
    std::optional<Body> call_unless(Body request, std::span<const int> interruptions);

private:
    /// Throws any refusal but one that is only for now.
    std::optional<Body> take_reply();

    std::unique_ptr<ClientLine> line_;
    std::string site_;
    std::uint64_t calls_ = 0;
    Duration patience_ = 30s;
    std::function<void(const std::string&)> notice_;
};

}  // namespace tercet

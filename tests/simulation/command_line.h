// Repeats each call until it is answered, as `tercet` does.
#pragma once

#include "tests/simulation/cluster.h"

namespace tercet::simulation {

class CommandLine {
public:
    static constexpr Duration repeat_interval = 500ms;

    struct Call {
        Daemon* to = nullptr;
        Body body;
        /// A Refusal comes here only if the call itself is at fault.
        std::function<void(const Body&)> on_reply;
        /// For each copy that sets out, with the time at which it arrives.
        std::function<void(Instant)> on_sent;
        Instant repeat_at;
    };

    CommandLine(World& world, Cluster& cluster) : world_(world), cluster_(cluster) {}

    void ask(Call call) { open_[++calls_] = std::move(call); }
    /// Sends what is due, lets time pass, and hears the replies.
    void run_for(Duration duration);
    bool is_waiting() const { return !open_.empty(); }
    /// Differs for each call.
    std::string next_key() const { return std::to_string(calls_ + 1); }

private:
    World& world_;
    Cluster& cluster_;
    std::uint64_t calls_ = 0;
    std::map<std::uint64_t, Call> open_;
};

}  // namespace tercet::simulation

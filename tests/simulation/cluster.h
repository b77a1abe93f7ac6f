// A broker, a site and three nodes on a virtual clock, or a grid of such sites. The deciders,
// services, shells, links, codecs and SQLite stores are the real ones; the network, the clocks, the
// processes and the kills are modelled.
#pragma once

#include <deque>

#include "tests/simulation/log_tap.h"
#include "tests/simulation/network.h"
#include "tests/simulation/referee.h"

namespace tercet::simulation {

enum class Layout {
    one_site,
    grid,   ///< With a second site of the broker's own, and the members `picky` and `plain`.
    batch,  ///< With the member `queued`, which fronts a batch system.
};

class Cluster {
public:
    /// The one node that is another host's, and so can be revoked.
    static constexpr const char* enrolled_node = "local-3";

    Cluster(World& world, Layout layout, SiteConfig first_settings);

    /// As in each installation's file. A daemon reads them when it starts or reloads.
    SiteConfig settings;

    void run_for(Duration duration);
    /// Returns when each of its copies arrives.
    std::vector<Instant> call(Daemon& to, std::uint64_t number, const Body& body);
    /// Those that have arrived.
    std::vector<Frame> take_replies();
    void jump_clock(Daemon& host, Duration by);

    std::deque<Daemon>& daemons() { return daemons_; }
    Daemon& broker() { return daemons_.front(); }
    Daemon& named(std::string_view name);
    /// From then on, no fault that has struck so far holds up a frame.
    Instant clear_at() const { return std::max(network_.clear_at(), thawed_at_); }
    bool is_empty() const;

private:
    class Wire;

    // layout.cpp
    Daemon& add(Daemon::Kind kind, const std::string& name, Daemon* above);
    Daemon& add_broker(const std::string& name, std::vector<std::string> sites,
                       std::uint32_t number);
    void add_site(const std::string& name, Daemon& broker, int nodes);
    void add_batch_site(Daemon& broker);
    void add_node(const std::string& name, Daemon& site);
    void read_settings(Daemon& daemon);

    Instant next_event() const;
    void attend(Daemon& daemon);
    void start(Daemon& daemon);
    void take_turn(Daemon& daemon);
    bool send(Daemon& from, const Letter& letter);
    int on_commit();
    void on_log(std::string_view line);
    void maybe_kill();
    void bury(Daemon& daemon);

    World& world_;
    Network network_;
    LogTap log_;
    std::vector<std::shared_ptr<Database>> stores_;
    std::optional<Referee> referee_;
    std::deque<Daemon> daemons_;
    Daemon* acting_ = nullptr;
    Inbox replies_;
    Instant thawed_at_;
};

}  // namespace tercet::simulation

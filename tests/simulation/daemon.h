// One daemon of the simulation, with the host that it has to itself. Its times are true ones.
#pragma once

#include <map>
#include <memory>

#include "bus/shell.h"
#include "common/config.h"
#include "tests/simulation/host_clock.h"

namespace tercet::simulation {

struct Packet {
    Caller from;  ///< With no route if it comes from above.
    Frame frame;
    Instant sent;
};
/// By the time of arrival.
using Inbox = std::multimap<Instant, Packet>;

/// One direction of the way to the daemon above.
struct Lane {
    Instant cut_until;
    Instant congested_until;
};

/// What goes on beside a daemon, and whether or not that lives.
class Surroundings {
public:
    virtual ~Surroundings() = default;
    virtual Instant next_event() const = 0;
    virtual void let_time_pass() = 0;
    virtual void on_clock_jump() = 0;
    virtual void on_kill(bool with_reboot) = 0;
    virtual bool is_empty() const = 0;
};

struct Daemon {
    enum class Kind { broker, site, batch_site, node };
    struct Edition {
        Instant since;
        SiteConfig site;
    };

    Kind kind;
    std::string name;
    HostClock clock;
    Daemon* above = nullptr;
    Database* store = nullptr;
    std::optional<std::string> key;  ///< If it is enrolled.
    std::unique_ptr<Surroundings> surroundings;

    Config config;
    std::vector<Edition> editions;  ///< All that it has gone by.
    bool owes_reload = false;

    Shell::Factory factory;
    std::unique_ptr<Shell> shell;
    int services = 0;  ///< That it has made, in all of its lives.
    Route route;       ///< Differs in each life.
    Inbox inbox;
    Lane up;
    Lane down;
    Instant next_turn;
    Instant next_event = never;  ///< In its surroundings.
    int restless_turns = 0;      ///< In a row, after which it wanted another at once.
    Instant frozen_until;
    bool has_failed_commit = false;  ///< Since its present service was made.

    Instant latest_jump;
    /// A service can allow for a jump only if it sees both sides of it, and commits.
    bool has_unrecorded_jump = false;
    Instant latest_unseen_jump;

    bool is_site() const { return kind == Kind::site || kind == Kind::batch_site; }
    /// As the grid's broker calls a site.
    std::string site_name() const { return above->key ? above->name : config.site.name; }
};

}  // namespace tercet::simulation

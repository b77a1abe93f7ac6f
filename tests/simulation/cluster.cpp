#include "tests/simulation/cluster.h"

#include "common/error.h"
#include "common/text.h"
#include "tests/simulation/bugs.h"

namespace tercet::simulation {
namespace {

constexpr std::string_view client = "client";
constexpr int most_restless_turns = 100;

Instant next_due(const Daemon& daemon) {
    const bool has_mail = daemon.shell && !daemon.inbox.empty();
    const Instant mail = has_mail ? daemon.inbox.begin()->first : never;
    return std::max(std::min(daemon.next_turn, mail), daemon.frozen_until);
}

}  // namespace

class Cluster::Wire : public Transport {
public:
    Wire(Cluster& cluster, Daemon& daemon) : cluster_(cluster), daemon_(daemon) {}
    bool send(const Letter& letter) override { return cluster_.send(daemon_, letter); }

private:
    Cluster& cluster_;
    Daemon& daemon_;
};

Daemon& Cluster::named(std::string_view name) {
    return *std::ranges::find(daemons_, name, &Daemon::name);
}

bool Cluster::is_empty() const {
    return std::ranges::all_of(daemons_, [](const Daemon& daemon) {
        return !daemon.surroundings || daemon.surroundings->is_empty();
    });
}

std::vector<Instant> Cluster::call(Daemon& to, std::uint64_t number, const Body& body) {
    return network_.send(to.inbox, {Route{client}, owner_uid()},
                         {.kind = FrameKind::call, .number = number, .body = body});
}

std::vector<Frame> Cluster::take_replies() {
    std::vector<Frame> frames;
    while (!replies_.empty() && replies_.begin()->first <= world_.now.steady)
        frames.push_back(std::move(replies_.extract(replies_.begin()).mapped().frame));
    return frames;
}

void Cluster::jump_clock(Daemon& host, Duration by) {
    if (by == 0s) return;
    world_.scene = host.name;
    world_.saw(by > 0s ? Sight{"clock jumped forwards"} : Sight{"clock jumped backwards"});
    world_.tell(fmt::format("by {} s", in_seconds(by)));
    world_.scene = "user";
    host.clock.jump(by);
    host.latest_jump = world_.now.steady;
    host.has_unrecorded_jump = true;
    if (host.surroundings) host.surroundings->on_clock_jump();
}

void Cluster::run_for(Duration duration) {
    Moment& now = world_.now;
    for (const Instant end = now.steady + duration; now.steady < end;) {
        const Instant next = std::clamp(next_event(), now.steady + 1us, end);
        now = {now.in_utc(next), next};
        for (Daemon& daemon : daemons_) attend(daemon);
    }
    world_.scene = "user";
}

Instant Cluster::next_event() const {
    Instant next = never;
    for (const Daemon& daemon : daemons_)
        next = std::min({next, next_due(daemon), daemon.next_event});
    return next;
}

void Cluster::attend(Daemon& daemon) {
    const Instant now = world_.now.steady;
    const bool is_due = next_due(daemon) <= now;
    if (!is_due && daemon.next_event > now) return;
    if (world_.tells_story) world_.scene = daemon.name;
    if (daemon.next_event <= now) daemon.surroundings->let_time_pass();
    acting_ = &daemon;
    try {
        if (is_due) take_turn(daemon);
    } catch (const Killed&) {
        bury(daemon);
    }
    acting_ = nullptr;
    if (daemon.surroundings) daemon.next_event = daemon.surroundings->next_event();
}

void Cluster::start(Daemon& daemon) {
    daemon.inbox.erase(daemon.inbox.begin(), daemon.inbox.lower_bound(world_.now.steady));
    daemon.route = fmt::format("{}#{}", daemon.name, daemon.services);
    read_settings(daemon);
    const auto make = [this, &daemon](Post& post, Moment now) {
        ++daemon.services;
        daemon.has_failed_commit = false;
        if (std::exchange(daemon.has_unrecorded_jump, false))
            daemon.latest_unseen_jump = world_.now.steady;
        return daemon.factory(post, now);
    };
    const auto look_up = [](const User& user) { return Viewer{{user.uid, user.gid, "ada"}, true}; };
    const auto reload = [this, &daemon] {
        world_.saw("reload");
        read_settings(daemon);
        return Reloading{&daemon.config};
    };
    try {
        daemon.shell =
            std::make_unique<Shell>(make, daemon.store, Clientele{owner_uid(), false, look_up},
                                    daemon.clock.now(), Fittings{.reload = reload});
    } catch (const Error& error) {
        if (!daemon.has_failed_commit) world_.violate(daemon.name + " threw: " + error.what());
        throw Killed{};
    }
}

void Cluster::take_turn(Daemon& daemon) {
    if (!daemon.shell) start(daemon);
    Shell& shell = *daemon.shell;
    const Instant true_now = world_.now.steady;
    const Moment now = daemon.clock.now();
    if (std::exchange(daemon.owes_reload, false)) shell.reload(now);
    while (!daemon.inbox.empty() && daemon.inbox.begin()->first <= true_now) {
        auto entry = daemon.inbox.extract(daemon.inbox.begin());
        auto& [from, frame, sent] = entry.mapped();
        world_.longest_delay = std::max(world_.longest_delay, true_now - sent);
        from.route.empty() ? shell.on_frame_from_above(std::move(frame), now)
                           : shell.on_frame_from_below(from, std::move(frame), now);
        maybe_kill();
    }
    Wire wire{*this, daemon};
    daemon.next_turn = daemon.clock.in_true_time(shell.end_turn(now, wire));
    daemon.restless_turns = daemon.next_turn <= true_now ? daemon.restless_turns + 1 : 0;
    if (daemon.restless_turns == most_restless_turns) world_.violate(daemon.name + " spins");
    if (daemon.store && !daemon.store->has_uncommitted() && !daemon.has_failed_commit)
        daemon.has_unrecorded_jump = false;
    maybe_kill();
    if (world_.dice.percent(world_.faults.freeze) && world_.strikes(10, "freeze")) {
        daemon.frozen_until = true_now + world_.dice.up_to(world_.dice.percent(90) ? 1s : 12s);
        thawed_at_ = std::max(thawed_at_, daemon.frozen_until);
    }
}

bool Cluster::send(Daemon& from, const Letter& letter) {
    if (from.store && from.store->has_uncommitted())
        world_.violate(from.name + " sent a frame before its commit");
    maybe_kill();
    if (letter.route.empty()) {
        network_.send_up(from, letter.frame);
    } else if (letter.route == client) {
        network_.send(replies_, {}, letter.frame);
    } else {
        const auto below = std::ranges::find(daemons_, letter.route, &Daemon::route);
        if (below == daemons_.end() || !below->shell) return false;
        if (const auto* orders = std::get_if<NodeOrders>(&letter.frame.body)) {
            for (const Launch& launch : orders->launches)
                referee_->on_launch_sent(from, below->name, launch);
        }
        network_.send_down(*below, letter.frame);
    }
    return true;
}

int Cluster::on_commit() {
    if (!acting_ || !world_.strikes(world_.faults.failed_commit, "failed commit")) return 0;
    acting_->has_failed_commit = true;
    return 1;
}

/// A shell gets over whatever its service throws, which would hide a bug.
void Cluster::on_log(std::string_view line) {
    world_.tell(line);
    if (line.starts_with("Starting over") && !acting_->has_failed_commit)
        world_.violate(fmt::format("{} threw. {}", acting_->name, line));
}

void Cluster::maybe_kill() {
    if (world_.dice.percent(world_.faults.kill) && world_.strikes(10, "kill")) throw Killed{};
}

void Cluster::bury(Daemon& daemon) {
    Dice& dice = world_.dice;
    daemon.shell.reset();
    daemon.next_turn = world_.now.steady + dice.up_to(dice.percent(95) ? 300ms : 20s);
    if (daemon.store) {
        if (daemon.store->has_uncommitted()) world_.saw("discarded transaction");
        daemon.store->roll_back();
    }
    acting_ = nullptr;
    if (world_.bug != Bug::none) sabotage(world_.bug, daemon);
    const bool reboots = world_.strikes(world_.faults.reboot, "reboot");
    if (daemon.surroundings) daemon.surroundings->on_kill(reboots);
    if (reboots) daemon.clock.boot(1s + dice.up_to(30s));
}

}  // namespace tercet::simulation

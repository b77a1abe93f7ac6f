#include "tests/simulation/trial.h"

#include "tests/simulation/audit.h"
#include "tests/simulation/operator.h"
#include "tests/simulation/settings.h"

namespace tercet::simulation {
namespace {

constexpr int actions_per_trial = 36;
constexpr Duration time_to_settle = 30min;

Layout layout_for(std::uint64_t seed) {
    if (seed % 8 == 7) return Layout::batch;
    return seed % 4 == 1 ? Layout::grid : Layout::one_site;
}

Faults random_faults(Dice& dice) {
    const auto often = [&](int most) { return dice.percent(65) ? dice.between(1, most) : 0; };
    const auto seldom = [&](int most) { return dice.percent(35) ? dice.between(1, most) : 0; };
    return {.loss = often(10),
            .duplication = often(10),
            .reordering = often(10),
            .partition = seldom(10),
            .congestion = seldom(10),
            .kill = often(20),
            .freeze = seldom(10),
            .failed_commit = often(3),
            .reboot = seldom(50),
            .clock_jump = seldom(30),
            .failed_command = often(20),
            .broken_node = seldom(5),
            .batch_system = often(20)};
}

/// By seconds, as when a time server is found again, or by days, as when a battery has died.
Duration random_jump(Dice& dice) {
    const Duration size = dice.percent(50) ? 2s + dice.up_to(10s) : 24h * dice.between(1, 400);
    return dice.percent(50) ? size : -size;
}

class Trial {
public:
    Trial(World& world, Layout layout)
        : world_(world),
          cluster_(world, layout, random_settings(world.dice, world.now.utc)),
          commands_(world, cluster_),
          user_(world, cluster_, commands_, layout == Layout::batch ? "queued" : ""),
          operator_(world, cluster_, commands_) {}

    void run() {
        const Faults faults = random_faults(world_.dice);
        set_up(faults.clock_jump > 0 || world_.dice.percent(20));
        world_.faults = faults;
        storm();
        world_.faults = {};
        calm();
        if (world_.violations.empty()) audit();
    }

private:
    void set_up(bool are_clocks_skewed) {
        world_.are_clocks_skewed = are_clocks_skewed;
        for (Daemon& host : cluster_.daemons()) {
            if (are_clocks_skewed && world_.dice.percent(50))
                host.clock.jump(random_jump(world_.dice));
        }
        operator_.enrol_members();
        operator_.bring_nodes_back();
        commands_.run_for(1s);
    }

    void storm() {
        Dice& dice = world_.dice;
        const int meddling = dice.percent(60) ? dice.between(1, 20) : 0;
        for (int action = 0; action < actions_per_trial && world_.violations.empty(); ++action) {
            user_.act();
            if (dice.percent(meddling)) operator_.act();
            Daemon& host = cluster_.daemons()[dice.number() % cluster_.daemons().size()];
            if (host.kind == Daemon::Kind::broker && host.key) user_.submit_at(host);
            if (dice.percent(world_.faults.clock_jump))
                cluster_.jump_clock(host, random_jump(dice));
            commands_.run_for(dice.up_to(dice.percent(55) ? 1ms : 800ms));
        }
        for (int round = 0; round < 6; ++round) commands_.run_for(CommandLine::repeat_interval);
    }

    void calm() {
        world_.tell("The faults stop.");
        give_up_at_ = world_.now.steady + time_to_settle;
        for (Daemon& host : cluster_.daemons()) cluster_.jump_clock(host, -host.clock.error());
        run_until([&] { return world_.now.steady > cluster_.clear_at(); });
        operator_.relax_rules();
        user_.release_all();
        run_until([&] {
            operator_.bring_nodes_back();
            user_.release_flows();
            return is_over() && is_synced() && is_over();
        });
    }

    /// Asks only while no call is open.
    void run_until(const std::function<bool()>& is_done) {
        while (world_.now.steady < give_up_at_ && world_.violations.empty() &&
               (commands_.is_waiting() || !is_done()))
            commands_.run_for(CommandLine::repeat_interval);
    }

    bool is_over() {
        return !commands_.is_waiting() && cluster_.is_empty() &&
               std::ranges::none_of(cluster_.daemons(), [](const Daemon& daemon) {
                   if (!daemon.shell) return true;
                   return daemon.kind == Daemon::Kind::broker &&
                          daemon.store
                              ->read(
                                  "SELECT 1 FROM jobs WHERE state < 4 UNION ALL "
                                  "SELECT 1 FROM notices")
                              .next();
               });
    }

    bool is_synced() {
        const auto reply = ask<SyncReply>(cluster_.broker(), SyncCall{});
        return reply && reply->silent_sites.empty();
    }

    template <typename Reply>
    std::optional<Reply> ask(Daemon& daemon, Body call) {
        const auto reply = std::make_shared<std::optional<Reply>>();
        commands_.ask({&daemon, std::move(call),
                       [reply](const Body& body) { *reply = std::get<Reply>(body); }});
        for (const Instant end = world_.now.steady + 1min; !*reply && world_.now.steady < end;)
            commands_.run_for(20ms);
        return *reply;
    }

    void audit() {
        Audit audit{world_, cluster_};
        audit.check_jobs(user_.accepted);
        if (commands_.is_waiting()) world_.violate("a call was never answered");
        if (!cluster_.is_empty()) world_.violate("a claim was never let go");
        audit.check_flows();
        audit.check_notices();
        audit.check_charges(user_.accepted_by_members);
        if (world_.now.steady >= give_up_at_) world_.violate("the cluster never came to rest");
        for (Daemon& site : cluster_.daemons()) {
            if (site.kind != Daemon::Kind::site || !world_.violations.empty()) continue;
            audit.check_books(site, ask<RulesReply>(site, RulesCall{}).value());
            audit.check_nodes(ask<NodesReply>(site, NodesCall{}).value());
        }
    }

    World& world_;
    Cluster cluster_;
    CommandLine commands_;
    Submitter user_;
    Operator operator_;
    Instant give_up_at_;
};

}  // namespace

TrialResult run_trial(std::uint64_t seed, Bug bug, bool tells_story) {
    World world{seed};
    world.bug = bug;
    world.tells_story = tells_story;
    const Instant start = world.now.steady;
    try {
        Trial{world, layout_for(seed)}.run();
    } catch (const std::exception& error) {
        world.violate(std::string{"the trial threw: "} + error.what());
    }
    return {std::move(world.violations), world.sightings, world.now.steady - start};
}

}  // namespace tercet::simulation

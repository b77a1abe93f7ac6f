#include "tests/fuzz/world.h"

#include <algorithm>

#include "broker/broker_service.h"
#include "broker/member_service.h"
#include "common/config_file.h"
#include "common/store/codec.h"
#include "common/store/migrations.h"
#include "job_monitor/journal.h"
#include "local_scheduler/site_service.h"
#include "node_rm/node_service.h"
#include "predictor/predictor_store.h"
#include "tests/fuzz/idle_machine.h"
#include "tests/fuzz/target.h"

namespace tercet::fuzz {
namespace {

constexpr int most_rounds = 100;

std::string key_of(const std::string& holder) {
    return std::string(64, holder == World::guest ? 'a' : 'b');
}

std::uint32_t uid_of(std::string_view user) {
    return static_cast<std::uint32_t>(std::ranges::find(World::users, user) - World::users.begin());
}

Viewer look_up(const User& user) {
    const char* name = user.uid < World::users.size() ? World::users.at(user.uid) : "nobody";
    return {{user.uid, user.gid, name}, user.uid == 0};
}

const Config& settings_with_rules() {
    static const Config config = parse_config(source_file("tests/fuzz/world.toml"), "world.toml");
    return config;
}

}  // namespace

struct World::Daemon {
    std::string name;
    Daemon* above = nullptr;
    std::optional<std::string> key;
    std::optional<Database> store;
    std::optional<Journal> journal;
    Predictor predictor;
    std::optional<IdleMachine> machine;
    Shell::Factory factory;
    std::optional<Shell> shell;
    /// A frame from above has no caller.
    std::deque<std::pair<std::optional<Caller>, Frame>> inbox;
    Instant next_turn;
};

class World::Wire : public Transport {
public:
    Wire(World& world, Daemon& from) : world_(world), from_(from) {}

    bool send(const Letter& letter) override {
        Frame frame = letter.frame;
        const auto below = std::ranges::find(world_.daemons_, letter.route, &Daemon::name);
        if (!letter.route.empty() && below == world_.daemons_.end()) {
            world_.replies.emplace_back(letter.route, std::move(frame));
            return true;
        }
        if (!letter.route.empty()) {
            (*below)->inbox.emplace_back(std::nullopt, std::move(frame));
        } else if (from_.above) {
            if (world_.on_frame && (from_.machine || from_.key)) world_.on_frame(frame);
            from_.above->inbox.emplace_back(Caller{from_.name, 0, 0, from_.key}, std::move(frame));
        }
        return true;
    }

private:
    World& world_;
    Daemon& from_;
};

World::World(bool is_grid) {
    Config config = settings_with_rules();
    Daemon& broker = add_daemon("broker", nullptr);
    add_broker(broker, config);
    add_site(broker, config, {"n1", "n2"});
    if (is_grid) {
        config.site.rules = {};
        config.grid.number = 1;
        Daemon& member = add_daemon("member", &broker);
        member.key = key_of(member.name);
        add_broker(member, config);
        add_site(member, config, {"m1"});
        for (const GridCall& order : {GridCall{GridVerb::enrol_site, member.name, *member.key},
                                      GridCall{GridVerb::issue, guest, key_of(guest)}})
            call(users.front(), {.kind = FrameKind::call, .body = order});
    }
    run_for(200ms);
    replies.clear();
}

World::~World() = default;

World::Daemon& World::add_daemon(std::string name, Daemon* above) {
    Daemon& daemon = *daemons_.emplace_back(std::make_unique<Daemon>());
    daemon.name = std::move(name);
    daemon.above = above;
    return daemon;
}

void World::add_broker(Daemon& broker, const Config& config) {
    broker.store.emplace(":memory:", broker_migrations());
    const auto find_account = [](const std::string& name) -> std::optional<LocalAccount> {
        if (uid_of(name) == users.size()) return std::nullopt;
        return LocalAccount{look_up({uid_of(name)}), "/home"};
    };
    BrokerService::Settings settings{.sites = {"local"},
                                     .access = config.access,
                                     .secret = [] { return std::string(secret_bytes, 's'); },
                                     .site = config.site,
                                     .broker = config.broker,
                                     .grid = config.grid,
                                     .find_account = find_account};
    broker.factory = [this, &broker, settings](Post& post,
                                               Moment) mutable -> std::unique_ptr<Service> {
        settings.seed = seed_ += 1000;
        if (broker.above) return std::make_unique<MemberService>(settings, *broker.store, post);
        return std::make_unique<BrokerService>(settings, *broker.store, post);
    };
}

void World::add_site(Daemon& broker, const Config& config, const std::vector<std::string>& nodes) {
    Daemon& site = add_daemon("site of " + broker.name, &broker);
    site.journal.emplace(site.store.emplace(":memory:", site_migrations()));
    SiteService::Settings settings{
        .config = config.site,
        .nodes = nodes,
        .record_event = [&site](const Event& event) { site.journal->record(event); },
        .trace = [&site](const TraceCall& call) { return site.journal->trace(call); },
        .record_lessons = [&site] { save_changes(site.predictor, *site.store); },
        .predict =
            [&site](const PredictCall& call) {
                return PredictReply{site.predictor.predict(call.submission, call.question)};
            },
        .prime =
            [&site](const PrimeCall& call) { return PrimeReply{site.predictor.prime(call.jobs)}; },
        .address = "head:7340"};
    site.factory = [this, &site, settings](Post& post, Moment now) mutable {
        settings.seed = seed_ += 1000;
        site.predictor = load_predictor(*site.store);
        return std::make_unique<SiteService>(settings, site.predictor, *site.store, post, now);
    };
    for (const std::string& name : nodes) add_node(site, config, name);
}

void World::add_node(Daemon& site, const Config& config, const std::string& name) {
    Daemon& node = add_daemon(name, &site);
    node.machine.emplace(now_);
    NodeService::Settings settings{
        .identity =
            {.shape = {.name = name, .cores = 4_cores, .memory = 8192_mb, .devices = {{"gpu"}}},
             .boot = "boot"},
        .topology = carve_node({.allowed = {0}}, {.cpus = 4_cores}, 0).topology,
        .policy = config.node.under(config.site.policy)};
    node.factory = [this, &node, settings](Post& post, Moment now) mutable {
        settings.seed = seed_ += 1000;
        return std::make_unique<NodeService>(settings, *node.machine, post, now);
    };
}

void World::call(const std::string& user, Frame frame) {
    const bool skips_site = user == guest || !frame.site.empty() || is_for_broker(frame.body);
    deliver(user, skips_site ? 0 : 1, std::move(frame));
}

void World::deliver(const std::string& user, std::size_t daemon, Frame frame) {
    Caller caller{user, uid_of(user), uid_of(user)};
    if (user == guest) caller.key = key_of(user);
    daemons_.at(daemon % daemons_.size())->inbox.emplace_back(caller, std::move(frame));
}

void World::run_for(Duration duration) {
    const Instant end = now_.steady + duration;
    for (int round = 0; round < most_rounds && now_.steady < end; ++round) {
        for (const auto& daemon : daemons_) {
            if (!daemon->inbox.empty() || daemon->next_turn <= now_.steady) take_turn(*daemon);
        }
        Instant next = end;
        for (const auto& daemon : daemons_)
            next = std::min(next, daemon->inbox.empty() ? daemon->next_turn : now_.steady);
        next = std::max(next, now_.steady + 100us);
        now_ = {now_.in_utc(next), next};
    }
}

void World::restart(std::size_t daemon) {
    Daemon& killed = *daemons_.at(daemon % daemons_.size());
    killed.shell.reset();
    if (killed.store) killed.store->roll_back();
    killed.next_turn = now_.steady;
    // As ZeroMQ does when it connects again.
    for (const auto& below : daemons_) {
        if (below->above == &killed)
            killed.inbox.emplace_back(Caller{below->name, 0, 0, below->key}, Frame{});
    }
}

void World::take_turn(Daemon& daemon) {
    if (!daemon.shell) {
        const auto counting = [this, &daemon, lives = 0](Post& post, Moment now) mutable {
            if (lives++ > 0) ++rebuilds_;
            return daemon.factory(post, now);
        };
        daemon.shell.emplace(counting, daemon.store ? &*daemon.store : nullptr,
                             Clientele{0, true, look_up, true}, now_);
    }
    for (auto& [caller, frame] : std::exchange(daemon.inbox, {})) {
        caller ? daemon.shell->on_frame_from_below(*caller, std::move(frame), now_)
               : daemon.shell->on_frame_from_above(std::move(frame), now_);
    }
    Wire wire{*this, daemon};
    daemon.next_turn = daemon.shell->end_turn(now_, wire);
}

}  // namespace tercet::fuzz

// The part of Cluster that sets its daemons up, as daemon/ does the real ones.
#include <sqlite3.h>

#include "broker/batch/batch_service.h"
#include "broker/member_service.h"
#include "bus/keys.h"
#include "common/store/migrations.h"
#include "common/text.h"
#include "job_monitor/journal.h"
#include "local_scheduler/site_service.h"
#include "node_rm/node_service.h"
#include "predictor/predictor_store.h"
#include "tests/simulation/cluster.h"
#include "tests/simulation/model_batch.h"
#include "tests/simulation/model_commands.h"
#include "tests/simulation/model_machine.h"
#include "tests/simulation/stores.h"

namespace tercet::simulation {
namespace {

std::string key_for(std::uint32_t number) {
    std::string key(2 * key_bytes, static_cast<char>('0' + number));
    return key;
}

}  // namespace

Cluster::Cluster(World& world, Layout layout, SiteConfig first_settings)
    : settings(std::move(first_settings)),
      world_(world),
      network_(world),
      log_([this](std::string_view line) { on_log(line); }) {
    std::vector<std::string> own{"local"};
    if (layout == Layout::grid) own.emplace_back("local2");
    Daemon& broker = add_broker("broker", own, 0);
    referee_.emplace(world, *broker.store);
    add_site("local", broker, 3);
    if (layout == Layout::batch) add_batch_site(add_broker("queued", {"local"}, 1));
    if (layout != Layout::grid) return;

    add_site("local2", broker, 1);
    add_site("picky", add_broker("picky", {"local"}, 1), 2);
    add_site("plain", add_broker("plain", {"local"}, 2), 2);
    named("picky").config.site.filter = "/filter";
}

Daemon& Cluster::add(Daemon::Kind kind, const std::string& name, Daemon* above) {
    Daemon& daemon = daemons_.emplace_back(Daemon{kind, name, HostClock{world_.now}, above});
    daemon.clock.boot(1s + world_.dice.up_to(1000h));
    if (kind == Daemon::Kind::node) return daemon;

    const Migrations schema = daemon.is_site() ? site_migrations() : broker_migrations();
    daemon.store = stores_.emplace_back(borrow_store(schema)).get();
    sqlite3_commit_hook(
        daemon.store->handle(), [](void* self) { return static_cast<Cluster*>(self)->on_commit(); },
        this);
    return daemon;
}

void Cluster::read_settings(Daemon& daemon) {
    const SiteConfig own = std::exchange(daemon.config.site, settings);
    daemon.config.site.name = own.name;
    daemon.config.site.filter = own.filter;
    if (daemon.config.batch) daemon.config.site.rules = {};
    daemon.editions.push_back({world_.now.steady, daemon.config.site});
}

Daemon& Cluster::add_broker(const std::string& name, std::vector<std::string> sites,
                            std::uint32_t number) {
    Daemon& door = add(Daemon::Kind::broker, name, number == 0 ? nullptr : &broker());
    door.config.broker = {.listen = "here:1", .move_gain = 1s};
    door.config.grid = {.number = number, .users = {{"*", "*"}}};
    if (number != 0) door.key = key_for(number);
    door.factory = [this, &door, sites = std::move(sites)](Post& post,
                                                           Moment) -> std::unique_ptr<Service> {
        const auto find = [](const std::string& user) {
            return LocalAccount{{{owner_uid(), 0, user}}, "/"};
        };
        const BrokerService::Settings own{.sites = sites,
                                          .seed = world_.dice.number(),
                                          .site = door.config.site,
                                          .start_command = brokers_commands(world_),
                                          .broker = door.config.broker,
                                          .grid = door.config.grid,
                                          .find_account = find,
                                          .owner = owner_uid(),
                                          .has_batch_system = static_cast<bool>(door.config.batch)};
        if (door.key) return std::make_unique<MemberService>(own, *door.store, post);
        return std::make_unique<BrokerService>(own, *door.store, post);
    };
    return door;
}

void Cluster::add_site(const std::string& name, Daemon& broker, int nodes) {
    Daemon& site = add(Daemon::Kind::site, "site-" + name, &broker);
    // At home, a member goes by the same name as the broker's own site.
    if (!broker.key) site.config.site.name = name;
    std::vector<std::string> own_nodes;
    for (int number = 1; number <= nodes; ++number) {
        add_node(fmt::format("{}-{}", name, number), site);
        if (!daemons_.back().key) own_nodes.push_back(daemons_.back().name);
    }
    const auto journal = std::make_shared<Journal>(*site.store);
    const auto predictor = std::make_shared<Predictor>();
    site.factory = [this, &site, own_nodes, journal, predictor](Post& post, Moment now) {
        *predictor = load_predictor(*site.store);
        SiteService::Settings own{
            .config = site.config.site,
            .nodes = own_nodes,
            .seed = world_.dice.number(),
            .record_event = [journal](const Event& event) { journal->record(event); },
            .record_lessons = [&site, predictor] { save_changes(*predictor, *site.store); },
            .address = "here:2"};
        return std::make_unique<SiteService>(std::move(own), *predictor, *site.store, post, now);
    };
}

void Cluster::add_batch_site(Daemon& broker) {
    Daemon& site = add(Daemon::Kind::batch_site, "site-" + broker.name, &broker);
    auto made = std::make_unique<ModelBatch>(site, world_, *referee_);
    ModelBatch& system = *made;
    site.surroundings = std::move(made);
    site.config.batch = broker.config.batch = {std::make_shared<BatchConfig>(system.config())};
    const auto journal = std::make_shared<Journal>(*site.store);
    site.factory = [this, &site, &system, journal](Post& post, Moment now) {
        const auto start_command = [this, &system](const Command& command, Instant at) {
            maybe_kill();
            auto run = system.run(command, at);
            maybe_kill();
            return run;
        };
        batch::BatchService::Settings own{
            .site = site.config.site,
            .batch = *site.config.batch.config,
            .uid = owner_uid(),
            .random = [this] { return world_.dice.number(); },
            .start_command = start_command,
            .record_event = [journal](const Event& event) { journal->record(event); }};
        return std::make_unique<batch::BatchService>(std::move(own), *site.store, post, now);
    };
}

void Cluster::add_node(const std::string& name, Daemon& site) {
    const NodeShape shape{
        .name = name, .cores = 4_cores, .memory = 4096_mb, .devices = {{"gpu", "", 2}}};
    Daemon& node = add(Daemon::Kind::node, name, &site);
    if (name == enrolled_node) node.key = key_for(9);
    auto made = std::make_unique<ModelMachine>(shape, node.clock, world_, *referee_,
                                               [this] { maybe_kill(); });
    ModelMachine& machine = *made;
    node.surroundings = std::move(made);
    node.factory = [this, shape, &node, &machine](Post& post, Moment now) {
        const NodeService::Settings own{
            {.shape = shape, .boot = machine.boot()},
            carve_node({.allowed = {0}}, {.cpus = shape.cores}, 0).topology,
            world_.dice.number(),
            node.config.node.under(node.config.site.policy)};
        return std::make_unique<NodeService>(own, machine, post, now);
    };
}

}  // namespace tercet::simulation

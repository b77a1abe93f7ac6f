#include "daemon/roles.h"

#include "broker/member_service.h"
#include "bus/agent_service.h"
#include "bus/event_loop.h"
#include "common/os/users.h"
#include "common/reloading.h"
#include "common/store/migrations.h"
#include "common/text.h"
#include "daemon/commands.h"
#include "daemon/directory.h"
#include "daemon/node_setup.h"
#include "job_monitor/journal.h"
#include "job_monitor/thread_archive.h"
#include "local_scheduler/site_service.h"
#include "node_rm/host/host.h"
#include "node_rm/node_service.h"
#include "predictor/predictor_store.h"

namespace tercet {
namespace {

Clientele clientele_of(const Config& config, Directory& directory) {
    return {.owner = ::geteuid(),
            .all_users = config.serves_others(::geteuid()),
            .look_up = [&](const User& user) { return directory.look_up(user); },
            .max_calls_per_second = [&] { return config.access.max_calls_per_second; }};
}

/// `on_reload` is for what outlives a service.
Fittings fittings_of(LiveSettings& live, std::function<void()> on_reload) {
    return {.clock = [] { return std::chrono::floor<Duration>(std::chrono::steady_clock::now()); },
            .reload =
                [&live, on_reload = std::move(on_reload)] {
                    Reloading reloading = live.reload();
                    if (reloading.config) on_reload();
                    return reloading;
                }};
}

Endpoints door_of(const Home& home, const Config& config, Role role, std::int32_t site = 0) {
    return {.listen = home.socket(role, site), .is_open_to_all = config.serves_others(::geteuid())};
}

/// On a host that has joined a site elsewhere, the agent is also the door for commands.
Endpoints endpoints_of_agent(const Home& home, const Config& config, const DaemonId& agent) {
    if (!config.agent) return {.dial = home.socket(Role::site, agent.site)};
    Endpoints endpoints = door_of(home, config, agent.role);
    endpoints.dial_address = config.agent->site;
    endpoints.dial_key = from_hex(config.agent->site_key);
    endpoints.keys = host_keys(home);
    return endpoints;
}

}  // namespace

void run_broker(const Home& home, LiveSettings& live, const os::Signals& signals) {
    const Config& config = live.config();
    Database store{home.store(Role::broker), broker_migrations()};
    Directory directory{config.access};
    Commands commands{home.root()};
    Endpoints endpoints = door_of(home, config, Role::broker);
    endpoints.wake_fd = commands.wake_fd();
    endpoints.listen_address = config.broker.listen;
    endpoints.dial_address = config.grid.broker;
    endpoints.dial_key = from_hex(config.grid.broker_key);
    endpoints.dials_broker = true;
    if (!config.broker.listen.empty() || !config.grid.broker.empty())
        endpoints.keys = host_keys(home);

    const auto find_account = [&](const std::string& name) -> std::optional<LocalAccount> {
        const auto account = os::account_named(name);
        if (!account) return std::nullopt;
        return LocalAccount{directory.look_up({account->uid, account->gid}), account->home};
    };
    const auto make = [&](Post& post, Moment /*now*/) -> std::unique_ptr<Service> {
        const BrokerService::Settings settings{
            .sites = config.site_names(),
            .seed = os::random_number(),
            .access = config.access,
            .secret = [] { return os::random_bytes(secret_bytes); },
            .site = config.site,
            .start_command = std::bind_front(&Commands::start, &commands),
            .groups_of = [&](const User& user) { return directory.look_up(user).groups; },
            .broker = config.broker,
            .grid = config.grid,
            .find_account = find_account,
            .owner = ::geteuid(),
            .key = to_hex(endpoints.keys.published),
            .has_batch_system = static_cast<bool>(config.batch)};
        if (config.grid.broker.empty())
            return std::make_unique<BrokerService>(settings, store, post);
        return std::make_unique<MemberService>(settings, store, post);
    };
    Shell shell{make, &store, clientele_of(config, directory), Moment::now(),
                fittings_of(live, [&] { directory.reconfigure(config.access); })};
    run_event_loop(shell, endpoints, signals);
}

void run_site(const Home& home, LiveSettings& live, const DaemonId& site,
              const os::Signals& signals) {
    const Config& config = live.config();
    Database store{home.store(Role::site, site.site), site_migrations()};
    Journal journal{store};
    ThreadArchive threads{fmt::format("{}/{}-threads.db", home.state(), site.stem()),
                          config.site.trace};
    Predictor predictor;
    Directory directory{config.access};
    Endpoints endpoints = door_of(home, config, Role::site, site.site);
    endpoints.dial = home.socket(Role::broker);
    endpoints.listen_address = config.site.listen;
    if (!config.site.listen.empty()) endpoints.keys = host_keys(home);

    const auto make = [&](Post& post, Moment now) {
        predictor = load_predictor(store);
        const SiteService::Settings settings{
            .config = config.site,
            .nodes = config.local.node_names(site.site),
            .seed = os::random_number(),
            .record_event = [&](const Event& event) { journal.record(event); },
            .trace = [&](const TraceCall& call) { return journal.trace(call); },
            .record_lessons = [&] { save_changes(predictor, store); },
            .predict =
                [&](const PredictCall& call) {
                    return PredictReply{predictor.predict(call.submission, call.question)};
                },
            .prime = [&](const PrimeCall& call) { return PrimeReply{predictor.prime(call.jobs)}; },
            .address = config.site.listen.empty() ? "" : advertised_address(config.site),
            .key = to_hex(endpoints.keys.published),
            .threads = &threads,
            .prune_events =
                [&](Moment at) { return journal.prune(config.site.trace.max_age, at); }};
        return std::make_unique<SiteService>(settings, predictor, store, post, now);
    };
    const auto on_reload = [&] {
        directory.reconfigure(config.access);
        threads.reconfigure(config.site.trace);
        // They take no calls, and an operator may have no right to signal them.
        signal_agents(home, config);
    };
    Clientele clientele = clientele_of(config, directory);
    clientele.trusts_broker = true;
    Shell shell{make, &store, clientele, Moment::now(), fittings_of(live, on_reload)};
    run_event_loop(shell, endpoints, signals);
}

void run_node(const Home& home, LiveSettings& live, const DaemonId& node,
              const os::Signals& signals) {
    const Config& config = live.config();
    Endpoints endpoints = endpoints_of_agent(home, config, node);
    const NodeSetup setup = set_up_node(home, config, node.name);
    Host host{setup.premises};
    endpoints.wake_fd = host.wake_fd();
    const auto make = [&](Post& post, Moment now) {
        const NodeService::Settings settings{
            setup.identity, setup.premises.topology, os::random_number(),
            config.node.under(config.site.policy),
            BlockSpool{BlockSpool::folder_in(setup.premises.spool)}};
        return std::make_unique<NodeService>(settings, host, post, now);
    };
    Shell shell{make,
                nullptr,
                {::geteuid(), endpoints.is_open_to_all},
                Moment::now(),
                fittings_of(live, [&] { host.reconfigure(config); })};
    run_event_loop(shell, endpoints, signals);
}

void run_login_agent(const Home& home, LiveSettings& live, const os::Signals& signals) {
    const Config& config = live.config();
    const Endpoints endpoints = endpoints_of_agent(home, config, {Role::login});
    const auto make = [&](Post& post, Moment /*now*/) {
        return std::make_unique<AgentService>(config.agent.value().name, os::random_number(), post);
    };
    Shell shell{make,
                nullptr,
                {::geteuid(), endpoints.is_open_to_all},
                Moment::now(),
                fittings_of(live, [] {})};
    run_event_loop(shell, endpoints, signals);
}

}  // namespace tercet

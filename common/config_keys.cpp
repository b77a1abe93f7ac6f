#include "common/config_keys.h"

#include <algorithm>

#include "common/config_values.h"
#include "common/info_file.h"
#include "common/parse.h"
#include "common/policy_words.h"
#include "common/queue_order.h"
#include "common/text.h"

namespace tercet {
namespace {

using Text = const std::string&;

/// Three heartbeats.
constexpr Duration shortest_lease = 3s;

std::string parse_path(Text text) {
    if (text.empty() || text.starts_with('/')) return text;
    throw InputError{in_quotes(text) + " is not an absolute path."};
}

Setters site_setters(SiteConfig& site, Choices& choices) {
    return {
        {"site.name", [&](Text text) { site.name = checked_name(text); }},
        {"site.policy", [&](Text text) { site.policy = Policy::preset(text); }},
        {"site.order", [&](Text text) { choices.order = &QueueOrder::named(text); }},
        {"site.backfill",
         [&](Text text) { choices.backfill = parse_choice<Backfill>(text, backfill_words); }},
        {"site.estimates",
         [&](Text text) { choices.estimates = parse_choice<Estimates>(text, estimates_words); }},
        {"site.admission",
         [&](Text text) { choices.admission = parse_choice<Admission>(text, admission_words); }},
        {"site.node_choice",
         [&](Text text) {
             site.node_choice = parse_choice<NodeChoice>(text, {"fullest", "emptiest", "first"});
         }},
        {"site.default_time", [&](Text text) { site.default_time = parse_duration(text); }},
        {"site.default_memory_per_core",
         [&](Text text) { site.default_memory_per_core = parse_some_memory(text); }},
        {"site.kill_grace", [&](Text text) { site.kill_grace = parse_interval(text); }},
        {"site.lease", [&](Text text) { site.lease = parse_interval(text, shortest_lease); }},
        {"site.lost_after", [&](Text text) { site.lost_after = parse_interval(text, 1s); }},
        {"site.fast_failure", [&](Text text) { site.fast_failure = parse_interval(text); }},
        {"site.poll_interval", [&](Text text) { site.poll_interval = parse_interval(text, 1s); }},
        {"site.filter", [&](Text text) { site.filter = parse_path(text); }},
        {"site.notify", [&](Text text) { site.notify = parse_path(text); }},
        {"site.command_timeout",
         [&](Text text) { site.command_timeout = parse_interval(text, 1s); }},
        {"trace.detail",
         [&](Text text) {
             const auto& [usual, jobs, threads, switches] = trace_detail_names;
             site.trace.detail =
                 static_cast<TraceDetail>(1 + parse_choice<int>(text, {jobs, threads, switches}));
         }},
        {"trace.max_size", [&](Text text) { site.trace.max_size = parse_some_memory(text); }},
        {"trace.max_age", [&](Text text) { site.trace.max_age = parse_interval(text, 1s); }},
        {"site.launch_ahead", [&](Text text) { site.launch_ahead = parse_truth(text); }},
        {"history.max_age", [&](Text text) { site.history.max_age = parse_interval(text, 1s); }},
        {"history.max_jobs",
         [&](Text text) { site.history.max_jobs = parse_count(text, INT32_MAX); }},
        {"site.listen", [&](Text text) { site.listen = parse_address(text); }},
        {"site.advertise", [&](Text text) { site.advertise = parse_address(text); }},
    };
}

Setters node_setters(NodeConfig& node) {
    return {
        {"node.sharing",
         [&](Text text) {
             node.sharing = parse_choice<Sharing>(text, {"fifo", "equal", "efficiency"});
         }},
        {"node.balancing",
         [&](Text text) { node.balancing = parse_choice<Balancing>(text, {"equal", "dynamic"}); }},
        {"node.lending", [&](Text text) { node.lending = parse_truth(text); }},
        {"node.features",
         [&](Text text) { std::ranges::for_each(node.features = parse_list(text), checked_name); }},
        {"node.gres",
         [&](Text text) {
             if (!text.empty()) node.devices = parse_devices(text);
         }},
        {"node.prolog", [&](Text text) { node.prolog = parse_path(text); }},
        {"node.epilog", [&](Text text) { node.epilog = parse_path(text); }},
        {"node.health_check", [&](Text text) { node.health_check = parse_path(text); }},
        {"node.health_interval",
         [&](Text text) { node.health_interval = parse_interval(text, 1s); }},
        {"node.script_timeout", [&](Text text) { node.script_timeout = parse_interval(text, 1s); }},
        {"node.tmp", [&](Text text) { node.tmp = parse_path(text); }},
        {"node.cgroup", [&](Text text) { node.cgroup = parse_path(text); }},
        {"node.max_processes", [&](Text text) { node.max_processes = parse_count(text, 1 << 22); }},
        {"node.trace_buffer", [&](Text text) { node.trace_buffer = parse_some_memory(text); }},
        {"node.listen", [&](Text text) { node.listen = parse_host(text); }},
        {"node.advertise", [&](Text text) { node.advertise = parse_host(text); }},
    };
}

Setters cluster_setters(Config& config) {
    AccessConfig& access = config.access;
    const auto agent = [&]() -> AgentConfig& {
        return config.agent ? *config.agent : config.agent.emplace();
    };
    return {
        {"access.users",
         [&](Text text) { access.all_users = parse_choice<bool>(text, {"owner", "all"}); }},
        {"access.operators", [&](Text text) { access.operators = parse_list(text); }},
        {"access.allow_root", [&](Text text) { access.allow_root = parse_truth(text); }},
        {"access.max_calls_per_second",
         [&](Text text) { access.max_calls_per_second = parse_count(text, 1'000'000); }},
        {"access.max_submissions",
         [&](Text text) { access.max_submissions = parse_count(text, INT32_MAX); }},
        {"agent.name", [=](Text text) { agent().name = parse_node_name(text); }},
        {"agent.site", [=](Text text) { agent().site = parse_address(text); }},
        {"agent.site_key", [=](Text text) { agent().site_key = parse_key(text); }},
        {"agent.takes_jobs", [=](Text text) { agent().takes_jobs = parse_truth(text); }},
    };
}

Setters grid_setters(BrokerConfig& broker, GridConfig& grid) {
    return {
        {"broker.listen", [&](Text text) { broker.listen = parse_address(text); }},
        {"broker.advertise", [&](Text text) { broker.advertise = parse_address(text); }},
        {"broker.selection", [&](Text text) { broker.selection = parse_selection(text); }},
        {"broker.moves", [&](Text text) { broker.moves = parse_truth(text); }},
        {"broker.move_gain", [&](Text text) { broker.move_gain = parse_interval(text, 1s); }},
        {"grid.broker", [&](Text text) { grid.broker = parse_address(text); }},
        {"grid.broker_key", [&](Text text) { grid.broker_key = parse_key(text); }},
        {"grid.number", [&](Text text) { grid.number = parse_count(text, max_issuer); }},
        {"grid.directory", [&](Text text) { grid.directory = parse_path(text); }},
    };
}

void check_grid(const Config& config) {
    const GridConfig& grid = config.grid;
    const bool is_member = !grid.broker.empty();
    if (is_member == grid.broker_key.empty() || is_member == (grid.number == 0)) {
        throw InputError{"To join a grid, [grid] needs a broker, a broker_key and a number.",
                         "'tercet enrol --role site' on the broker's host prints them."};
    }
    const bool is_hub = !config.broker.listen.empty() || config.local.sites != 1;
    if (config.agent && (is_hub || is_member || config.batch)) {
        throw InputError{"A host with an [agent] is one node of a site elsewhere.",
                         "Set [broker], [grid], [batch] and local.sites on other hosts only."};
    }
    if (is_member && is_hub) {
        throw InputError{"A site that joins a grid cannot be the broker of another.",
                         "Leave out broker.listen and local.sites, or else grid.broker."};
    }
    if (config.local.sites == 0 && config.broker.listen.empty()) {
        throw InputError{"With local.sites = 0, no site could ever join.",
                         "Raise it, or set broker.listen for sites on other hosts."};
    }
    if (config.local.sites != 1 && (!config.site.listen.empty() || config.batch)) {
        throw InputError{"site.listen and [batch] are for an installation with one site.",
                         "Leave out local.sites, and give each site its own TERCET_HOME."};
    }
    if (config.local.sites * config.local.nodes > max_local_nodes) {
        throw InputError{fmt::format("One machine can have {} nodes at most.", max_local_nodes),
                         "Lower local.sites or local.nodes."};
    }
}

Policy chosen_policy(const Policy& preset, const Choices& choices) {
    Policy policy = preset;
    policy.order = choices.order.value_or(preset.order);
    policy.backfill = choices.backfill.value_or(preset.backfill);
    policy.estimates = choices.estimates.value_or(preset.estimates);
    policy.admission = choices.admission.value_or(preset.admission);
    if (policy != preset) policy.name = "custom";
    return policy;
}

}  // namespace

Selection parse_selection(const std::string& text) {
    const auto& [first, second, third] = selection_names;
    return parse_choice<Selection>(text, {first, second, third});
}

void check_version(const std::string& text) {
    if (parse_count(text, INT32_MAX) == config_version) return;
    throw InputError{fmt::format("The file is of version {}, and this Tercet reads version {}.",
                                 text, config_version),
                     "Upgrade Tercet."};
}

Setters setters_of(Config& config, Choices& choices) {
    LocalConfig& local = config.local;
    Setters setters{
        {"version", check_version},
        {"local.nodes",
         [&](Text text) { choices.local_nodes = parse_count_or_zero(text, max_local_nodes); }},
        {"local.sites",
         [&](Text text) { local.sites = parse_count_or_zero(text, max_local_sites); }},
        {"local.cpus",
         [&](Text text) { local.cpus = CoreCount{parse_count(text, max_node_cores)}; }},
        {"local.memory", [&](Text text) { local.memory = parse_some_memory(text); }},
        {"local.topology", [&](Text text) { local.topology = text; }},
    };
    setters.merge(site_setters(config.site, choices));
    setters.merge(node_setters(config.node));
    setters.merge(cluster_setters(config));
    setters.merge(http_setters(config.http));
    setters.merge(grid_setters(config.broker, config.grid));
    return setters;
}

void complete(Config& config, const Choices& choices) {
    const bool listens = !config.site.listen.empty();
    config.site.policy = chosen_policy(config.site.policy, choices);
    config.local.nodes = choices.local_nodes.value_or(listens || config.batch ? 0 : 1);
    check_grid(config);
    if (!config.agent) {
        if (config.local.nodes > 0 || listens || config.batch) return;
        throw InputError{"With local.nodes = 0, no node could ever join.",
                         "Raise it, or set site.listen for agents on other hosts."};
    }
    if (config.http.is_on()) {
        throw InputError{"A host with an [agent] is one node of a site elsewhere.",
                         "Set http.listen on the broker's host."};
    }
    const AgentConfig& agent = *config.agent;
    if (agent.name.empty() || agent.site.empty() || agent.site_key.empty()) {
        throw InputError{"[agent] needs a name, a site and a site_key.",
                         "'tercet enrol' on the site's host prints them."};
    }
    if (listens || config.local.nodes != 1 || config.access != AccessConfig{}) {
        throw InputError{"A host with an [agent] is one node of a site elsewhere.",
                         "Set site.listen, local.nodes and [access] on the site's host only."};
    }
}

}  // namespace tercet

#include "cli/settings.h"

#include <algorithm>

#include "bus/keys.h"
#include "cli/command.h"
#include "cli/installation.h"
#include "common/os/files.h"
#include "common/reloading.h"
#include "common/store/job_store.h"
#include "common/store/migrations.h"
#include "common/text.h"
#include "node_rm/host/claim.h"
#include "node_rm/host/hardware.h"

namespace tercet {
namespace {

/// By the broker's store, which also has the jobs that are on their way to a site, and those whose
/// ends it has yet to hear of.
void require_no_jobs_at(const Home& home, const Words& sites) {
    constexpr std::size_t page_size = 1000;
    if (sites.empty() || ::access(home.store(Role::broker).c_str(), F_OK) != 0) return;
    Database database{home.store(Role::broker), broker_migrations()};
    const JobStore store{database};
    for (auto jobs = store.unfinished_jobs({}, page_size); !jobs.empty();
         jobs = store.unfinished_jobs(jobs.back().span.end(), page_size)) {
        for (const Submission& job : store.submissions_of(jobs)) {
            if (std::ranges::count(sites, job.site) == 0) continue;
            throw Error{
                fmt::format("Site {} cannot go while it has jobs, such as {}.", job.site,
                            job.id.value()),
                "Run 'tercet up' with the old sites, and wait for its jobs or cancel them."};
        }
    }
}

/// Whether the node goes, or passes to a site that knows nothing of its claims.
bool is_displaced(const DaemonId& node, const std::vector<DaemonId>& after) {
    return std::ranges::none_of(after, [&](const DaemonId& other) {
        return other.stem() == node.stem() && other.site == node.site;
    });
}

void require_nothing_stranded(const Home& home, const Config& before, const Config& after) {
    if (after.site.name != before.site.name &&
        ::access(home.store(Role::site).c_str(), F_OK) == 0) {
        throw InputError{
            fmt::format("The site is on record as '{}', and cannot be renamed.", before.site.name),
            "Keep that name, or start afresh in another TERCET_HOME."};
    }
    if (after.local == before.local && after.node_names() == before.node_names()) return;

    Words dropped = before.site_names();
    for (const std::string& kept : after.site_names()) std::erase(dropped, kept);
    require_no_jobs_at(home, dropped);

    const std::vector<DaemonId> daemons = after.daemons();
    bool has_jobs = !running_claims(home, before).empty();
    for (const DaemonId& daemon : before.daemons()) {
        has_jobs |= daemon.role == Role::node && is_displaced(daemon, daemons) &&
                    !Claim::paths_in(home.spool(daemon.name)).empty();
    }
    if (has_jobs) {
        throw Error{"The nodes cannot change while they hold jobs.",
                    "Run 'tercet up' with the old nodes, and wait for the jobs or end them with "
                    "'tercet down --kill-jobs'."};
    }
}

std::string how_to_change(const Config& before, const Config& after,
                          const SettingsRequest& request) {
    if (const auto keys = keys_needing_restart(before, after); !keys.empty()) {
        return fmt::format("To change {}, run 'tercet down' first. Running jobs carry on.",
                           join(keys, ", "));
    }
    if (request.changes.policy)
        return "Set site.policy in tercet.toml and run 'tercet reload', or run 'tercet down' "
               "first.";
    return "To put them into force, run: tercet reload" +
           (request.file ? " --config " + *request.file : "");
}

bool asks_for_change(const SettingsRequest& request) {
    const auto& [policy, nodes, cpus, sites] = request.changes;
    return request.file || policy || nodes || cpus || sites;
}

}  // namespace

void save_settings(const Home& home, const std::string& text) {
    const std::string saved = read_settings(home.config(), false);
    if (saved == text) return;
    if (!saved.empty()) os::replace_file(home.config() + ".old", saved);
    os::replace_file(home.config(), text);
}

Config settle_settings(const Home& home, const SettingsRequest& request) {
    const std::optional<Config> before = running_config(home);
    const bool is_running = before && any_running(daemon_statuses(home, *before));
    // Daemons that were given a file of their own, as under systemd, leave the home without one.
    const bool goes_on = is_running || ::access(home.config().c_str(), F_OK) != 0;
    const std::string source =
        request.file.value_or(goes_on ? settings_source(home) : home.config());
    const std::string original =
        read_settings(source, request.file || (!is_running && source != home.config()));
    try {
        parse_config(original, source);
    } catch (const InputError& error) {
        // A file that was refused must not keep a daemon that has died from coming back.
        if (!is_running || asks_for_change(request)) throw;
        warn(fmt::format("{}\nTercet keeps the settings that it is running with.", error.what()));
        return *before;
    }
    if (request.file && trim(original).empty()) warn(source + " is empty, so the defaults apply.");
    const std::string text = change_config(original, request.changes);
    Config config = parse_config(text, source);
    // Finds a topology that hwloc cannot read, before it is saved.
    if (!config.local.node_names().empty())
        carve_node(discover_hardware(config.local.topology), config.local, 0);
    const bool is_in_grid = !config.broker.listen.empty() || !config.grid.broker.empty();
    if (config.agent || !config.site.listen.empty() || is_in_grid) host_keys(home);

    if (before && is_running && *before != config) {
        const std::string remedy = how_to_change(*before, config, request);
        if (asks_for_change(request)) {
            throw Error{"Tercet is already running, with other settings.", remedy};
        }
        warn(fmt::format(
            "Tercet keeps the settings that it is running with, not those now in {}.\n{}", source,
            remedy));
        return *before;
    }
    if (before) require_nothing_stranded(home, *before, config);

    save_settings(home, text);
    if (!is_running) set_settings_source(home, {});
    if (before != config) os::replace_file(home.running_config(), text);
    home.advertise(config);
    return config;
}

}  // namespace tercet

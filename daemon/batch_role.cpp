#include "daemon/batch_role.h"

#include "broker/batch/batch_service.h"
#include "bus/event_loop.h"
#include "common/idiom.h"
#include "common/store/migrations.h"
#include "daemon/commands.h"
#include "daemon/directory.h"
#include "job_monitor/journal.h"

namespace tercet {
namespace {

/// Enough for the commands to work as they did in the shell that ran `tercet up`. The rest would
/// reach every job, and variables such as SBATCH_PARTITION would change what is submitted.
std::map<std::string, std::string> inherited_variables() {
    Environment own = Environment::of_this_process();
    hide_compat(own);
    std::map<std::string, std::string> variables;
    for (const char* name : {"HOME", "LOGNAME", "PATH", "SLURM_CONF", "USER"}) {
        if (const auto value = own.get(name)) variables[name] = *value;
    }
    return variables;
}

}  // namespace

void run_batch_site(const Home& home, LiveSettings& live, const os::Signals& signals) {
    const Config& config = live.config();
    Database store{home.store(Role::site), site_migrations()};
    Journal journal{store};
    Directory directory{config.access};
    Commands commands{home.root()};
    const bool serves_others = config.serves_others(::geteuid());

    const auto make = [&](Post& post, Moment now) {
        const batch::BatchService::Settings settings{
            .site = config.site,
            .batch = *config.batch.config,
            .usual_spool = home.root() + "/batch",
            .environment = inherited_variables(),
            .uid = ::geteuid(),
            .random = os::random_number,
            .start_command = std::bind_front(&Commands::start, &commands),
            .record_event = [&](const Event& event) { journal.record(event); },
            .trace = [&](const TraceCall& call) { return journal.trace(call); },
            .prune_events =
                [&](Moment at) { return journal.prune(config.site.trace.max_age, at); }};
        return std::make_unique<batch::BatchService>(settings, store, post, now);
    };
    const Clientele clientele{
        .owner = ::geteuid(),
        .all_users = serves_others,
        .look_up = [&](const User& user) { return directory.look_up(user); },
        .trusts_broker = true,
        .max_calls_per_second = [&] { return config.access.max_calls_per_second; }};
    const Fittings fittings{.clock = [] { return Moment::now().steady; },
                            .reload =
                                [&] {
                                    Reloading reloading = live.reload();
                                    if (reloading.config) directory.reconfigure(config.access);
                                    return reloading;
                                }};
    Shell shell{make, &store, clientele, Moment::now(), fittings};
    run_event_loop(shell,
                   {.listen = home.socket(Role::site),
                    .is_open_to_all = serves_others,
                    .dial = home.socket(Role::broker),
                    .wake_fd = commands.wake_fd()},
                   signals);
}

void require_no_batch_jobs(const Home& home) {
    Database store{home.store(Role::site), site_migrations()};
    batch::require_no_tickets(store);
}

}  // namespace tercet

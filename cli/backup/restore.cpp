// tercet restore. The stores are made ready beside those in use, which are then moved aside whole.
#include <filesystem>

#include <sys/stat.h>

#include "cli/backup/amends.h"
#include "cli/backup/archive.h"
#include "cli/commands/commands.h"
#include "cli/installation.h"
#include "common/calendar.h"
#include "common/config_file.h"
#include "common/os/files.h"
#include "common/reloading.h"
#include "common/store/job_store.h"
#include "common/store/migrations.h"
#include "common/store/snapshot.h"
#include "common/text.h"

namespace tercet::command {
namespace {

using std::filesystem::path;

/// If the store that is replaced cannot say how far it had got.
constexpr std::uint64_t ids_skipped_blindly = 100'000'000;

struct Restored {
    std::uint64_t held = 0;
    JobId next_id;
};

/// The first id of `base`'s issuer that a broker's store has not given out.
JobId next_id_in(const std::string& store, JobId base) {
    const Snapshot broker{store};
    const std::string last =
        fmt::format("SELECT id + count FROM jobs WHERE id > {} AND id < {} ORDER BY id DESC",
                    base.value(), base.value() + ids_per_issuer);
    return std::max({base + 1, JobId{broker.ask(last.c_str())},
                     JobId{broker.ask("SELECT max(first_free_id) FROM sites")}});
}

JobId next_unused_id(const Home& home, const path& staged, std::uint32_t issuer) {
    const JobId base{issuer * ids_per_issuer};
    const JobId in_backup = next_id_in(staged / "broker.db", base);
    try {
        // One that is behind the backup is not of its history, but was made afresh.
        const JobId in_use = next_id_in(home.store(Role::broker), base);
        if (in_use >= in_backup) return in_use;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is lost or damaged.
    }
    return in_backup + ids_skipped_blindly;
}

void stage(const path& folder, const backup::Manifest& manifest, const path& staged) {
    std::filesystem::remove_all(staged);
    os::make_folders(staged);
    Words names = manifest.stores();
    for (const std::string& name : manifest.thread_stores()) {
        if (exists(folder / name)) names.push_back(name);
    }
    for (const std::string& name : names) {
        const Snapshot store{folder / name};
        store.check();
        store.copy_to(staged / name);
    }
}

Restored amend(const path& staged, const backup::Manifest& manifest, JobId next_id, bool holds) {
    Restored restored{0, next_id};
    const Words names = manifest.stores();
    Database broker{staged / names.front(), broker_migrations()};
    for (std::size_t index = 0; index < manifest.sites.size(); ++index) {
        Database site{staged / names[index + 1], site_migrations()};
        if (holds) {
            restored.held += backup::hold_waiting_jobs(site) +
                             backup::hold_unsent_jobs(broker, manifest.sites[index], site);
        }
        site.commit();
    }
    if (holds) restored.held += backup::hold_workflows(broker);
    backup::skip_ids(broker, next_id);
    broker.commit();
    return restored;
}

/// Returns where the old stores are, if there were any.
std::optional<path> swap_in(const path& staged, const path& state) {
    const auto now = Moment::now().utc.time_since_epoch();
    const path aside = state / fmt::format("replaced-{}", now / 1ms);
    const auto move_stores = [](const path& from, const path& to) {
        const std::vector<path> files{std::filesystem::directory_iterator{from}, {}};
        for (const path& file : files) {
            if (!file.extension().string().starts_with(".db")) continue;
            os::make_folders(to);
            if (::rename(file.c_str(), (to / file.filename()).c_str()) != 0)
                os::fail("move", file.string());
        }
    };
    move_stores(state, aside);
    move_stores(staged, state);
    remove(staged);
    ::sync();
    return exists(aside) ? std::optional{aside} : std::nullopt;
}

/// What the home has of its own is newer, and stays.
void supply(const path& from, const std::string& to) {
    const auto text = os::try_read_file(from);
    if (text && !exists(path{to})) os::replace_file(to, *text);
}

}  // namespace

int restore(const Words& words) {
    bool runs_waiting = false;
    const Invocation invocation = parse_command(
        {.usage = "restore [--run-waiting] DIR",
         .about =
             "Goes back to a backup, while the daemons are down. The stores in use are kept, in a\n"
             "folder beside the new ones. Jobs that came after the backup are forgotten, and are\n"
             "ended if they still run; their ids are not used again. Jobs that were waiting may\n"
             "have run since, so they are held until you release them.",
         .options = {flag(0, "run-waiting", "Hold no job: none has run since the backup",
                          runs_waiting)},
         .min_operands = 1,
         .max_operands = 1},
        words);
    const path folder = invocation.operands.words.front();
    const auto manifest = backup::Manifest::read(folder);
    const path settings = folder / backup::settings_file;
    const Config saved = parse_config(read_settings(settings), settings.string());
    if (saved.site_names() != manifest.sites) {
        throw InputError{
            "The backup is damaged: its backup.json and its settings name other sites.",
            "Use another backup."};
    }

    ::umask(077);
    const Home home = Home::from_environment();
    home.prepare();
    const os::Fd lock = lock_installation(home);
    const std::optional<Config> config = running_config(home);
    if (any_running(daemon_statuses(home, config.value_or(saved))))
        throw Error{"The daemons are running.", "Stop them first: tercet down"};

    const path staged = path{home.state()} / "restoring";
    Restored restored;
    try {
        stage(folder, manifest, staged);
        restored =
            amend(staged, manifest, next_unused_id(home, staged, saved.grid.number), !runs_waiting);
    } catch (const Error&) {
        std::filesystem::remove_all(staged);
        throw;
    }
    const std::optional<path> aside = swap_in(staged, home.state());
    if (!config) supply(settings, home.config());
    supply(folder / backup::key_file, home.key());

    if (invocation.json) {
        fmt::print("{{\"time\":{},\"held\":{},\"next_id\":{}}}\n",
                   manifest.time.time_since_epoch() / 1s, restored.held, restored.next_id.value());
        return exit_success;
    }
    fmt::print("Restored the backup of {}. The next job will be {}.\n", local_time(manifest.time),
               restored.next_id.value());
    if (aside) fmt::print("The stores that it replaces are in {}.\n", printable(aside->string()));
    if (restored.held > 0) {
        fmt::print(
            "Held, as they may have run since: {}. See 'tercet jobs' and 'tercet release'.\n",
            counted(static_cast<std::int64_t>(restored.held), "job"));
    }
    const bool has_units = settings_source(home) != home.config();
    fmt::print("Start the daemons{}\n", has_units ? " as before, or their units." : ": tercet up");
    return exit_success;
}

}  // namespace tercet::command

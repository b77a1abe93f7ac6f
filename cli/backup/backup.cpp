// tercet backup. Each store is copied as it was at one moment, and the moments are chosen so that
// broker and sites could have been left just so by a power cut.
#include <algorithm>
#include <deque>
#include <filesystem>

#include <sys/stat.h>

#include "cli/backup/archive.h"
#include "cli/commands/commands.h"
#include "cli/installation.h"
#include "common/os/files.h"
#include "common/store/snapshot.h"
#include "common/text.h"

namespace tercet::command {
namespace {

namespace fs = std::filesystem;

/// The broker's moment is the later, so the site has no order that it lacks.
bool belong_together(const Snapshot& broker, const Snapshot& site, const std::string& name) {
    return broker.ask("SELECT applied FROM sites WHERE name = ?", name) <=
               site.ask("SELECT applied FROM progress") &&
           broker.ask("SELECT mirrored FROM sites WHERE name = ?", name) <=
               site.ask("SELECT max(revision) FROM jobs");
}

/// `stores` begin with the broker's.
void find_common_moment(std::deque<Snapshot>& stores, const Words& sites) {
    const bool is_found = await(10s, [&] {
        std::for_each(stores.rbegin(), stores.rend(), [](Snapshot& store) { store.renew(); });
        for (std::size_t site = 0; site < sites.size(); ++site) {
            if (!belong_together(stores.front(), stores[site + 1], sites[site])) return false;
        }
        return true;
    });
    if (!is_found)
        throw Error{"The stores of the broker and the site do not belong together.",
                    "See their logs."};
}

void copy_stores(const Home& home, const backup::Manifest& manifest, const std::string& folder) {
    const Words names = manifest.stores();
    std::deque<Snapshot> stores;
    for (const std::string& name : names) stores.emplace_back(home.state() + "/" + name);
    find_common_moment(stores, manifest.sites);
    for (const std::string& name : names) {
        // A backup of a damaged store would be found out only when it is needed.
        stores.front().check();
        stores.front().copy_to(fs::path{folder} / name);
        stores.pop_front();
    }
    for (const std::string& name : manifest.thread_stores()) {
        const fs::path path = fs::path{home.state()} / name;
        if (fs::exists(path)) Snapshot{path}.copy_to(fs::path{folder} / name);
    }
}

}  // namespace

int backup(const Words& words) {
    const Invocation invocation = parse_command(
        {.usage = "backup DIR",
         .about =
             "Copies this host's stores, settings and key to a new folder, while jobs run and\n"
             "come. The copy holds users' scripts and environments, so only you can read it.\n"
             "Jobs' output is not in it. See also: tercet restore",
         .min_operands = 1,
         .max_operands = 1},
        words);
    const std::string& folder = invocation.operands.words.front();
    const Home home = Home::from_environment();
    const std::optional<Config> config = running_config(home);
    if (!config || config->agent) {
        throw Error{fmt::format("There are no stores in {}.", home.root()),
                    "Run this on the broker's host, as the user who runs its daemons."};
    }

    ::umask(077);
    if (::mkdir(folder.c_str(), 0700) != 0) {
        if (errno != EEXIST) os::fail("create", folder);
        throw InputError{in_quotes(folder) + " exists already.", "Name a new folder."};
    }
    const tercet::backup::Manifest manifest{Moment::now().utc, config->site_names()};
    try {
        copy_stores(home, manifest, folder);
        for (const auto& [from, name] : {std::pair{home.running_config(), backup::settings_file},
                                         {home.key(), backup::key_file}}) {
            if (const auto text = os::try_read_file(from))
                os::replace_file(fs::path{folder} / name, *text);
        }
        manifest.write(folder);
    } catch (const Error&) {
        std::error_code ignored;
        fs::remove_all(folder, ignored);
        throw;
    }
    fmt::print("{}\n", invocation.json ? manifest.to_json()
                                       : fmt::format("Backed up to {}.", printable(folder)));
    return exit_success;
}

}  // namespace tercet::command

#include "cli/backup/archive.h"

#include <utility>

#include <nlohmann/json.hpp>

#include "common/config.h"
#include "common/os/files.h"
#include "common/text.h"

namespace tercet::backup {
namespace {

constexpr std::size_t max_manifest_bytes = 1 << 20;

std::string manifest_in(const std::string& folder) {
    return folder + "/backup.json";
}

std::vector<std::string> files_of(const Manifest& manifest, std::string_view ending) {
    std::vector<std::string> files;
    files.reserve(manifest.sites.size());
    for (std::int32_t site = 0; site < std::ssize(manifest.sites); ++site)
        files.push_back(fmt::format("{}{}", DaemonId{Role::site, {}, site}.stem(), ending));
    return files;
}

}  // namespace

Manifest Manifest::read(const std::string& folder) {
    const std::string path = manifest_in(folder);
    const auto text = os::try_read_file(path, max_manifest_bytes);
    if (!text) {
        throw InputError{fmt::format("{} is not a whole backup: cannot read its backup.json.",
                                     in_quotes(folder)),
                         "Name a folder that 'tercet backup' has made."};
    }
    try {
        const auto json = nlohmann::json::parse(*text);
        const auto version = json.at("version").get<std::int64_t>();
        if (version > archive_version) {
            throw InputError{
                fmt::format("The backup is of version {}, and this Tercet reads up to {}.", version,
                            archive_version),
                "Upgrade Tercet."};
        }
        const auto time = json.at("time").get<std::int64_t>();
        const auto sites = json.at("sites").get<std::vector<std::string>>();
        if (version == archive_version && std::in_range<std::uint32_t>(time) &&
            std::ssize(sites) <= max_local_sites)
            return {TimePoint{std::chrono::seconds{time}}, sites};
    } catch (const nlohmann::json::exception&) {  // NOLINT(bugprone-empty-catch): as below.
    }
    throw InputError{printable(path) + " is damaged.", "Use another backup."};
}

std::string Manifest::to_json() const {
    return nlohmann::ordered_json{
        {"version", archive_version}, {"time", time.time_since_epoch() / 1s}, {"sites", sites}}
        .dump();
}

void Manifest::write(const std::string& folder) const {
    os::replace_file(manifest_in(folder), to_json() + "\n");
}

std::vector<std::string> Manifest::stores() const {
    std::vector<std::string> files = files_of(*this, ".db");
    files.insert(files.begin(), "broker.db");
    return files;
}

std::vector<std::string> Manifest::thread_stores() const {
    return files_of(*this, "-threads.db");
}

}  // namespace tercet::backup

// A backup: a folder with a copy of each store, the settings and the key, and a manifest.
#pragma once

#include <string>
#include <vector>

#include "common/time.h"

namespace tercet::backup {

inline constexpr int archive_version = 1;
inline constexpr const char* settings_file = "tercet.toml";
inline constexpr const char* key_file = "secret.key";

struct Manifest {
    TimePoint time;
    std::vector<std::string> sites;  ///< By name, in their order.

    /// Throws an InputError unless `folder` is a backup that this Tercet can read.
    static Manifest read(const std::string& folder);
    /// Last of all, so that a backup that has one is whole.
    void write(const std::string& folder) const;
    std::string to_json() const;

    /// The names of the files, as in `state/`. The broker's comes first.
    std::vector<std::string> stores() const;
    /// A site that has another batch system has none.
    std::vector<std::string> thread_stores() const;
};

}  // namespace tercet::backup

#include "common/environment.h"

#include <algorithm>
#include <array>

#include <unistd.h>

#include "common/text.h"

namespace tercet {
namespace {

/// Holds a `NAME=item` for each injection, with blanks between them.
constexpr std::string_view injections = "TERCET_INJECTED";

constexpr std::array job_variables{variable::job_id,   variable::job_name,   variable::attempt,
                                   variable::node,     variable::tasks,      variable::max_cpus,
                                   variable::array_id, variable::array_index};

/// What mpirun and mpiexec tell a rank. A job that inherited it would take itself for that rank.
constexpr std::array rank_prefixes{"OMPI_COMM_WORLD_",
                                   "OMPI_APP_",
                                   "OMPI_ARGV=",
                                   "OMPI_COMMAND=",
                                   "OMPI_FILE_LOCATION=",
                                   "OMPI_FIRST_RANKS=",
                                   "OMPI_NUM_APP_CTX=",
                                   "OMPI_UNIVERSE_SIZE=",
                                   "OMPI_MCA_ess",
                                   "OMPI_MCA_initial_wdir=",
                                   "OMPI_MCA_mpi_oversubscribe=",
                                   "OMPI_MCA_orte_",
                                   "OMPI_MCA_pmix=",
                                   "OMPI_MCA_shmem_RUNTIME_QUERY_hint=",
                                   "PMIX_",
                                   "PMI_",
                                   "MPI_LOCAL"};

bool defines(std::string_view entry, std::string_view name) {
    return entry.size() > name.size() && entry[name.size()] == '=' && entry.starts_with(name);
}

}  // namespace

bool is_mpi_launcher(std::string_view name) {
    const std::string_view stem = name.substr(0, name.find('.'));
    return stem == "mpirun" || stem == "mpiexec" || stem == "orterun";
}

Environment Environment::of_this_process() {
    Environment environment;
    for (char** entry = environ; *entry; ++entry) environment.entries_.emplace_back(*entry);
    return environment;
}

Environment Environment::unpack(std::string_view bytes) {
    Environment environment;
    for (const std::string_view entry : split(bytes, '\0')) {
        if (!entry.empty()) environment.entries_.emplace_back(entry);
    }
    return environment;
}

std::string Environment::pack() const {
    std::vector<std::string_view> sorted{entries_.begin(), entries_.end()};
    std::ranges::sort(sorted);
    std::string bytes;
    for (const std::string_view entry : sorted) bytes.append(entry).push_back('\0');
    return bytes;
}

std::optional<std::string_view> Environment::get(std::string_view name) const {
    for (const std::string_view entry : entries_) {
        if (defines(entry, name)) return entry.substr(name.size() + 1);
    }
    return std::nullopt;
}

void Environment::set(std::string_view name, std::string_view value) {
    std::string entry = fmt::format("{}={}", name, value);
    unset(name);
    entries_.push_back(std::move(entry));
}

void Environment::unset(std::string_view name) {
    std::erase_if(entries_, [&](const std::string& entry) { return defines(entry, name); });
}

void Environment::unset_with_prefix(std::string_view prefix) {
    std::erase_if(entries_, [&](const std::string& entry) { return entry.starts_with(prefix); });
}

void Environment::inject_default(std::string_view name, std::string_view value) {
    if (!get(name)) inject_last(name, value);
}

void Environment::inject_first(std::string_view list, std::string_view item) {
    const std::string_view others = get(list).value_or("");
    set(list, fmt::format("{}{}{}", item, others.empty() ? "" : ":", others));
    note(list, item);
}

void Environment::inject_last(std::string_view list, std::string_view item) {
    const std::string_view others = get(list).value_or("");
    set(list, fmt::format("{}{}{}", others, others.empty() ? "" : ":", item));
    note(list, item);
}

void Environment::withdraw() {
    const std::string noted{get(injections).value_or("")};
    for (const std::string_view injection : split(noted, ' ')) {
        const std::size_t equals = injection.find('=');
        if (equals == std::string_view::npos) continue;
        remove_item(injection.substr(0, equals), injection.substr(equals + 1));
    }
    unset(injections);
    for (const std::string_view name : job_variables) unset(name);
    if (get("OMPI_COMM_WORLD_RANK") || get("PMI_RANK")) {
        for (const char* prefix : rank_prefixes) unset_with_prefix(prefix);
    }
}

void Environment::note(std::string_view name, std::string_view item) {
    const std::string_view earlier = get(injections).value_or("");
    set(injections, fmt::format("{}{}{}={}", earlier, earlier.empty() ? "" : " ", name, item));
}

void Environment::remove_item(std::string_view list, std::string_view item) {
    // The loader takes blanks as well as colons between the items of LD_PRELOAD.
    constexpr std::string_view separators = ": ";
    std::string value{get(list).value_or("")};
    for (std::size_t at = 0; at < value.size();) {
        const std::size_t end = std::min(value.find_first_of(separators, at), value.size());
        if (std::string_view{value}.substr(at, end - at) == item) {
            value.erase(at == 0 ? 0 : at - 1, item.size() + 1);
            value.empty() ? unset(list) : set(list, value);
            return;
        }
        at = end + 1;
    }
}

}  // namespace tercet

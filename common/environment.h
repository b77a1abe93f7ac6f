// A process's environment: a list of byte strings, in no particular encoding.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tercet {

class Environment {
public:
    Environment() = default;
    explicit Environment(std::vector<std::string> entries) : entries_(std::move(entries)) {}
    static Environment of_this_process();
    /// From `NAME=value` entries that each end in a NUL, as in /proc/PID/environ.
    static Environment unpack(std::string_view bytes);
    /// The reverse. Sorted, so that equal environments have one digest.
    std::string pack() const;

    const std::vector<std::string>& entries() const { return entries_; }
    std::optional<std::string_view> get(std::string_view name) const;
    void set(std::string_view name, std::string_view value);
    void unset(std::string_view name);
    void unset_with_prefix(std::string_view prefix);

    /// These three add something for one job, and note it so that `withdraw` can take it out.
    /// A value must hold no blank.
    void inject_default(std::string_view name, std::string_view value);
    void inject_first(std::string_view list, std::string_view item);
    void inject_last(std::string_view list, std::string_view item);

    /// Takes out what Tercet and the MPI launcher put in, if this is the environment of a job.
    /// What the job has itself changed since then stays.
    void withdraw();

private:
    void note(std::string_view name, std::string_view item);
    void remove_item(std::string_view list, std::string_view item);

    std::vector<std::string> entries_;
};

/// Whether a program of this name starts MPI ranks: mpirun, mpiexec.hydra and the like.
bool is_mpi_launcher(std::string_view name);

/// The variables that describe a job to itself.
namespace variable {
inline constexpr std::string_view home = "TERCET_HOME";
inline constexpr std::string_view job_id = "TERCET_JOB_ID";
inline constexpr std::string_view job_name = "TERCET_JOB_NAME";
inline constexpr std::string_view attempt = "TERCET_ATTEMPT";
inline constexpr std::string_view node = "TERCET_NODE";
inline constexpr std::string_view tasks = "TERCET_TASKS";
inline constexpr std::string_view max_cpus = "TERCET_MAX_CPUS";
inline constexpr std::string_view array_id = "TERCET_ARRAY_ID";
inline constexpr std::string_view array_index = "TERCET_ARRAY_INDEX";
}  // namespace variable

}  // namespace tercet

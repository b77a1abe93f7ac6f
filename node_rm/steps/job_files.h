// Tercet's own files in the TMPDIR of a job's first node.
#pragma once

#include <optional>
#include <string>

#include "bus/errand.h"
#include "common/environment.h"

namespace tercet {

namespace job_file {
inline constexpr const char* crew = "/crew";
inline constexpr const char* open_mpi_hosts = "/hosts";
inline constexpr const char* mpich_hosts = "/machines";
inline constexpr const char* pbs_nodes = "/nodefile";
inline constexpr const char* remote_shell = "/tercet-rsh";
inline constexpr const char* steps = "/steps";
}  // namespace job_file

/// A job of one task needs none.
void write_job_files(const std::string& folder, const Crew& crew, const Environment& environment);

/// PBS's, with a line for each task. It is written after those.
void write_node_file(const std::string& folder, const Environment& environment);

/// Of the job that `environment` belongs to, with at least this node's part. On any node but its
/// first, that is all.
Crew read_crew(const Environment& environment);

/// Writes host files that give each of the crew's nodes so many `tasks`. Their names end in
/// `suffix`.
void write_host_files(const std::string& folder, const std::string& suffix, const Crew& crew,
                      const std::vector<std::int32_t>& tasks);

/// Likewise, with a line for each task, which is on the part that `parts` gives.
void write_host_files_by_task(const std::string& folder, const std::string& suffix,
                              const Crew& crew, const std::vector<std::size_t>& parts);

/// Open MPI 4's launchers on a node share a folder in TMPDIR, and each removes it if it is empty,
/// which can fail another that is just starting (its issue 8510). This keeps it from being empty.
void hold_open_mpi_folder(const Environment& environment);

/// What MPICH's launcher calls one of the crew's nodes.
std::string mpich_name(const Crew& crew, std::size_t part);

}  // namespace tercet

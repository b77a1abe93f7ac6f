#include "node_rm/steps/job_files.h"

#include <set>

#include <sys/stat.h>
#include <unistd.h>

#include "common/home.h"
#include "common/os/files.h"
#include "common/parse.h"
#include "common/pilot.h"
#include "common/store/codec.h"
#include "common/text.h"

namespace tercet {
namespace {

Crew alone(const Environment& environment) {
    const auto number = [&](std::string_view name) {
        return parse_count(environment.get(name).value_or("1"), max_width);
    };
    const CoreCount cores{number(variable::min_cpus)};
    return {.parts = {{.node = std::string{environment.get(variable::node).value_or("")},
                       .tasks = std::min(number(variable::tasks), cores.value()),
                       .guaranteed = cores}}};
}

}  // namespace

void write_job_files(const std::string& folder, const Crew& crew, const Environment& environment) {
    const Crew whole = crew.parts.empty() ? alone(environment) : crew;
    if (crew.parts.empty() && whole.parts.front().tasks == 1) return;

    std::vector<std::int32_t> tasks;
    tasks.reserve(whole.parts.size());
    for (const Part& part : whole.parts) tasks.push_back(part.tasks);
    ::mkdir(folder.c_str(), 0700);
    write_host_files(folder, "", whole, tasks);
    if (crew.parts.empty()) return;
    os::write_file(folder + job_file::crew, encode(crew));
    // Open MPI splits its path at blanks, which that of an installation may have.
    const std::string link = folder + job_file::remote_shell;
    if (::symlink(private_file("tercet-rsh").c_str(), link.c_str()) != 0) os::fail("create", link);
}

void write_node_file(const std::string& folder, const Environment& environment) {
    std::string lines;
    for (const Part& part : read_crew(environment).parts) {
        for (std::int32_t task = 0; task < part.tasks; ++task) lines += part.node + "\n";
    }
    ::mkdir(folder.c_str(), 0700);
    os::write_file(folder + job_file::pbs_nodes, lines);
}

Crew read_crew(const Environment& environment) {
    const std::string folder{environment.get(variable::folder).value_or("/nonexistent")};
    const auto bytes = os::try_read_file(folder + job_file::crew);
    return bytes ? decode<Crew>(*bytes) : alone(environment);
}

void write_host_files(const std::string& folder, const std::string& suffix, const Crew& crew,
                      const std::vector<std::int32_t>& tasks) {
    std::string open_mpi;
    std::string mpich;
    for (std::size_t part = 0; part < crew.parts.size(); ++part) {
        if (tasks.at(part) == 0) continue;
        const std::string name = part == crew.own ? "localhost" : crew.parts[part].node;
        open_mpi += fmt::format("{} slots={}\n", name, tasks[part]);
        mpich += fmt::format("{}:{}\n", mpich_name(crew, part), tasks[part]);
    }
    os::write_file(folder + job_file::mpich_hosts + suffix, mpich);
    if (crew.parts.size() > 1) os::write_file(folder + job_file::open_mpi_hosts + suffix, open_mpi);
}

void write_host_files_by_task(const std::string& folder, const std::string& suffix,
                              const Crew& crew, const std::vector<std::size_t>& parts) {
    std::string open_mpi;
    std::string mpich;
    for (const std::size_t part : parts) {
        // The mapper that reads this knows no localhost.
        open_mpi += (part == crew.own ? host_name() : crew.parts.at(part).node) + "\n";
        mpich += mpich_name(crew, part) + ":1\n";
    }
    os::write_file(folder + job_file::mpich_hosts + suffix, mpich);
    os::write_file(folder + job_file::open_mpi_hosts + suffix, open_mpi);
}

void hold_open_mpi_folder(const Environment& environment) {
    const std::string tmpdir{environment.get("TMPDIR").value_or("")};
    // In a TMPDIR of the user's own, it would be left behind.
    if (tmpdir.empty() ||
        !environment.get(variable::folder).value_or("").starts_with(tmpdir + "/."))
        return;
    // Its settings decide whether the domain is part of the name.
    const std::string host = host_name();
    for (const std::string& name : std::set{host, host.substr(0, host.find('.'))}) {
        const std::string shared = fmt::format("{}/ompi.{}.{}", tmpdir, name, ::geteuid());
        ::mkdir(shared.c_str(), 0700);
        ::mkdir((shared + "/held").c_str(), 0700);
    }
}

/// Hydra looks names up, and has the other nodes call back on that of its own.
std::string mpich_name(const Crew& crew, std::size_t part) {
    const std::string& address = crew.parts.at(part).address;
    const bool is_alone_on_host = address.empty() || address.starts_with("127.");
    return part == crew.own && is_alone_on_host ? "localhost" : address;
}

}  // namespace tercet

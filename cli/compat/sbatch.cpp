// sbatch and qsub.
#include <algorithm>

#include "cli/compat/commands.h"
#include "cli/compat/salloc.h"
#include "cli/job_view.h"
#include "cli/slurm_options.h"
#include "common/idiom.h"
#include "common/os/files.h"
#include "common/text.h"

namespace tercet::compat {
namespace {

/// The highest of the exit statuses of a job, or of an array's tasks.
int await_status(Client& broker, JobId id) {
    broker.set_patience(2min);
    while (!broker.call<WaitReply>(WaitCall{{{id}}}).done) continue;
    int status = exit_success;
    for_each_job(broker, {.name = JobName{id}}, [&](const JobView& view) {
        const Job& job = view.job;
        if (job.state != JobState::completed)
            status = std::max({status, exit_failure, job.signal ? 0 : job.exit_code.value_or(0)});
    });
    return status;
}

/// `line` is what it prints, with {} for the id.
int queue(const JobRequest& request, SubmitCall call, const std::string& line) {
    call.dry_run = request.note("test-only") != nullptr;
    const auto broker = connect_to_broker();
    const Submission job = request.submit(*broker, std::move(call)).submission;
    if (request.note("test-only")) {
        const Geometry& geometry = job.spec.geometry;
        warn(fmt::format("The job would be taken, with {} on {} in partition {}.",
                         geometry.exclusive ? "all cores" : to_string(geometry.min_cores()),
                         counted(geometry.nodes, "node"), partition_of(job)));
        return exit_success;
    }
    if (!request.note("quiet") || request.note("parsable"))
        fmt::print(fmt::runtime(line + "\n"), job.id.value());
    std::fflush(stdout);
    return request.note("wait") ? await_status(*broker, job.id) : exit_success;
}

/// Takes the script's name off the front of `words`. With none, the script is on standard input.
std::pair<Script, std::string> take_script(Words& words) {
    const std::string path = words.empty() ? "-" : words.front();
    if (!words.empty()) words.erase(words.begin());
    return {Script::read(path), path == "-" ? "" : os::absolute_path(path)};
}

}  // namespace

int sbatch(const Words& words) {
    JobRequest request;
    request.speak_slurm();
    Words arguments;
    reading_options([&] {
        arguments =
            parse_as_slurm(
                {.usage = "sbatch [OPTIONS] [SCRIPT [ARGUMENTS]]",
                 .about = "Queues a job with Tercet. The command line wins over SBATCH_* "
                          "variables, those\nover #TERCET lines, and those over #SBATCH and "
                          "#PBS lines.",
                 .options = request.options_as_sbatch(),
                 .where = OptionsStand::first,
                 .max_operands = any_number},
                words)
                .words;
        if (!arguments.empty() && arguments.front() == ":") throw heterogeneous_job();
        request.apply_variables();
    });
    const std::string* wrapped = request.note("wrap");
    if (wrapped && !arguments.empty()) throw InputError{"--wrap takes the place of a script."};
    auto [script, path] =
        wrapped ? std::pair{Script::parse("#!/bin/sh\n" + *wrapped + "\n", "--wrap"), std::string{}}
                : take_script(arguments);
    const std::string name{wrapped ? "wrap" : path.empty() ? "sbatch" : os::base_name(path)};
    reading_options([&, &script = script] { request.apply(script); });

    SubmitCall call = request.to_call(std::move(script), std::move(arguments), name);
    Program& program = call.spec.program;
    program.idiom.script_path = path;
    if (program.output.empty())
        program.output = call.spec.array ? "slurm-%A_%a.out" : "slurm-%j.out";
    return queue(request, std::move(call),
                 request.note("parsable") ? "{}" : "Submitted batch job {}");
}

int qsub(const Words& words) {
    JobRequest request;
    request.speak_pbs();
    Options options = request.options_as_pbs();
    options.push_back({0, "version", "", "", [](const std::string&) {
                           fmt::print("qsub (as spoken by tercet {})\n", TERCET_VERSION);
                           std::exit(exit_success);
                       }});
    Operands operands = parse_as_slurm({.usage = "qsub [OPTIONS] [SCRIPT | -- COMMAND...]",
                                        .about = "Queues a job with Tercet, and prints its id.",
                                        .options = std::move(options),
                                        .where = OptionsStand::first,
                                        .max_operands = any_number},
                                       words);
    std::optional<Script> script;
    std::string path;
    if (!operands.follow_dashes && !(request.note("interactive") && operands.words.empty())) {
        std::tie(script, path) = take_script(operands.words);
        request.apply(*script);
    }
    request.expand_resources();
    if (request.note("interactive"))
        return run_allocation(request, script ? Words{} : operands.words);
    if (!script && operands.words.empty()) throw InputError{"The command is missing."};

    // PBS starts a script there, which is why they all begin with: cd $PBS_O_WORKDIR
    const char* home = std::getenv("HOME");
    SubmitCall call = request.to_call(std::move(script), operands.words,
                                      path.empty() ? "STDIN" : os::base_name(path));
    Program& program = call.spec.program;
    if (!request.has("chdir") && home && *home == '/' && !operands.follow_dashes)
        program.workdir = home;
    program.idiom.script_path = path;
    request.name_files_as_pbs(call.spec);
    return queue(request, std::move(call), "{}");
}

}  // namespace tercet::compat

// The part of JobRequest that makes a call of it, and sends that.
#include <algorithm>
#include <array>

#include <sys/stat.h>

#include "cli/command.h"
#include "cli/job_request.h"
#include "cli/staging.h"
#include "common/idiom.h"
#include "common/os/files.h"
#include "common/os/process.h"
#include "common/os/umask.h"
#include "common/pilot.h"
#include "common/remote_broker.h"
#include "common/roster.h"
#include "common/text.h"

namespace tercet {
namespace {

void require_folder(const std::string& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) return;
    throw InputError{fmt::format("The working folder {} does not exist.", in_quotes(path)),
                     "Create it, or choose another with -D."};
}

/// Whether the job could run where the files are others than here.
bool may_go_abroad(const JobSpec& spec) try {
    const Home home = Home::from_environment();
    if (read_remote_broker(home)) return true;
    const std::optional<Roster> roster = read_roster(home);
    return roster && roster->takes_members && std::ranges::count(roster->sites, spec.site) == 0;
} catch (const Error&) {
    return false;
}

/// For a file that the job needs, and that this host lacks.
void object(const JobSpec& spec, const InputError& error) {
    if (!may_go_abroad(spec)) throw InputError{error};
    warn(
        fmt::format("{} The job fails unless its site has it.", split(error.what(), '\n').front()));
}

/// What Slurm and PBS tell a job of its submission.
Words idiom_variables(const JobDraft& draft, const JobSpec& spec, bool has_cores) {
    const Idiom& idiom = spec.program.idiom;
    Words variables;
    const auto add = [&](std::string_view name, const auto& value) {
        variables.push_back(fmt::format("{}={}", name, value));
    };
    const auto add_note = [&](const char* name, const char* note) {
        if (const std::string* value = draft.note(note)) add(name, *value);
    };
    if (idiom.slurm) {
        add("SLURM_SUBMIT_DIR", os::absolute_path("."));
        add("SLURM_SUBMIT_HOST", host_name());
        if (draft.tasks_per_node) add("SLURM_NTASKS_PER_NODE", *draft.tasks_per_node);
        if (!has_cores) add(variable::whole_nodes, 1);
    }
    add_note("SLURM_HINT", "hint");
    add_note("SLURM_DISTRIBUTION", "distribution");
    if (!idiom.pbs) return variables;

    add("PBS_O_WORKDIR", os::absolute_path("."));
    add("PBS_O_HOST", host_name());
    const Environment own = Environment::of_this_process();
    for (const std::string name : {"HOME", "LANG", "LOGNAME", "PATH", "SHELL"})
        add("PBS_O_" + name, own.get(name).value_or(""));
    if (spec.geometry.kind() == JobKind::rigid) add_note("OMP_NUM_THREADS", "pbs-threads");
    return variables;
}

/// By a line of its own or in a login shell, other than that of its `#!` line.
bool reads_profile(std::string_view text) {
    if (text.starts_with("#!")) text.remove_prefix(std::min(text.find('\n'), text.size()));
    return std::ranges::any_of(
        std::array{"/etc/profile", "bash -l", "bash -il", "bash --login"},
        [&](const char* sign) { return text.find(sign) != std::string_view::npos; });
}

/// /etc/profile sets PATH anew. Bash still has these functions afterwards.
void keep_commands_at_hand(Environment& environment) {
    for (const char* name : {"salloc", "sacct", "sbatch", "scancel", "scontrol", "sinfo", "squeue",
                             "srun", "qsub", "mpirun", "mpiexec"}) {
        environment.inject_instead(fmt::format("BASH_FUNC_{}%%", name),
                                   fmt::format("() {{  PATH=${}:$PATH command {} \"$@\"\n}}",
                                               variable::front_of_path, name));
    }
}

}  // namespace

std::string idempotency_key() {
    // It starts with the time, so that the broker's index of keys grows at one end.
    const auto now = Moment::now().utc.time_since_epoch().count();
    return fmt::format("{:014x}{:016x}", now, os::random_number());
}

void JobRequest::check_files(const JobSpec& spec) const {
    const Program& program = spec.program;
    try {
        if (!is_step_ && program.stage_in.empty()) require_folder(program.workdir);
    } catch (const InputError& error) {
        const InputError missing = placed(error.about("chdir"));
        if (!program.idiom.is_foreign()) return object(spec, missing);
        // Slurm takes such a job, so an earlier one may be meant to make the folder.
        warn(fmt::format("{} The job fails unless it does by then.",
                         split(missing.what(), '\n').front()));
    }
    try {
        if (!is_step_ && spec.dependency.empty() && !spec.held)
            std::ranges::for_each(program.stage_in, require_source);
    } catch (const InputError& error) {
        object(spec, placed(error));
    }
}

Environment JobRequest::environment_for(const JobSpec& spec, const std::string& script) const {
    Environment own = Environment::of_this_process();
    own.withdraw();
    Environment environment = exported(draft_.exports, own);
    if (const std::string* more = note("pbs-variables")) add_exports(*more, own, environment);
    if (!spec.program.idiom.is_foreign()) return environment;

    // Slurm passes it on, and `OMP_NUM_THREADS=4 sbatch job.sh` is common.
    const auto threads = own.get("OMP_NUM_THREADS");
    if (threads && spec.geometry.kind() == JobKind::rigid && exports_all(draft_.exports) &&
        !environment.get("OMP_NUM_THREADS"))
        environment.set("OMP_NUM_THREADS", *threads);
    if (reads_profile(script + join(spec.program.arguments, " ")))
        keep_commands_at_hand(environment);
    return environment;
}

SubmitCall JobRequest::to_call(std::optional<Script> script, Words arguments,
                               std::string_view default_name) const {
    SubmitCall call{.key = idempotency_key(), .spec = this->spec()};
    JobSpec& spec = call.spec;
    if (spec.name.empty()) spec.name = default_name;

    Program& program = spec.program;
    program.workdir = os::absolute_path(program.workdir.empty() ? "." : program.workdir);
    check_files(spec);
    program.umask = os::current_umask();
    program.soft_limits = os::soft_limits();
    program.arguments = std::move(arguments);
    program.idiom.variables = idiom_variables(draft_, spec, has("cpus-per-task"));
    if (script) {
        const std::string* shell = note("pbs-shell");
        program.interpreter = shell && !script->text.starts_with("#!")
                                  ? Words{*shell}
                                  : std::move(script->interpreter);
        call.script = std::move(script->text);
    }

    const Environment environment = environment_for(spec, call.script);
    call.environment = environment.pack();
    if (call.environment.size() > max_environment_bytes || bytes_in(spec) > max_spec_bytes) {
        throw InputError{fmt::format("A job's environment may have {} MiB at most, and its "
                                     "arguments and options {} MiB.",
                                     max_environment_bytes >> 20, max_spec_bytes >> 20),
                         "Put the data in a file."};
    }
    if (is_step_ || !program.stage_in.empty()) return call;
    Environment in_the_job = environment;
    in_the_job.inject_first("PATH", private_file(compat_folder));
    try {
        os::find_program((script ? program.interpreter : program.arguments).at(0),
                         environment.get("PATH") ? in_the_job : environment, program.workdir);
    } catch (const InputError& error) {
        object(spec, script ? error.at(fmt::format("{}:1", default_name)) : error);
    }
    return call;
}

SubmitCall JobRequest::to_call(const Operands& operands) {
    Words arguments = operands.words;
    const std::string name{arguments.front() == "-" ? "stdin" : os::base_name(arguments.front())};
    apply_variables();
    std::optional<Script> script;
    if (!operands.follow_dashes) {
        script = Script::read(arguments.front());
        arguments.erase(arguments.begin());
        apply(*script);
    }
    for (const char* manner : {"wrap", "wait", "test-only", "interactive"}) {
        if (note(manner))
            warn(fmt::format("The option '{}' has no effect with this command.", manner));
    }
    SubmitCall call = to_call(std::move(script), std::move(arguments), name);
    if (call.spec.program.output.empty()) call.spec.program.output = "tercet-%j.out";
    if (!operands.follow_dashes) return call;

    const std::string text = script_text_of(operands.words.front(), call.spec.program.workdir);
    for (const char* marker : {"#TERCET", "#SBATCH", "#PBS"}) {
        if (text.find(fmt::format("\n{}", marker)) == std::string::npos) continue;
        warn(fmt::format("{}: {} lines have no effect in a command. To use them, leave out the --.",
                         name, marker));
    }
    return call;
}

SubmitReply JobRequest::send(Client& broker, SubmitCall call) const {
    const bool is_dry_run = call.dry_run;
    std::optional<SubmitCall> packed;
    // PBS puts chunks on one node if it must.
    if (call.spec.nodes > 1 && note("pbs-spread") && !note("pbs-scatter") && !has("nodes") &&
        !has("nodelist") && call.spec.constraints.devices.empty()) {
        JobSpec& spec = packed.emplace(call).spec;
        if (const std::int32_t cores = spec.geometry.max_cores().value() / spec.nodes;
            spec.memory && !has("mem"))
            spec.memory_per_core = (*std::exchange(spec.memory, {}) + Megabytes{cores - 1}) / cores;
        spec.nodes = spec.most_nodes = 0;
    }
    try {
        auto reply = broker.call<SubmitReply>(std::move(call));
        if (draft_.spec.mail_events != 0 && reply.submission.spec.mail_events == 0)
            warn("This site will send no mail about the job.");
        for (const std::string& option : reply.idle_options) {
            const std::string place = place_of(option);
            warn(fmt::format("{}{}--{} has no effect here: this site has none to choose from.",
                             place, place.empty() ? "" : ": ", option));
        }
        return reply;
    } catch (const InputError& error) {
        if (packed) return send(broker, std::move(*packed));
        throw placed(error);
    } catch (const NoAnswer& error) {
        if (is_dry_run) throw;
        throw Error{error.what(),
                    "The job may have been accepted: look for it in 'tercet jobs --all' before you "
                    "submit it again."};
    }
}

}  // namespace tercet

// What a user asked for. It can be revised only before it starts; what becomes of it is a Job.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/array_spec.h"
#include "common/constraints.h"
#include "common/ids.h"
#include "common/os/limits.h"
#include "common/resources.h"
#include "common/time.h"
#include "common/trace_detail.h"

namespace tercet {

/// The hash that names a script or an environment, so that equal ones are stored once.
using Digest = std::string;

struct Content {
    Digest digest;
    std::string bytes;
};

inline constexpr std::size_t max_script_bytes = 64 << 20;
inline constexpr std::size_t max_environment_bytes = 4 << 20;
inline constexpr std::size_t max_spec_bytes = 8 << 20;

/// For a `tercet run` that calls the job's steward over the network.
inline constexpr std::string_view relayed_terminal = "relay";
/// Two CURVE keys: that of the job's stewards, and that of their callers.
inline constexpr std::size_t secret_bytes = 64;

/// A file or a folder to be copied. The end that is away from the job may be `HOST:PATH`.
struct Transfer {
    std::string from;
    std::string to;
};

/// What a job that was written for another scheduler expects to be told. See idiom.h.
struct Idiom {
    bool slurm = false;
    bool pbs = false;
    /// `NAME=value`, for what only the command that submitted it knows.
    std::vector<std::string> variables;
    std::string script_path;
    std::string comment;
    std::string wckey;

    bool is_foreign() const { return slurm || pbs; }
};

/// What to run and where. All of these are byte strings, in no particular encoding.
struct Program {
    /// With a script, the words of its `#!` line: the script and the arguments follow them.
    /// Without one, empty: the arguments are the whole command.
    std::vector<std::string> interpreter;
    std::vector<std::string> arguments;
    Digest script;  ///< Empty for a command.
    Digest environment;
    std::string workdir;
    std::string output;  ///< A pattern for `output_path`. Empty to use the terminal.
    std::string error;   ///< Likewise. Empty to go with the output.
    /// The socket at which a waiting `tercet run` hands over its standard streams, if any, or else
    /// `relayed_terminal`.
    std::string terminal;
    std::uint32_t umask = 022;
    bool hooks = true;
    os::SoftLimits soft_limits;
    bool pty = false;
    /// Lets its holder start processes in the job, so only the job's owner and nodes see it.
    std::string secret;
    std::vector<Transfer> stage_in;
    std::vector<Transfer> stage_out;
    std::string input;     ///< A pattern too. Empty for none, or for the terminal.
    bool appends = false;  ///< To its output files, which are otherwise emptied.
    Idiom idiom;

    bool is_staged() const { return !stage_in.empty() || !stage_out.empty(); }
    bool has_relayed_terminal() const { return terminal == relayed_terminal; }
};

/// A signal that tells a job that its time is nearly up.
struct Warning {
    std::int32_t signal = 0;
    Duration notice{};        ///< By the wall clock, whatever the job's size.
    bool shell_only = false;  ///< To a script's own shell, not to the programs that it runs.
};

/// One that a user sends to a running job.
struct Signalling {
    enum class Reach {
        programs,  ///< Those that a warning would go to.
        shell,
        all,
    };
    std::int32_t signal = 0;
    Reach reach = Reach::programs;
};

/// A workflow has a record among the jobs, but no site and no program.
enum class JobType { job, transfer, workflow };

/// Where a job that the broker has submitted belongs. Each is 0 or empty if it does not apply.
struct Lineage {
    JobId workflow;
    std::string step;
    std::uint32_t segment = 0;
    JobId served;  ///< The job whose files it stages.
};

struct JobSpec {
    std::string name;
    std::string queue;
    std::string account;
    std::string site;        ///< Empty to let the broker choose.
    std::int32_t nodes = 0;  ///< As asked for, or 0. The broker puts the number in `geometry`.
    Geometry geometry;
    std::optional<Duration> time_limit;  ///< Absent for the site's default. May be `unlimited`.
    std::optional<Megabytes> memory;     ///< On each node. Absent for the site's default.
    std::optional<ArraySpec> array;
    bool held = false;
    Program program;
    std::optional<Warning> warning;
    Constraints constraints;
    bool requeue = false;         ///< Whether it may run again if a node fails it.
    std::int32_t most_nodes = 0;  ///< If `nodes` is the low end of a range.
    std::string level;            ///< Of service.
    std::string reservation;
    std::string dependency;  ///< In Slurm's syntax, as it was given.
    std::optional<TimePoint> begin;
    std::uint32_t mail_events = 0;  ///< See mail.h.
    std::string mail_user;
    JobType type = JobType::job;
    Lineage lineage;
    TraceDetail trace = TraceDetail::usual;
    std::optional<Megabytes> memory_per_core;  ///< Unless it has `memory`.

    /// Whether it must run at the site that it is first given, where its files are to be.
    bool stays() const { return !site.empty() || program.is_staged(); }
    /// Only the hooks can fit a team to fewer cores, so without them the job is merely moldable.
    bool is_resizable() const { return geometry.malleable && program.hooks; }
};

struct User {
    std::uint32_t uid = 0;
    std::uint32_t gid = 0;
    std::string name;
};

/// The limits in force, with the site's defaults filled in.
struct Limits {
    std::optional<Duration> time;  ///< At the top of the job's range of cores. Absent for none.
    Megabytes memory;
};

/// Where the site's rules put a job. Each is empty if it has none.
struct Terms {
    std::string queue;
    std::string level;
    std::string account;
    std::string reservation;  ///< It starts only there.
    CoreCount size;           ///< By which rules select it.
};

struct Submission {
    JobId id;  ///< Of the job, or of the array and its first task.
    User owner;
    TimePoint submit_time;
    std::string site;
    JobSpec spec;
    Limits limits;
    bool is_withheld = false;  ///< In a reply to another user, which leaves out its program.
    Terms terms;
    std::uint32_t edition = 0;  ///< How often it has been updated.
    std::string dependency;     ///< With ids in place of names.
    /// Its owner's name in the grid, if it came by a credential or from a grid's broker.
    std::string grid_user;

    bool is_workflow() const { return spec.type == JobType::workflow; }
    bool is_transfer() const { return spec.type == JobType::transfer; }
    /// Whether its site is to keep it from starting until the broker says that it may.
    bool begins_blocked() const { return !dependency.empty() || !spec.program.stage_in.empty(); }
    JobSpan span() const { return {id, spec.array ? spec.array->size() : 1}; }
    std::optional<std::uint32_t> array_index(JobId task) const {
        if (!spec.array) return std::nullopt;
        return spec.array->index_at(static_cast<std::uint32_t>(task - id));
    }
};

/// All that a listing shows of the submission of a single job that simply waits for its turn.
struct Caption {
    JobId id;
    std::string name;
    std::string user;
    std::string site;
};

/// Why a blocked job waits.
std::string blockage_of(const Submission& job);

/// About how much room it takes in a message.
std::size_t bytes_in(const JobSpec& spec);

/// Throws an InputError unless a job could be made of `spec`, given a large enough site.
void validate(const JobSpec& spec);
/// Likewise, for a job with this time limit.
void validate(const Warning& warning, Duration limit);

/// Some of a submission's jobs as a user would name them: `12`, `12_3` or `12_[3-9]`.
std::string label(const Submission& submission, JobSpan jobs);

/// The file that `pattern` names for one job, as an absolute path. It knows Slurm's `%j` (id), `%A`
/// (array id), `%a` (index), `%x` (name), `%u` (user), `%N` (node) and `%%`, and pads as in `%4a`.
/// What is not known yet stays as it was written.
std::string output_path(std::string_view pattern, const Submission& submission, JobId job,
                        std::string_view node);

}  // namespace tercet

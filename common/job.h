// What has become of a submission: a job has attempts, and an attempt has allocations and steps.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/ids.h"
#include "common/performance.h"
#include "common/resources.h"
#include "common/submission.h"
#include "common/time.h"

namespace tercet {

enum class JobState { pending, held, running, suspended, completed, failed, cancelled, timeout };

std::string_view name_of(JobState state);
std::string_view name_of(JobKind kind);
std::string_view name_of(Basis basis);

constexpr bool is_final(JobState state) {
    return state >= JobState::completed;
}

/// A rank, or the job's own command while it has no ranks, as last seen.
struct Process {
    std::string node;
    std::uint32_t rank = 0;
    std::int32_t pid = 0;
    std::uint32_t threads = 1;  ///< In its latest parallel region.
    CpuList cpus;
    std::vector<std::int32_t> thread_ids;
    std::uint32_t step = 0;

    bool operator==(const Process&) const = default;
};

/// Step 0 is the job's script or command. Each `tercet run` inside it is another.
struct Step {
    std::uint32_t number = 0;
    std::vector<Process> processes;

    bool operator==(const Step&) const = default;
};

/// As in a shell, a signal makes an exit code of this plus its number.
inline constexpr std::int32_t signal_exit_base = 128;

/// An end that was neither the program's own doing nor a user's.
enum class Mishap {
    none,
    declined,       ///< One of its nodes had no room after all, and it never ran.
    prolog,         ///< Or the node had no room for its files. It never ran either.
    node_lost,      ///< Or out of reach for longer than the attempt's lease.
    fast_failure,   ///< As every job's on a broken node would be.
    out_of_memory,  ///< It used more than it asked for.
};

/// How an attempt ended, or a job.
struct Outcome {
    JobState state = JobState::failed;
    TimePoint time;
    std::optional<std::int32_t> exit_code;
    std::optional<std::int32_t> signal;
    std::string reason;
    std::optional<Usage> usage;
    Mishap mishap = Mishap::none;
    std::string node_fault;  ///< What its prolog or epilog found wrong with the node.
};

/// An attempt's pool of resources on one node.
struct Allocation {
    std::string node;
    /// The node's boot when it was sent the attempt. Its claims do not outlast a boot.
    std::string boot;
    std::int32_t tasks = 1;
    CoreCount guaranteed;  ///< Cores above these can be taken back.
    CoreCount cores;
    CpuList cpus;
    Megabytes memory;
    std::vector<DeviceGrant> devices;
    std::string contact;  ///< `HOST:PORT` of its steward, if that listens.
    bool is_ready = false;
    bool has_ended = false;
    std::string fixed_because;  ///< Why a malleable job cannot be shrunk here, if it cannot.
    std::optional<Performance> performance;  ///< Only if the attempt has other nodes too.
};

struct Attempt {
    std::uint32_t number = 1;
    std::optional<TimePoint> start_time;  ///< Absent until a node has said that it started.
    std::optional<TimePoint> deadline;
    std::optional<TimePoint> end_time;
    std::vector<Allocation> allocations;  ///< The first runs the job's script or command.
    std::vector<Step> steps;
    std::uint32_t resizes = 0;  ///< How often its number of cores has changed.
    std::optional<Performance> performance;
    std::optional<Usage> usage;  ///< Once it has ended.
    /// Its time multiplied by its cores, up to `counted_until`: its latest resize, or its end.
    Duration core_time{};
    std::optional<TimePoint> counted_until;
    /// With several nodes: all were ready, and the first has been told to start.
    bool is_cleared = false;
    /// If it has a lease: for how long it can live on a node that is out of reach.
    std::optional<Duration> survival;
    /// Known as soon as one of its nodes has ended it. The job's own record has that of its last.
    std::optional<Outcome> outcome;
    std::string sized_because;  ///< Why it got fewer cores than were free.
    TraceDetail trace = TraceDetail::jobs;

    CoreCount cores() const;
    /// Of the first node on which it cannot be shrunk.
    std::string fixed_because() const;
    /// Brings `core_time` up to `time`. To be called before its cores change.
    void count_until(TimePoint time);
};

/// The reason of a job that failed by exiting with `code`.
std::string exit_reason(std::int32_t code);

/// A running job's cores are being taken for another's sake, or have been.
struct Eviction {
    JobId beneficiary;  ///< 0 if it merely waits for its cores, having been resumed.
    TimePoint due;      ///< When its notice runs out.
    bool requeues = false;
};

/// A job, or several consecutive tasks of an array that have so far fared alike. Such a run is
/// split only when its tasks come to differ, which is what makes arrays lazy.
struct Job {
    JobSpan span;
    JobId submission;
    JobState state = JobState::pending;
    std::string reason;
    Geometry geometry;  ///< The submission's, unless the job was resized before it started.
    /// The cores a task to which a user has limited a malleable job.
    std::optional<CoreCount> ceiling;
    bool cancelling = false;
    bool suspending = false;  ///< What its owner last asked for. The state follows the node.
    std::vector<Attempt> attempts;
    std::optional<TimePoint> end_time;
    std::optional<std::int32_t> exit_code;
    std::optional<std::int32_t> signal;
    bool requeueing = false;   ///< Its attempt is being ended, so that it can queue again.
    bool by_operator = false;  ///< The latest order about it was not its owner's.
    bool is_blocked = false;   ///< The broker has yet to say that its dependency holds.
    std::optional<TimePoint> unblocked;
    /// The cores a task that the site's limits leave its present attempt.
    std::optional<CoreCount> allowance;
    bool is_windfall = false;  ///< Its account was overdrawn when it last started.
    std::optional<Eviction> eviction;
    std::uint32_t edition = 0;  ///< Its submission's.
    /// If not 0, the broker's recall that keeps it from starting, or by which it has left.
    std::uint64_t recall = 0;
    bool is_refused = false;  ///< It failed at its site's door, and so may yet run elsewhere.
    std::string batch_id;     ///< Only where another batch system runs it.

    /// All of a submission's jobs, as they begin.
    static Job of(const Submission& submission);

    JobId id() const { return span.first; }
    /// Whether a node has been sent the job and has not yet reported its end.
    bool is_dispatched() const { return !attempts.empty() && !attempts.back().end_time; }
    AttemptId attempt_id() const { return {id(), attempts.back().number}; }
    /// The most cores that the job may have in all.
    CoreCount most_cores() const { return most_per_task() * geometry.tasks; }
    CoreCount most_per_task() const {
        const CoreCount asked = ceiling.value_or(geometry.cores_per_task.max);
        return std::min(asked, allowance.value_or(asked));
    }
    /// Over all of its attempts, as far as they have been counted.
    double core_seconds() const;

    /// The one in progress, or in which it ended. Null if it has none, or has been requeued since.
    const Attempt* current_attempt() const;
    /// Its geometry on one of its nodes, within its ceiling.
    Geometry part(std::size_t index) const {
        Geometry own = geometry.part(index);
        own.cores_per_task.max = most_per_task();
        return own;
    }
    /// "cancelled by its owner".
    std::string ordered(std::string_view verb) const;

    /// Keeps the tasks before `id` and returns the others.
    Job split_at(JobId id);
    void finish(const Outcome& outcome);
    /// A node that was given up has come back, and says how an attempt really ended there. False
    /// if that changes nothing.
    bool correct(std::uint32_t number, const std::string& node, const Outcome& outcome);
};

/// The id by which a job's site knows it. Tercet's own sites use the grid id.
std::string batch_id_of(JobId id);

}  // namespace tercet

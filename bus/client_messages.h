// Calls from the command line, and their replies. Each may be repeated (but see docs/limits.md),
// and is answered within `max_call_patience`, so a client can tell a slow answer from a lost one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/control.h"
#include "common/enrolment.h"
#include "common/event.h"
#include "common/grid.h"
#include "common/job.h"
#include "common/logged_job.h"
#include "common/prediction.h"
#include "common/prospect.h"
#include "common/step_account.h"
#include "common/thread_block.h"
#include "common/workflow.h"

namespace tercet {

inline constexpr Duration max_call_patience = 3s;

/// The reply to any call that fails.
struct Refusal {
    bool is_input_error = false;
    std::string message;
    std::string option;       ///< See InputError.
    bool is_for_now = false;  ///< The same call may succeed in a moment.
};

struct SubmitCall {
    std::string key;  ///< A repeated call has the same one, and makes no second job.
    JobSpec spec;     ///< The broker fills in the digests.
    std::string script;
    std::string environment;
    bool dry_run = false;
    /// If there is one, `spec` has only what is said of the whole: its name, hold, dependency and
    /// mail.
    std::optional<Workflow> workflow;
    std::vector<Content> contents;  ///< Its steps' scripts and environments.
};

struct SubmitReply {
    Submission submission;
    std::optional<SiteChoice> choice;  ///< If there was more than one site.
    /// The long names of options that mean nothing at its site.
    std::vector<std::string> idle_options;
};

struct ControlCall {
    Verb verb = Verb::cancel;
    std::vector<JobName> names;
    CoreRange cores_per_task;
    Signalling signalling;
};

/// It is answered by a SyncReply. A later one about the same step takes its place.
struct StepCall {
    StepAccount account;
};

/// Changes a job that has not started. It is answered by a ControlReply.
struct UpdateCall {
    JobName name;
    JobSpec spec;                      ///< Only what `options` name counts.
    std::vector<std::string> options;  ///< By their long names.
    std::optional<std::uint32_t> throttle;
    std::string key;  ///< A repeated call has the same one.
};

struct ControlReply {
    std::vector<Verdict> verdicts;  ///< One for each name.
};

/// The jobs with this name, process or batch id; or else the unfinished ones, or all.
struct JobsCall {
    std::optional<JobName> name;
    std::optional<std::int32_t> pid;
    bool all = false;
    JobId from;            ///< 0, or the `next` of the page before.
    bool started = false;  ///< Of the unfinished ones, only those that run or are suspended.
    std::string batch_id;
    std::string site;  ///< With a process or a batch id: look only there.
    /// In place of all that: the jobs that members' own users ran, and were charged for.
    bool of_members = false;
    /// Likewise, unless 0: so many of the records of ended jobs, those with the highest ids.
    std::uint32_t latest = 0;
    bool with_steps = false;  ///< For a named job or workflow.
    bool with_accounts = false;
    bool takes_captions = false;  ///< In place of submissions, where they will do.
};

/// How many jobs are in each state, by its position in JobState.
using Tally = std::vector<std::uint64_t>;

struct JobsReply {
    std::vector<Submission> submissions;
    std::vector<Job> jobs;
    std::optional<JobId> next;
    Tally tally;  ///< On the first page: of a named array, or with `started` of unfinished jobs.
    /// Sites that did not answer. Their jobs are as they last reported them.
    std::vector<std::string> silent_sites;
    std::optional<SiteChoice> choice;  ///< For a named job, if there was more than one site.
    std::vector<StepStatus> steps;
    std::vector<StepAccount> accounts;  ///< In the order of their jobs.
    std::vector<Caption> captions;      ///< Likewise.
};

struct WaitCall {
    std::vector<JobName> names;  ///< None for all of the caller's jobs.
    Duration patience = max_call_patience;
};

struct WaitReply {
    bool done = false;  ///< If not, there is nothing else here: ask again.
    Tally tally;
    JobsReply unsuccessful;  ///< The first few that did not complete.
};

/// Answered once each site has reported all that it knew when this was asked.
struct SyncCall {};

struct SyncReply {
    std::vector<std::string> silent_sites;
};

// The calls below go to a site.

struct NodesCall {};

struct NodeStatus {
    NodeShape shape;
    bool up = false;
    std::int32_t agent_pid = 0;
    CpuList cpus;
    NodeLoad load;
    std::vector<JobId> jobs;
    std::string drained_because;  ///< Empty unless it is drained.
    bool is_suspect = false;      ///< It gets no jobs until its probe has passed.
    bool has_cgroups = false;
    std::vector<Devices> free_devices;
};

struct NodesReply {
    std::string site;
    std::string policy;
    std::vector<NodeStatus> nodes;
};

/// Cancels every job that has started, and starts no more for `max_call_patience`. It is answered
/// like a NodesCall, and repeated until the nodes are empty.
struct ClearCall {};

/// One page of the thread events of some jobs.
struct ThreadQuery {
    BlockId from;  ///< The first that is wanted.
    JobId end;     ///< The first job that is not.
    std::optional<TimePoint> until;
};

struct TraceCall {
    std::optional<JobName> name;
    JobId from;
    std::optional<ThreadQuery> threads;  ///< In place of jobs and their events.
};

struct TraceReply {
    std::vector<Submission> submissions;
    std::vector<JobHistory> histories;
    std::optional<JobId> next;
    std::vector<ThreadBlock> blocks;
    std::optional<BlockId> next_block;
    /// Some of these jobs have ended, and their last blocks are on their way: ask again.
    bool awaits_blocks = false;
};

/// One plan serves all of its jobs.
struct WhyCall {
    std::vector<JobId> jobs;
};

struct WhyReply {
    std::vector<Prospect> prospects;  ///< None for a job that has ended, or has yet to arrive.
};

struct PredictCall {
    Submission submission;  ///< From a dry run.
    Question question;
};

struct PredictReply {
    Prediction prediction;
};

/// A part of another scheduler's log, for the predictor to learn from. The site does nothing else
/// meanwhile, so it should be small.
struct PrimeCall {
    std::vector<LoggedJob> jobs;  ///< In the order in which they ended.
};

struct PrimeReply {
    std::uint64_t learned = 0;  ///< The others were known already.
};

enum class AdminVerb { list, enrol, revoke, drain, resume };

/// For operators only.
struct AdminCall {
    AdminVerb verb = AdminVerb::list;
    std::vector<std::string> names;  ///< To revoke, drain or resume.
    Enrolment enrolment;
    std::string reason;
    bool omits_hosts = false;  ///< From the reply.
};

struct EnrolledHost {
    Enrolment enrolment;
    bool is_joined = false;
};

struct AdminReply {
    std::vector<EnrolledHost> hosts;
    std::string address;  ///< At which agents reach the site.
    std::string site_key;
};

// An agent answers this itself, and passes all other calls on to its site.

struct JoinedCall {};

struct JoinedReply {
    bool is_joined = false;
};

}  // namespace tercet

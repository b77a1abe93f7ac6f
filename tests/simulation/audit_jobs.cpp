// Each job is on record once, at one site, with the end that it really had.
#include "broker/dependency_watch.h"
#include "common/store/codec.h"
#include "common/text.h"
#include "tests/simulation/audit.h"
#include "tests/simulation/dependencies.h"

namespace tercet::simulation {
namespace {

bool is_given_up(const Job& record) {
    if (record.attempts.empty()) return false;
    const std::optional<Outcome>& outcome = record.attempts.back().outcome;
    return outcome && outcome->mishap == Mishap::node_lost;
}

/// Whether its first node has nothing to say that would change the record of a job that is lost.
bool has_no_better_word(const Run& run) {
    if (run.is_lost || !run.outcome) return true;
    if (run.submission.spec.geometry.nodes > 1) return !run.has_completed();
    const Mishap mishap = run.outcome->mishap;
    return run.outcome->state == JobState::cancelled || mishap == Mishap::node_lost ||
           mishap == Mishap::prolog;
}

bool agrees(const Job& record, const Run& run) {
    return run.outcome && run.outcome->state == record.state &&
           run.outcome->exit_code == record.exit_code;
}

void count_moves(Database& broker, World& world) {
    for (Rows rows = broker.read("SELECT choice FROM placements"); rows.next();) {
        const auto choice = decode<SiteChoice>(rows.bytes(0));
        const bool was_refused = choice.reason.find("refused") != std::string::npos;
        if (!choice.left.empty()) world.saw(was_refused ? Sight{"refusal"} : Sight{"move"});
    }
}

}  // namespace

Audit::Audit(World& world, Cluster& cluster)
    : world_(world),
      cluster_(cluster),
      broker_(*cluster.broker().store),
      submissions_(broker_.submissions_of(broker_.all_jobs({}, SIZE_MAX))) {
    world.scene = "audit";
}

void Audit::check_jobs(const std::vector<Submission>& acknowledged) {
    std::map<std::string, JobId> by_call;
    JobId next{1};
    for (const Submission& job : submissions_) {
        if (std::exchange(next, job.span().end()) != job.id)
            world_.violate(job.id, "does not follow on from the ids before it");
        const bool is_users = job.spec.lineage.workflow == JobId{} && !job.is_transfer();
        if (is_users && !by_call.emplace(job.spec.program.workdir, job.id).second)
            world_.violate(job.id, "is a second job, made by a retry");
        check_submission(job);
    }
    for (const Submission& job : acknowledged) {
        if (by_call[job.spec.program.workdir] != job.id) world_.violate(job.id, "was lost");
    }
    count_moves(*cluster_.broker().store, world_);
}

void Audit::check_submission(const Submission& job) {
    if (job.edition > world_.wishes.updates_asked[job.id])
        world_.violate(job.id, "had an update applied twice");
    if (job.edition < world_.wishes.updates_done[job.id]) world_.violate(job.id, "lost an update");

    for (JobId id = job.id; id < job.span().end(); id = id + 1) {
        const std::vector<Job> records = broker_.jobs({id}, 1);
        std::string problem = records.empty() ? "was lost" : check_ending(records[0], job);
        if (problem.empty() && !job.is_workflow()) problem = check_sites(records[0], job);
        if (!problem.empty()) world_.violate(id, problem);
    }
}

std::string Audit::check_sites(const Job& record, const Submission& job) {
    for (const Daemon& site : cluster_.daemons()) {
        if (!site.is_site()) continue;
        const std::vector<Job> there = JobStore{*site.store}.jobs(record.span, 1);
        if (site.site_name() != job.site || record.is_refused) {
            if (there.empty() || (is_final(there[0].state) && there[0].attempts.empty())) continue;
            return "was left behind at " + site.name;
        }
        if (there.empty()) return "was lost";
        // The broker alone knows how the staging of its output went.
        if (!job.spec.program.stage_out.empty() && there[0].state == JobState::completed) continue;
        if (encode(record) != encode(there[0])) return "differs between broker and site";
    }
    return "";
}

std::string Audit::check_ending(const Job& record, const Submission& job) {
    const JobId id = record.id();
    if (!is_final(record.state))
        return fmt::format("never ended, and is {}: {}", name_of(record.state), record.reason);
    if (record.is_refused)
        return world_.beginning_of({id}) == never ? "" : "ran, though it was refused";
    if (job.is_workflow())
        return record.state == JobState::completed ? "" : check_cancellation(record, job);

    const auto last = world_.runs.find({id, static_cast<std::uint32_t>(record.attempts.size())});
    if (last == world_.runs.end() && record.state == JobState::cancelled)
        return check_cancellation(record, job);
    if (record.attempts.empty()) return "never ran: " + record.reason;
    // A site may die between committing an attempt and sending it.
    const Run run = last == world_.runs.end() ? Run{} : last->second;
    const auto told = world_.wishes.told_of_cancel.find(id);
    if (told != world_.wishes.told_of_cancel.end() && run.ordered > told->second)
        return "was started after its cancellation";
    if (run.site && run.site->kind == Daemon::Kind::batch_site && !agrees(record, run))
        return check_batch_ending(record, run);
    if (record.state == JobState::cancelled) return check_cancellation(record, job);

    if (was_revived(record)) world_.saw("late outcome", id);
    if (agrees(record, run)) return "";
    if (is_given_up(record)) {
        world_.saw("given up", id);
        return has_no_better_word(run) ? "" : "was given up needlessly";
    }
    // The third prolog to turn it away fails it, on whichever of its nodes.
    if (run.began == never && record.attempts.size() >= 3 && record.state == JobState::failed)
        return "";
    return fmt::format("is wrongly on record as {} after {} attempts: {}", name_of(record.state),
                       record.attempts.size(), record.reason);
}

/// All that the batch system knows is that it was told to end the job.
std::string Audit::check_batch_ending(const Job& record, const Run& run) {
    const JobId id = record.id();
    if (record.state == JobState::completed || run.has_completed())
        return record.state == JobState::cancelled && run.has_completed()
                   ? check_cancellation(record, run.submission)
                   : "is wrongly on record as to whether it completed";
    if (record.state == JobState::cancelled && check_cancellation(record, run.submission).empty())
        return "";

    // Marks in the spool are by the clock of their time.
    const Daemon& site = *run.site;
    const bool has_jumped = site.latest_jump >= run.ordered;
    if (record.state != JobState::timeout && !has_jumped)
        return fmt::format("is wrongly on record as {}: {}", name_of(record.state), record.reason);
    world_.saw("batch timeout", id);
    const Instant end = run.outcome->state == JobState::cancelled ? run.ended : world_.now.steady;
    const bool is_up = end - (has_jumped ? run.ordered : run.began) >= *run.submission.limits.time;
    return is_up || site.latest_unseen_jump >= run.ordered ? ""
                                                           : "was ended before its time was up";
}

std::string Audit::check_cancellation(const Job& record, const Submission& job) {
    if (record.state != JobState::cancelled) return "ended as no workflow can";
    if (record.reason.starts_with(never_holds)) {
        world_.saw("dependency never held", record.id());
        return dependency_is_hopeless(job, broker_) ? "" : "was abandoned, but could have run";
    }
    const bool is_wanted =
        world_.wishes.cancelled.contains(record.id()) || was_cancelled_above(job);
    return is_wanted ? "" : "was cancelled by nobody: " + record.reason;
}

bool Audit::was_cancelled_above(const Submission& job) const {
    const Lineage& lineage = job.spec.lineage;
    if (world_.wishes.cancelled.contains(lineage.workflow)) return true;
    return lineage.served != JobId{} &&
           broker_.last_unsuccessful(broker_.submission_of(lineage.served)->span());
}

/// Nothing of a node is still set aside for a job that is gone.
void Audit::check_nodes(const NodesReply& nodes) {
    if (nodes.policy != cluster_.settings.policy.name)
        world_.violate(nodes.site + " has missed a reload");
    for (const NodeStatus& node : nodes.nodes) {
        const bool is_whole = node.load.free == node.shape.cores &&
                              node.load.free_memory == node.shape.memory &&
                              node.free_devices == node.shape.devices;
        if (node.up && (!is_whole || !node.jobs.empty()))
            world_.violate(node.shape.name + " is empty, but not free");
    }
}

}  // namespace tercet::simulation

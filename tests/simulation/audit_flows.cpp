// Steps run in order and complete once, files are staged around their jobs, and notices go out.
#include "broker/flows/flow_store.h"
#include "common/mail.h"
#include "tests/simulation/audit.h"
#include "tests/simulation/dependencies.h"

namespace tercet::simulation {
namespace {

/// A step by its name, and a segment, which is 0 if it runs once.
using StepKey = std::pair<std::string, std::uint32_t>;

std::vector<StepKey> tasks_of(const Workflow& plan, const WorkflowStep& step) {
    if (step.once) return {{step.name, 0}};
    std::vector<StepKey> tasks;
    for (std::uint32_t segment = 1; segment <= plan.segments; ++segment)
        tasks.emplace_back(step.name, segment);
    return tasks;
}

std::vector<StepKey> tasks_before(const Workflow& plan, const WorkflowStep& step,
                                  std::uint32_t segment) {
    std::vector<StepKey> before;
    for (const std::uint32_t position : step.after) {
        for (const StepKey& task : tasks_of(plan, plan.steps[position])) {
            if (step.once || task.second == 0 || task.second == segment) before.push_back(task);
        }
    }
    for (const std::uint32_t position : step.after_previous) {
        if (segment > 1) before.emplace_back(plan.steps[position].name, segment - 1);
    }
    return before;
}

}  // namespace

void Audit::check_flows() {
    for (const Submission& job : submissions_) {
        if (job.is_workflow()) check_workflow(job);
        if (job.spec.program.is_staged()) check_staging(job);
    }
}

void Audit::check_workflow(const Submission& whole) {
    const Workflow plan = FlowStore{*cluster_.broker().store}.load(whole.id).value().plan();
    std::map<StepKey, std::vector<const Submission*>> tries;
    for (const Submission& job : submissions_) {
        const Lineage& lineage = job.spec.lineage;
        if (lineage.workflow == whole.id && !job.is_transfer())
            tries[{lineage.step, lineage.segment}].push_back(&job);
    }
    const auto check_order = [&](const StepKey& task, const StepKey& before) {
        for (const Submission* job : tries[task]) {
            world_.saw("step after step", job->id);
            if (world_.beginning_of(job->span()) < completion_of(tries[before]))
                world_.violate(job->id, "began before the step that it follows had completed");
        }
    };
    const bool has_completed = broker_.jobs({whole.id}, 1).at(0).state == JobState::completed;
    if (has_completed) world_.saw("workflow completed", whole.id);
    for (const WorkflowStep& step : plan.steps) {
        for (const StepKey& task : tasks_of(plan, step)) {
            check_tries(tries[task]);
            if (has_completed && completion_of(tries[task]) == never)
                world_.violate(whole.id, "completed without its step " + step.name);
            for (const StepKey& before : tasks_before(plan, step, task.second))
                check_order(task, before);
        }
    }
}

void Audit::check_tries(const std::vector<const Submission*>& tries) {
    if (tries.size() > 1) world_.saw("step tried again", tries[1]->id);
    std::set<std::optional<std::uint32_t>> done;
    for (const Submission* job : tries) {
        for (JobId id = job->id; id < job->span().end(); id = id + 1) {
            if (done.contains(job->array_index(id)))
                world_.violate(id, "repeated a step that had completed");
            // Its owner may have had it tried again while its end was unknown.
            const Job record = broker_.jobs({id}, 1).at(0);
            if (record.state == JobState::completed && !was_revived(record))
                done.insert(job->array_index(id));
        }
    }
}

Instant Audit::completion_of(const std::vector<const Submission*>& tries) const {
    std::map<std::optional<std::uint32_t>, Instant> by_index;
    for (const Submission* job : tries) {
        const Instant staged =
            job->spec.program.stage_out.empty() ? Instant{} : staging_of(job->id, "stage-out");
        for (JobId id = job->id; id < job->span().end(); id = id + 1) {
            Instant& first = by_index.try_emplace(job->array_index(id), never).first->second;
            first = std::min(first, std::max(staged, world_.completion_of(id)));
        }
    }
    Instant last = tries.empty() ? never : Instant{};
    for (const auto& [index, time] : by_index) last = std::max(last, time);
    return last;
}

Instant Audit::staging_of(JobId job, std::string_view direction) const {
    Instant first = never;
    for (const Submission& transfer : submissions_) {
        if (transfer.spec.lineage.served == job && transfer.spec.name == direction)
            first = std::min(first, world_.completion_of(transfer.id));
    }
    return first;
}

void Audit::check_staging(const Submission& job) {
    const Program& program = job.spec.program;
    if (!program.stage_in.empty() && world_.beginning_of(job.span()) != never) {
        world_.saw("stage-in", job.id);
        if (world_.beginning_of(job.span()) < staging_of(job.id, "stage-in"))
            world_.violate(job.id, "began before its input was staged");
    }
    if (!program.stage_out.empty() && !broker_.last_unsuccessful(job.span()) &&
        staging_of(job.id, "stage-out") == never)
        world_.violate(job.id, "completed without its output being staged");

    std::map<std::string, std::vector<const Submission*>> tries;
    for (const Submission& transfer : submissions_) {
        if (transfer.spec.lineage.served == job.id) tries[transfer.spec.name].push_back(&transfer);
    }
    for (const auto& [direction, transfers] : tries) check_tries(transfers);
    for (const Submission* transfer : tries["stage-out"]) {
        world_.saw("stage-out", job.id);
        for (JobId id = job.id; id < job.span().end(); id = id + 1) {
            if (world_.beginning_of({transfer->id}) < world_.completion_of(id))
                world_.violate(id, "had its output staged before it had completed");
        }
    }
}

void Audit::check_notices() {
    // One is repeated only if the broker dies before it has recorded the delivery.
    const int most = cluster_.broker().services;
    for (const Submission& job : submissions_) {
        const bool has_begun = std::ranges::any_of(broker_.jobs(job.span(), SIZE_MAX), has_started);
        for (const MailEvent event : {MailEvent::begin, MailEvent::end}) {
            const std::string name{name_of(event)};
            const bool is_wanted = (job.spec.mail_events & bit_of(event)) != 0;
            const bool is_due = is_wanted && (has_begun || event == MailEvent::end);
            const int sent = world_.notices[{job.id, name}];
            if (sent == 0 && is_due) world_.violate(job.id, "never had its notice of " + name);
            if (sent > (is_due ? most : 0))
                world_.violate(job.id, "had a notice too many of " + name);
        }
    }
}

}  // namespace tercet::simulation

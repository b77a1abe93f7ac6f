#include "broker/flows/conductor.h"

#include <algorithm>

#include "broker/flows/step_jobs.h"
#include "broker/flows/transfers.h"
#include "common/log.h"
#include "common/text.h"

namespace tercet {
namespace {

/// For a step that the site's filter was too busy or too broken to look at.
constexpr std::uint32_t retries_at_the_door = 10;
constexpr std::string_view staging_out = "its output is being staged";

/// A job that has ended, as it is shown until its output is staged.
Job not_yet_ended(Job job) {
    job.state = JobState::running;
    job.reason = staging_out;
    job.end_time.reset();
    return job;
}

/// Whether a failed job's end went unseen, so that it may have done its work, or be at it still.
bool may_have_completed(const Submission& job, const JobStore& store) {
    const auto is_unseen = [](const Job& run) {
        return run.state == JobState::failed && !run.exit_code && !run.is_refused;
    };
    return !job.spec.requeue &&
           std::ranges::any_of(store.jobs(job.span(), job.span().count), is_unseen);
}

bool was_given_up(const Submission& job, const JobStore& store) {
    const std::optional<Job> last = store.last_unsuccessful(job.span());
    if (!last || last->attempts.empty()) return false;
    const std::optional<Outcome>& outcome = last->attempts.back().outcome;
    return outcome && outcome->mishap == Mishap::node_lost && !last->exit_code;
}

/// Anybody may read it, so it quotes nothing of the job's.
std::string why_held(const Submission& whole, const Flow& flow, TaskNumber number) {
    return fmt::format("{}{} is held", whole.is_workflow() ? "step " : "its ",
                       title_of(flow, number));
}

}  // namespace

Conductor::Conductor(Database& database) : store_(database), jobs_(database) {
    for (const JobId id : store_.unfinished()) {
        Course course{jobs_.submission_of(id).value(), store_.load(id).value(), store_.ending(id)};
        for (TaskNumber number = 0; number < course.flow.size(); ++number) {
            const Flow::Task& task = course.flow.task(number);
            if (task.job == JobId{} || task.stage == Flow::Stage::done) continue;
            tries_[task.job] = {id, number};
            stale_jobs_.insert(task.job);
        }
        courses_.emplace(id, std::move(course));
        stale_courses_.insert(id);
    }
}

/// It is looked at again, whatever the caller does with it.
Conductor::Course* Conductor::course_of(JobId id) {
    const auto found = courses_.find(id);
    if (found == courses_.end()) return nullptr;
    stale_courses_.insert(id);
    return &found->second;
}

void Conductor::begin(const Submission& whole, Workflow plan) {
    Course course{whole, Flow{std::move(plan), {}}};
    if (whole.spec.held && (whole.is_workflow() || course.has_input())) course.flow.hold(false);
    if (whole.is_workflow() && whole.dependency.empty()) course.flow.open_up_to(course.flow.size());
    store_.add(whole.id, course.flow);
    courses_.emplace(whole.id, std::move(course));
    stale_courses_.insert(whole.id);
}

bool Conductor::on_unblocked(JobId id) {
    Course* course = course_of(id);
    if (!course || (!course->whole.is_workflow() && !course->awaits_input())) return false;
    course->flow.open_up_to(course->whole.is_workflow() ? course->flow.size() : 1);
    return true;
}

bool Conductor::still_wants(const Proposal::Task& task) {
    Course* course = course_of(task.flow);
    return course && course->flow.still_wants(task.number);
}

void Conductor::on_accepted(const Proposal::Task& task, JobId job) {
    Flow& flow = course_of(task.flow)->flow;
    tries_.erase(flow.task(task.number).job);
    flow.on_submitted(task.number, job);
    store_.add_try(job, tries_[job] = {task.flow, task.number});
    store_.save(task.flow, flow);
    stale_jobs_.insert(job);
}

void Conductor::on_refused(const Proposal::Task& task, const Refusal& refusal, TimePoint now) {
    if (!still_wants(task)) return;
    fail(*course_of(task.flow), task.number,
         refusal.is_input_error ? Failure::own : Failure::passing,
         "it was refused: " + refusal.message, now);
}

bool Conductor::stages_out(const Job& job) const {
    if (job.state != JobState::completed) return false;
    const auto found = courses_.find(job.submission);
    return found != courses_.end() && !found->second.whole.spec.program.stage_out.empty();
}

void Conductor::on_change(Job& job) {
    if (tries_.contains(job.submission)) stale_jobs_.insert(job.submission);
    Course* course = is_final(job.state) ? course_of(job.submission) : nullptr;
    if (!course || !stages_out(job)) return;

    // Of an array, only the last task to end waits for the output.
    const JobSpan all = course->whole.span();
    for (const JobSpan others :
         {JobSpan{all.first, static_cast<std::uint32_t>(job.id() - all.first)},
          all.from(job.span.end())}) {
        if (others.count > 0 && (jobs_.has_unfinished(others) || jobs_.last_unsuccessful(others)))
            return;
    }
    store_.set_ending(all.first, job);
    course->ending = job;
    course->flow.open_up_to(course->flow.size());
    job = not_yet_ended(std::move(job));
}

Conductor::Outbox Conductor::advance(TimePoint now) {
    for (const JobId job : std::exchange(stale_jobs_, {})) look_at(job, now);
    for (auto alarm = alarms_.begin(); alarm != alarms_.end() && alarm->first <= now; ++alarm)
        stale_courses_.insert(alarm->second);
    if (!alarms_.empty() && alarms_.rbegin()->first > now + Flow::longest_delay)
        stale_courses_.insert(alarms_.rbegin()->second);
    for (const JobId id : std::exchange(stale_courses_, {})) {
        if (const auto found = courses_.find(id); found != courses_.end())
            advance(found->second, now);
    }
    return std::exchange(out_, {});
}

std::optional<TimePoint> Conductor::next_turn() const {
    if (!stale_jobs_.empty() || !stale_courses_.empty()) return TimePoint{};
    return alarms_.empty() ? std::nullopt : std::optional{alarms_.begin()->first};
}

void Conductor::look_at(JobId job, TimePoint now) {
    const auto found = tries_.find(job);
    if (found == tries_.end()) return;
    const TaskNumber number = found->second.task;
    Course& course = *course_of(found->second.flow);
    const Submission submission = jobs_.submission_of(job).value();
    const Job record = telling_record(submission, jobs_);

    course.paused.erase(number);
    if (record.state == JobState::held) course.paused.insert(number);
    if (!course.start_time && !record.attempts.empty())
        course.start_time = record.attempts.front().start_time;
    if (record.state == JobState::completed) {
        tries_.erase(found);
        course.flow.on_completed(number);
        if (course.has_input() && number == 0) out_.staged.push_back(course.whole.id);
    } else if (is_final(record.state) && course.flow.submitted().contains(number)) {
        auto [failure, reason] = submission.is_transfer() ? fault_of_transfer(record)
                                                          : std::pair{Failure::own, record.reason};
        if (record.state == JobState::cancelled || may_have_completed(submission, jobs_))
            failure = Failure::stopped;
        fail(course, number, failure,
             fmt::format("job {}: {}", label(submission, record.span), reason), now);
    }
}

void Conductor::fail(Course& course, TaskNumber number, Failure failure, std::string reason,
                     TimePoint now) {
    Flow& flow = course.flow;
    if (!flow.on_failed(number, failure, std::move(reason), patience_with(flow.step(number)), now))
        return;
    const std::string cause = why_held(course.whole, flow, number);
    log::info(fmt::format("Job {}: {}.", course.whole.id.value(), cause));
    Submission addressed = course.whole;
    if (const JobId workflow = addressed.spec.lineage.workflow;
        jobs_.has(workflow) && addressed.spec.mail_user.empty())
        addressed.spec.mail_user = jobs_.submission_of(workflow).value().spec.mail_user;
    out_.notices.push_back(
        notice_of_hold(addressed, fmt::format("{}: {}", cause, flow.task(number).reason)));
    if (course.awaits_input()) order(course.whole, Verb::hold, false, cause);
}

Patience Conductor::patience_with(const WorkflowStep& step) const {
    if (!step.only_stages())
        return {step.retries.value_or(1), retries_at_the_door, step.retry_delay.value_or(1s)};
    // Whatever the network's luck, a second wrong copy needs looking into.
    const std::uint32_t retries = step.retries.value_or(staging_.retries);
    return {std::min(retries, 1U), retries, step.retry_delay.value_or(staging_.retry_delay)};
}

void Conductor::advance(Course& course, TimePoint now) {
    Flow& flow = course.flow;
    const JobId id = course.whole.id;
    const bool has_job_ended =
        !course.whole.is_workflow() && !jobs_.has_unfinished(course.whole.span());
    // If its node comes back and says that it completed, its output is still to be staged.
    const bool may_be_revived =
        has_job_ended && !course.awaits_input() && was_given_up(course.whole, jobs_);
    if (has_job_ended && !may_be_revived && !flow.standing().is_cancelled) {
        flow.cancel(false);
        pass_down(course, Verb::cancel, false);
    }
    while (const auto number = flow.propose(now))
        out_.proposals.push_back(proposal_for(course.whole, flow, *number, jobs_));
    store_.save(id, flow);
    if (course.whole.is_workflow() || (course.ending && !has_job_ended)) present(course, now);

    if (course.due) alarms_.erase({*course.due, id});
    if (flow.is_over()) return retire(course);
    course.due = flow.next_due();
    if (course.due) alarms_.insert({*course.due, id});
}

/// Brings the record of a workflow, or of a job that is staging out, up to date.
void Conductor::present(const Course& course, TimePoint now) {
    const Flow& flow = course.flow;
    const Flow::Standing& standing = flow.standing();
    const Job old = jobs_.jobs(course.ending ? course.ending->span : course.whole.span(), 1).at(0);
    Job job = course.ending ? not_yet_ended(*course.ending) : old;
    job.by_operator = standing.by_operator;
    if (!course.ending) {
        if (job.attempts.empty() && course.start_time)
            job.attempts = {{.start_time = course.start_time}};
        job.is_blocked = standing.open == 0;
        job.state = job.attempts.empty() ? JobState::pending : JobState::running;
        job.reason = job.attempts.empty() ? "none of its steps has started" : "";
    }

    if (flow.is_complete()) {
        job.finish({.state = JobState::completed, .time = now, .exit_code = 0});
    } else if (flow.is_over()) {
        job.finish(
            {.state = JobState::cancelled,
             .time = now,
             .exit_code = job.exit_code,
             .reason = course.end_reason.empty() ? job.ordered("cancelled") : course.end_reason});
    } else if (standing.is_cancelled) {
        job.reason = "being cancelled";
    } else if (standing.is_held || !flow.held().empty() || !course.paused.empty()) {
        job.state = JobState::held;
        const auto& stopped = flow.held().empty() ? course.paused : flow.held();
        job.reason =
            standing.is_held ? job.ordered("held") : why_held(course.whole, flow, *stopped.begin());
    }
    // Its cores were free from then on.
    if (course.ending && is_final(job.state)) job.end_time = course.ending->end_time;
    if (job.state != old.state || job.reason != old.reason || job.is_blocked != old.is_blocked ||
        job.attempts.size() != old.attempts.size())
        out_.records.push_back(std::move(job));
}

void Conductor::retire(Course& course) {
    for (TaskNumber number = 0; number < course.flow.size(); ++number)
        tries_.erase(course.flow.task(number).job);
    const JobId id = course.whole.id;
    store_.retire(id);
    courses_.erase(id);
}

}  // namespace tercet

// The broker's own orders, each about a whole submission.
#include "common/deferral.h"
#include "common/text.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

Verdict refusal(const Control& control, std::string_view why) {
    return {control.label, Effect::refused, fmt::format("Job {} {}", control.label, why)};
}

bool is_same_size(const Geometry& one, const Geometry& other) {
    const auto fields = [](const Geometry& it) {
        return std::tuple{it.tasks, it.cores_per_task, it.malleable, it.nodes, it.exclusive};
    };
    return fields(one) == fields(other);
}

void follow(Job& job, const Submission& old, const Submission& revised, const Control& control,
            TimePoint now) {
    job.edition = revised.edition;
    if (control.renews_size || !is_same_size(revised.spec.geometry, old.spec.geometry)) {
        job.geometry = revised.spec.geometry;
        job.ceiling.reset();
    }
    // The time until its old beginning was no waiting.
    if (old.spec.begin && revised.spec.begin != old.spec.begin)
        job.unblocked =
            std::max(job.unblocked.value_or(TimePoint{}), std::min(*old.spec.begin, now));
    if (control.renews_dependency || revised.dependency != old.dependency) {
        if (job.is_blocked) job.unblocked = now;
        job.is_blocked = revised.begins_blocked();
    }
    if (job.state == JobState::pending && !job.is_dispatched()) job.reason.clear();
}

/// Whether its submission says all that there is to say of it, so that another site can take over.
bool is_as_submitted(const Job& job, const Submission& submission) {
    return job.span == submission.span() && job.state == JobState::pending && !job.is_blocked &&
           job.attempts.empty() && !job.ceiling &&
           is_same_size(job.geometry, submission.spec.geometry);
}

}  // namespace

Verdict Scheduler::on_revision(const Control& control, Moment now, SiteOutbox& out) {
    const std::vector<JobId> runs = jobs_.isolate(control.jobs);
    if (runs.empty()) return refusal(control, "has already ended.");
    if (jobs_.submission_of(*jobs_.find(runs.front())).edition != control.edition)
        return refusal(control, "has been changed meanwhile.\nLook at it, and try again.");
    if (control.verb == Verb::update) return update(control, runs, now, out);

    for (const JobId id : runs) {
        Job& job = *jobs_.find(id);
        if (!std::exchange(job.is_blocked, false)) continue;
        if (control.verb == Verb::abandon) {
            job.recall = 0;
            finish(job, {.state = JobState::cancelled, .time = now.utc, .reason = control.reason},
                   now, out);
            continue;
        }
        job.unblocked = now.utc;
        jobs_.update(job);
        note(EventKind::unblocked, job, now.utc, out).detail = "its dependency holds";
    }
    return {control.label};
}

Verdict Scheduler::on_recall(const Control& control, Moment now, SiteOutbox& out) {
    if (control.recall == 0) return {control.label, Effect::invalid, "A recall needs a number."};
    if (control.verb == Verb::recall) return recall(control);

    bool is_recalled = false;
    for (const JobId id : jobs_.isolate(control.jobs)) {
        Job& job = *jobs_.find(id);
        if (job.recall != control.recall) continue;
        is_recalled = true;
        if (control.verb == Verb::surrender) {
            finish(
                job,
                {.state = JobState::cancelled, .time = now.utc, .reason = "moved to another site"},
                now, out);
            continue;
        }
        job.recall = 0;
        if (job.state == JobState::pending) job.reason.clear();
        jobs_.update(job);
    }
    return is_recalled ? Verdict{control.label} : refusal(control, "is not under that recall.");
}

Verdict Scheduler::recall(const Control& control) {
    Job* job = jobs_.find(control.jobs.first);
    if (job && job->recall == control.recall) return {control.label};
    if (!job || !is_as_submitted(*job, jobs_.submission_of(*job)) ||
        preempting_.contains(job->id()))
        return refusal(control, "does not merely wait, so it cannot be moved.");
    job->recall = control.recall;
    job->reason = in_words(Cause::moving, *job);
    plan_.unreserve(job->id());
    jobs_.update(*job);
    sweep_.is_stale = true;
    return {control.label};
}

Verdict Scheduler::update(const Control& control, const std::vector<JobId>& runs, Moment now,
                          SiteOutbox& out) {
    const Family& family = jobs_.family_of(*jobs_.find(runs.front()));
    const Submission old = jobs_.submission_of(*jobs_.find(runs.front()));
    // The record of a task that has ended would change with the rest.
    std::uint32_t unfinished = 0;
    for (const JobId id : runs) unfinished += jobs_.find(id)->span.count;
    if (control.revised && (family.dispatched > 0 || unfinished < old.span().count)) {
        return refusal(
            control, old.spec.array
                         ? "has tasks that have started or ended.\nOnly its --throttle can change."
                         : "has started.\nOnly a job that waits can be changed.");
    }
    Submission revised = control.revised.value_or(old);
    const auto has_run = [&](JobId id) { return jobs_.find(id)->core_seconds() > 0; };
    if (revised.terms.account != old.terms.account && std::ranges::any_of(runs, has_run))
        return refusal(control, "has run before, so its account cannot change.");
    if (control.throttle && revised.spec.array) revised.spec.array->throttle = *control.throttle;
    revised.edition = old.edition + 1;
    const RunTimes run_times = control.revised ? forecast(revised) : family.run_times();
    record(revised, run_times, out);
    jobs_.replace(revised, run_times);

    for (const JobId id : runs) {
        Job& job = *jobs_.find(id);
        follow(job, old, revised, control, now.utc);
        plan_.unreserve(id);
        jobs_.update(job);
        if (!job.is_dispatched()) note(EventKind::updated, job, now.utc, out);
        if (!control.revised) continue;
        for (std::string& reason : deferrals_of(job, revised, now.utc))
            note(EventKind::deferred, job, now.utc, out).detail = std::move(reason);
    }
    sweep_.is_stale = true;
    return {control.label};
}

}  // namespace tercet

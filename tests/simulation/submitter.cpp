#include "tests/simulation/submitter.h"

#include "common/text.h"

namespace tercet::simulation {
namespace {

std::vector<JobId> ids_in(JobSpan jobs) {
    std::vector<JobId> ids;
    for (JobId id = jobs.first; id < jobs.end(); id = id + 1) ids.push_back(id);
    return ids;
}

bool is_done(const Body& reply) {
    const auto* ruled = std::get_if<ControlReply>(&reply);
    return ruled && ruled->verdicts.at(0).effect == Effect::done;
}

}  // namespace

Submitter::Submitter(World& world, Cluster& cluster, CommandLine& commands,
                     std::string favoured_site)
    : world_(world),
      cluster_(cluster),
      commands_(commands),
      records_(*cluster.broker().store),
      workload_(world, std::move(favoured_site)) {}

void Submitter::act() {
    if (accepted.empty() || world_.dice.percent(58)) return submit();
    world_.dice.percent(25) ? update() : control();
}

void Submitter::submit() {
    const auto on_reply = [this, asked = world_.now.steady](const Body& reply) {
        const auto* answer = std::get_if<SubmitReply>(&reply);
        if (!answer) return;
        const Submission& job = accepted.emplace_back(answer->submission);
        world_.tell(fmt::format("job {} was accepted for {}", job.id.value(), job.site));
        if (job.spec.held && !job.spec.program.is_staged()) {
            for (const JobId id : ids_in(job.span())) world_.wishes.held[id].give(asked);
        }
    };
    commands_.ask(
        {&cluster_.broker(), workload_.submission(commands_.next_key(), accepted), on_reply});
}

void Submitter::submit_at(Daemon& member) {
    const auto on_reply = [this](const Body& reply) {
        if (const auto* answer = std::get_if<SubmitReply>(&reply))
            accepted_by_members.push_back(answer->submission);
    };
    commands_.ask({&member, workload_.plain_submission(commands_.next_key()), on_reply});
}

void Submitter::update() {
    UpdateCall call = workload_.update(commands_.next_key(), accepted);
    const JobId job = call.name.id;
    world_.tell(fmt::format("update {} {}", job.value(), join(call.options, ",")));
    ++world_.wishes.updates_asked[job];
    commands_.ask({&cluster_.broker(), std::move(call), [this, job](const Body& reply) {
                       if (!is_done(reply)) return;
                       world_.saw("update", job);
                       ++world_.wishes.updates_done[job];
                   }});
}

void Submitter::control() {
    Dice& dice = world_.dice;
    const auto verb = static_cast<Verb>(dice.between(0, static_cast<int>(Verb::signal)));
    JobName name{dice.one_of(accepted).id};
    // Most orders mean something only to a job in the right state.
    const bool is_for_running = verb >= Verb::resize;
    std::vector<Job> candidates =
        is_for_running ? records_.started_jobs({}, 8) : records_.unfinished_jobs({}, 16);
    std::erase_if(candidates, [&](const Job& job) {
        return std::ranges::count(accepted, job.submission, &Submission::id) == 0;
    });
    if (!candidates.empty() && dice.percent(75)) name.id = dice.one_of(candidates).submission;

    const std::optional<Submission> job = records_.submission_of(name.id);
    if (!job) return world_.violate(name.id, "was lost");
    if (job->spec.array && dice.percent(60)) name.index = dice.number() % job->span().count;
    const CoreCount size{dice.between(1, 2)};
    order({verb, {name}, {size, size}, {10}});
}

void Submitter::order(ControlCall call) {
    const Verb verb = call.verb;
    const auto [job, jobs] = records_.resolve(call.names.at(0));
    constexpr std::array verbs{"cancel",  "hold",   "release", "resize",
                               "suspend", "resume", "requeue", "signal"};
    world_.tell(fmt::format("{} {}", verbs.at(static_cast<std::size_t>(verb)), label(job, jobs)));
    commands_.ask(
        {&cluster_.broker(), std::move(call),
         [this, verb, job = job, jobs = jobs, asked = world_.now.steady](const Body& reply) {
             if (is_done(reply)) on_done(verb, job, jobs, asked);
         },
         [this, verb, jobs = jobs](Instant arrival) { on_sent(verb, jobs, arrival); }});
}

void Submitter::on_sent(Verb verb, JobSpan jobs, Instant arrival) {
    Wishes& wishes = world_.wishes;
    for (const JobId id : ids_in(jobs)) {
        if (verb == Verb::cancel) wishes.cancelled.insert(id);
        if (verb == Verb::requeue) wishes.requeued.insert(id);
        if (verb == Verb::suspend) wishes.suspended.insert(id);
        if (verb == Verb::signal) ++wishes.signals[id];
        if (verb == Verb::release) wishes.held[id].contest(arrival);
    }
}

void Submitter::on_done(Verb verb, const Submission& job, JobSpan jobs, Instant asked) {
    // An order for an array succeeds if it does for any task.
    if (verb == Verb::hold && jobs.count == 1 && !job.spec.program.is_staged()) {
        world_.saw("hold", jobs.first);
        world_.wishes.held[jobs.first].give(asked);
    }
    if (verb != Verb::cancel || job.is_workflow()) return;
    for (const JobId id : ids_in(jobs)) world_.wishes.told_of_cancel.emplace(id, world_.now.steady);
    check_cancelled(jobs);
}

void Submitter::check_cancelled(JobSpan jobs) {
    for (const Daemon& site : cluster_.daemons()) {
        if (!site.is_site() || site.site_name() != records_.submission_of(jobs.first)->site)
            continue;
        for (const Job& job : JobStore{*site.store}.jobs(jobs, SIZE_MAX)) {
            if (!is_final(job.state) && !job.cancelling)
                world_.violate(job.id(), "outlived its cancellation");
        }
    }
}

void Submitter::release_all() {
    for (const Submission& job : records_.submissions_of(records_.unfinished_jobs({}, SIZE_MAX))) {
        for (const Verb verb : {Verb::release, Verb::resume}) order({verb, {{job.id}}});
    }
}

void Submitter::release_flows() {
    std::vector<JobId> flows;
    for (Rows rows =
             cluster_.broker().store->read("SELECT id FROM flows WHERE is_over = 0 AND "
                                           "id IN (SELECT flow FROM flow_tasks WHERE stage = 2)");
         rows.next();)
        flows.emplace_back(rows.number(0));
    for (const JobId id : flows) {
        world_.saw("held flow", id);
        order({Verb::release, {{id}}});
    }
}

}  // namespace tercet::simulation

#include "tests/simulation/referee.h"

#include "common/rules/rules.h"
#include "common/text.h"
#include "tests/simulation/dependencies.h"
#include "tests/simulation/settings.h"

namespace tercet::simulation {
namespace {

constexpr int no_bound = INT_MAX;

/// The greatest that `read` finds in the settings that were in force since the run was ordered.
int laxest(const Run& run, const std::function<int(const SiteConfig&)>& read) {
    int most = 0;
    for (const auto& [since, site] : run.site->editions)
        most = since < run.ordered ? read(site) : std::max(most, read(site));
    return most;
}

bool is_preemptible(const Run& run, const char* queue) {
    return run.submission.terms.queue == queue &&
           laxest(run, [](const SiteConfig& site) { return !site.rules->queues.empty(); }) > 0;
}

int running_allowed(const SiteConfig& site) {
    const std::vector<Limit>& limits = site.rules->limits;
    return limits.empty() ? no_bound : limits[0].max_running.value_or(no_bound);
}

int cores_allowed(const SiteConfig& site) {
    const std::vector<Limit>& limits = site.rules->limits;
    if (limits.empty() || !limits[0].max_cores) return no_bound;
    return static_cast<int>(limits[0].max_cores->amount);
}

int transfers_allowed(const SiteConfig& site) {
    return site.staging.max_transfers == 0 ? no_bound : site.staging.max_transfers;
}

int throttle_of(const Submission& array) {
    const std::uint32_t throttle = array.spec.array->throttle;
    return throttle == 0 ? no_bound : static_cast<int>(throttle);
}

}  // namespace

void Referee::on_launch_sent(Daemon& site, const std::string& node, const Launch& launch) {
    const JobId job = launch.attempt.job;
    // The number of an attempt that never reached its node is used again.
    Run& run = world_.runs[launch.attempt];
    if (run.changes_of_cores == 0 && run.began == never && !run.outcome)
        run = {launch.submission, &site, world_.now.steady};

    if (world_.wishes.drained[node].holds() ||
        site.store->read("SELECT 1 FROM drains WHERE node = ?", node).next())
        world_.violate(job, "was sent to a drained node");
    check_reservations(site, node, launch);
}

void Referee::check_reservations(const Daemon& site, const std::string& node,
                                 const Launch& launch) {
    const JobId id = launch.attempt.job;
    const Submission& job = launch.submission;
    const TimePoint now = site.clock.now().utc;
    for (const ReservationRule& rule : site.config.site.rules->reservations) {
        const auto [from, until] = rule.timetable.bounds;
        const bool is_its_node = rule.nodes.empty() || is_listed(node, rule.nodes);
        const bool is_inside = is_its_node && from <= now && now < until;
        if (is_inside) world_.saw("start in a reservation", id);
        if (job.terms.reservation == rule.name && !is_inside)
            world_.violate(id, "was started outside its reservation");

        const Names& welcome = rule.access[static_cast<std::size_t>(Credential::queue)];
        if (!is_its_node || now >= until || is_listed(job.terms.queue, welcome)) continue;
        world_.saw("start before a reservation", id);
        if (now + job.limits.time.value() > from)
            world_.violate(id, "could run into a reservation");
    }
}

void Referee::on_begin(AttemptId attempt) {
    const JobId job = attempt.job;
    Run& run = world_.runs.at(attempt);
    const JobSpec& spec = run.submission.spec;
    world_.saw("start", job);
    if (spec.geometry.is_size_zero()) world_.saw("size zero", job);
    if (spec.geometry.exclusive) world_.saw("exclusive", job);
    if (!spec.constraints.devices.empty()) world_.saw("device", job);

    check_earlier_attempts(attempt);
    run.began = world_.now.steady;
    if (world_.wishes.held[job].holds()) world_.violate(job, "began while it was held");

    // The broker's word counts, unless it has yet to hear of an update, or has heard of a later
    // one.
    std::optional<Submission> asked = broker_.submission_of(job);
    if (!asked || asked->edition != run.submission.edition) asked = run.submission;
    check_what_it_waits_for(job, run, *asked);
    if (spec.array) check_throttle(job, run, *asked);
    check_limits(job, run);
}

void Referee::on_suspension(AttemptId attempt) {
    world_.saw("suspension", attempt.job);
    if (world_.wishes.suspended.contains(attempt.job)) return;
    world_.saw("preemption", attempt.job);
    if (!is_preemptible(world_.runs.at(attempt), queues[0]))
        world_.violate(attempt.job, "was suspended by nobody");
}

void Referee::check_earlier_attempts(AttemptId attempt) {
    const JobId job = attempt.job;
    for (const auto& [other, run] : world_.runs_of({job})) {
        if (run.began == never) continue;
        world_.saw("second attempt", job);
        if (run.is_live()) world_.violate(job, "has two live attempts");
        if (!run.submission.spec.requeue && !world_.wishes.requeued.contains(job) &&
            !is_preemptible(run, queues[1]))
            world_.violate(job, "ran twice");
    }
}

void Referee::check_what_it_waits_for(JobId job, const Run& run, const Submission& asked) {
    if (asked.spec.begin) {
        world_.saw("time to begin came", job);
        if (run.site->clock.furthest() < *asked.spec.begin)
            world_.violate(job, "began before its time");
    }
    const JobId workflow = asked.spec.lineage.workflow;
    const Submission dependant = workflow == JobId{} ? asked : *broker_.submission_of(workflow);
    if (dependant.dependency.empty()) return;
    world_.saw("dependency held", job);
    if (dependant.dependency == "singleton") world_.saw("singleton", job);
    if (!dependency_holds(dependant, broker_, world_))
        world_.violate(job, "began before its dependency held: " + dependant.dependency);
}

void Referee::check_throttle(JobId job, const Run& run, const Submission& asked) {
    // Its other tasks may have been sent off under other editions.
    int throttle = throttle_of(asked);
    for (const auto& [attempt, other] : world_.runs_of(asked.span())) {
        if (other.submission.edition != asked.edition && other.is_live())
            throttle = std::max(throttle, throttle_of(other.submission));
    }
    if (throttle == no_bound) return;
    const int tasks = crowd_beside(run, [&](const auto& it) { return it.id == asked.id; }).jobs;
    if (tasks == throttle) world_.saw("full throttle", job);
    if (tasks > throttle) world_.violate(job, "exceeded its array's throttle");
}

void Referee::check_limits(JobId job, const Run& run) {
    if (run.submission.is_transfer()) {
        const int excess =
            crowd_beside(run, &Submission::is_transfer).jobs - laxest(run, transfers_allowed);
        if (excess == 0) world_.saw("full transfers", job);
        if (excess > 0) world_.violate(job, "exceeded the limit on transfers");
    }
    if (run.site->config.site.rules->limits.empty()) return;
    const std::string& queue = run.submission.terms.queue;
    const auto [jobs, cores] =
        crowd_beside(run, [&](const Submission& other) { return other.terms.queue == queue; });
    const int most = laxest(run, running_allowed);
    if (jobs == most) world_.saw("full limit", job);
    if (jobs > most) world_.violate(job, "exceeded the limit on running jobs");
    // Jobs that started under an earlier limit may grow as that allowed.
    if (cores.value() > laxest({.site = run.site}, cores_allowed))
        world_.violate(job, "exceeded the limit on cores");
}

Referee::Crowd Referee::crowd_beside(const Run& run,
                                     const std::function<bool(const Submission&)>& counts) const {
    const JobStore site{*run.site->store};
    const auto is_given_up = [&](AttemptId attempt) {
        const std::vector<Attempt> attempts = site.jobs({attempt.job}, 1).at(0).attempts;
        return attempt.number <= attempts.size() && attempts[attempt.number - 1].end_time;
    };
    Crowd crowd;
    for (const auto& [attempt, other] : world_.runs) {
        if (!other.is_live() || other.site != run.site || !counts(other.submission) ||
            is_given_up(attempt))
            continue;
        ++crowd.jobs;
        crowd.cores += other.cores;
    }
    return crowd;
}

}  // namespace tercet::simulation

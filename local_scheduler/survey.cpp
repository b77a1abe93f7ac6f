// Projects the queue for quotes. A short one is gone through for each. A long one only now and
// then, and in between a newcomer is taken to join it at the back.
#include "local_scheduler/survey.h"

#include <algorithm>

#include "local_scheduler/expectation.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

constexpr int max_surveyed = 512;
/// A survey of no more jobs than this takes about as long as the call that asks for it.
constexpr std::uint64_t jobs_without_rest = 256;
constexpr Duration typical_job = 1h;

}  // namespace

bool Scheduler::is_survey_due(Instant now) const {
    if (!survey_) return true;
    const auto planned = std::min<std::uint64_t>(jobs_.queue().volume().jobs, max_surveyed);
    // To plan a job costs several times as much as to count it, and more with each node.
    const std::uint64_t work = jobs_.size() + planned * (4 + nodes_.size() / 16);
    const auto excess = static_cast<Duration::rep>(work - std::min(work, jobs_without_rest));
    return now >= survey_->made + rest_per_projected_job_ * excess;
}

/// Each of `newcomers`, which are in order, is answered at its place in line.
void Scheduler::survey(std::span<Inquiry* const> newcomers, Moment now) {
    survey_.emplace(Survey{now.steady, projection_of_present(max_surveyed, now)});
    const std::vector<Place> order = jobs_.queue().places();
    survey_->starts.reserve(order.size());
    auto next = newcomers.begin();
    for (const Place& place : order) {
        for (; next != newcomers.end() && (*next)->place < place; ++next) answer(**next, now);
        add_to_survey(*jobs_.find(place.job), now);
    }
    for (; next != newcomers.end(); ++next) answer(**next, now);
    sum_up_survey(now);
}

void Scheduler::add_to_survey(const Job& job, Moment now) {
    if (job.geometry.is_size_zero()) return;
    const Family& family = jobs_.family_of(job);
    const Standing& standing = jobs_.standing_of(job);
    const Duration time =
        stretched(planned_time(family.run_times()), job.geometry, job.geometry.min_cores());
    const std::optional<Instant> let_in =
        plan_.reservations().contains(job.id())
            ? std::nullopt
            : let_in_by_limits(standing.quotas, standing.size, now);
    const Projection::Start start = project_for_survey(job, let_in, now);
    if (start.time == never) return;
    survey_->starts[job.id()] = start;

    const double tasks = job.span.count;
    for (const Quota* quota : standing.quotas) {
        Quota::Backlog& backlog = survey_->bottlenecks[quota].backlog;
        backlog.jobs += tasks;
        backlog.cores += tasks * standing.size.value();
        backlog.seconds += tasks * in_seconds(time);
        backlog.core_seconds += tasks * standing.size.value() * in_seconds(time);
    }
}

/// When its first task starts.
Projection::Start Scheduler::project_for_survey(const Job& job, std::optional<Instant> let_in,
                                                Moment now) {
    Projection& projection = survey_->projection;
    // These use up no plans, and so need a bound of their own.
    const bool is_bystander = let_in || jobs_.queue().is_parked(job.id());
    if (is_bystander && ++survey_->bystanders > max_surveyed) return {let_in.value_or(never)};
    const std::optional<Projection::Entrant> entrant =
        projection.is_extrapolating() && !is_bystander ? rough_entrant_for(job)
                                                       : entrant_for(job, now);
    if (!entrant) return {};
    // A job at a limit holds nobody back.
    if (let_in) return {std::max(projection.peek(*entrant, now.steady).time, *let_in)};

    const Family& family = jobs_.family_of(job);
    const Plan::Reservation* promise = promise_to(job.id());
    const Projection::Start first = promise
                                        ? Projection::Start{std::max(promise->start(), now.steady)}
                                        : projection.append(family, *entrant, 1);
    projection.append(family, *entrant, job.span.count - 1);
    return first;
}

/// For a job behind all that have been surveyed. Absent if no limit would keep it waiting.
std::optional<Instant> Scheduler::let_in_by_limits(std::span<Quota* const> quotas, CoreCount size,
                                                   Moment now) {
    std::optional<Instant> latest;
    for (const Quota* quota : quotas) {
        auto& [backlog, first_easing] = survey_->bottlenecks[quota];
        const std::optional<double> seconds = quota->time_to_admit(size, backlog);
        if (!seconds) continue;
        if (!first_easing) first_easing = first_easing_of(*quota, now);
        const std::chrono::duration<double> delay{std::min(*seconds, in_seconds(endless))};
        // It does not start at once, even if all those in its way have yet to.
        const Instant time =
            std::max(*first_easing + std::chrono::ceil<Duration>(delay), now.steady + 1s);
        latest = std::max(latest.value_or(time), time);
    }
    return latest;
}

void Scheduler::answer(Inquiry& newcomer, Moment now) {
    newcomer.start = survey_->projection.peek(*newcomer.newcomer, now.steady);
    const auto let_in = let_in_by_limits(newcomer.quotas, newcomer.submission->terms.size, now);
    if (!let_in) return;
    newcomer.start.time = std::max(newcomer.start.time, *let_in);
    newcomer.would_overtake = false;
}

void Scheduler::sum_up_survey(Moment now) {
    SiteStatus& figures = survey_->figures;
    double measured = 0;
    double speedups = 0;
    double cores = 0;
    double well_used = 0;
    std::size_t in_service = 0;
    for (const auto& [name, node] : nodes_) {
        in_service += node.capacity().cores > 0_cores ? 1 : 0;
        for (const JobId id : node.jobs()) {
            const Job& job = *jobs_.find(id);
            const Attempt& attempt = job.attempts.back();
            if (!attempt.performance || job.state != JobState::running ||
                attempt.allocations.front().node != name)
                continue;
            ++measured;
            speedups += attempt.performance->speedup;
            cores += attempt.cores().value();
            well_used += attempt.cores().value() * attempt.performance->efficiency;
        }
    }
    if (measured > 0) figures.speedup = speedups / measured;
    if (cores > 0) figures.efficiency = well_used / cores;

    const auto wait_for = [&](std::size_t nodes, bool all_cores) -> std::optional<Duration> {
        const Request request{{1_cores}, typical_job, nodes, all_cores};
        const Instant start = survey_->projection.peek({request, typical_job}, now.steady).time;
        if (start == never || in_service == 0) return std::nullopt;
        return std::chrono::ceil<std::chrono::seconds>(start - now.steady);
    };
    figures.wait_for_one = wait_for(1, false);
    figures.wait_for_all = wait_for(in_service, true);
}

}  // namespace tercet

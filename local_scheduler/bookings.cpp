// What the scheduler expects of its jobs, and how it keeps its plan in step with what they do.
#include <algorithm>

#include "local_scheduler/expectation.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

/// Of one user's waiting jobs, each time that another of theirs ends.
constexpr std::size_t max_revisions = 16;
constexpr int max_users_per_pass = 16;

/// Each extension of a booking costs a pass.
constexpr Duration least_extension = 1s;

}  // namespace

RunTimes Scheduler::forecast(const Submission& submission) {
    if (submission.spec.geometry.is_size_zero())
        return RunTimes::exactly(submission.limits.time.value_or(endless));
    return predictor_.run_times_of(submission, config_.policy.estimates);
}

void Scheduler::revise_forecasts() {
    const int most = rested_from_sweep() == Instant::min() ? max_users_per_pass : 1;
    for (int users = 0; users < most && !users_to_revise_.empty(); ++users) {
        const std::uint32_t uid = users_to_revise_.extract(users_to_revise_.begin()).value();
        for (const Submission* submission : jobs_.waiting_of(uid, max_revisions)) {
            jobs_.revise(submission->id, forecast(*submission));
            sweep_.is_stale = true;
        }
    }
}

/// The cores that a dispatched job is sure of, until it would end on just those. The rest can be
/// taken back at any time, so they break no reservation.
Plan::Booking Scheduler::booking_for(const Job& job, Moment now) const {
    const Family& family = jobs_.family_of(job);
    const Submission& submission = jobs_.submission_of(job);
    const RunTimes& run_times = family.run_times();
    const Duration limit = submission.limits.time.value_or(Duration::max());
    const Duration used = used_time(job, now.utc);
    const Plan::Booking* known = plan_.booking_of(job.id());
    Plan::Booking booking{.expected = known ? known->expected : booked_time(run_times),
                          .outruns = known ? known->outruns : 0,
                          .access = jobs_.standing_of(job).access};
    while (booking.expected <= used && booking.expected < limit)
        booking.expected = std::min(booking.expected + extension(booking.outruns++), limit);

    const DeviceCounts devices = device_kinds_.count(submission.spec.constraints.devices);
    // Nobody knows when a suspended job will give up its memory.
    const bool stands_still = job.state == JobState::suspended && job.suspending;
    CoreCount all_sure;
    for (const Allocation& part : job.attempts.back().allocations) {
        const CoreCount sure = sure_cores(part);
        all_sure += sure;
        booking.slots.push_back({nodes_.at(part.node).index(),
                                 now.steady,
                                 now.steady + endless,
                                 {stands_still ? 0_cores : sure, part.memory, devices}});
    }
    if (stands_still) return booking;

    // One that is past its limit is being ended, or its node is out of reach.
    Duration left = used < booking.expected
                        ? stretched(booking.expected - used, job.geometry, all_sure)
                        : std::max(used - limit, least_extension);
    if (known && known->end() <= now.steady) left = std::max(left, least_extension);
    Instant start = now.steady;
    if (job.state == JobState::suspended) {
        // It waits to resume, and its nodes keep the cores that come free for it.
        for (const Slot& slot : booking.slots) {
            const Instant room =
                plan_.profile(slot.node).earliest(now.steady, 1us, {slot.amount.cores});
            if (room != never) start = std::max(start, room);
        }
    }
    for (Slot& slot : booking.slots) slot.to = start + left;
    return booking;
}

/// Those same cores, until it is sure to have gone if it runs from now on.
Slots Scheduler::longest_slots(const Job& job, Moment now) const {
    Slots slots;
    CoreCount all_sure;
    for (const Allocation& part : job.attempts.back().allocations) {
        all_sure += sure_cores(part);
        slots.push_back({nodes_.at(part.node).index(), now.steady, now.steady, {sure_cores(part)}});
    }
    const Submission& submission = jobs_.submission_of(job);
    // Its owner, or a preemption, may yet take it down to its minimum.
    if (submission.spec.is_resizable()) all_sure = job.geometry.min_cores();
    const Duration limit = submission.limits.time.value_or(endless);
    const Duration left = std::max(limit - used_time(job, now.utc), least_extension);
    for (Slot& slot : slots)
        slot.to += stretched(left, job.geometry, all_sure) + config_.kill_grace;
    return slots;
}

void Scheduler::book(const Job& job, Moment now) {
    if (is_planning()) plan_.book(job.id(), booking_for(job, now));
    const bool stands_still = job.state == JobState::suspended && job.suspending;
    const Access access = stands_still ? Access{} : jobs_.standing_of(job).access;
    plan_.enclosures().allow_for(job.id(), access,
                                 access.closed == 0 ? Slots{} : longest_slots(job, now));
}

void Scheduler::rebook(const Job& job, Moment now) {
    book(job, now);
    sweep_.is_stale |= is_planning() || !rulebook_->is_empty();
}

/// Only the plan changes. What ends a job is its node, at the user's limit.
void Scheduler::correct_outrun_bookings(Moment now) {
    while (plan_.next_end() <= now.steady) rebook(*jobs_.find(plan_.next_to_end()), now);
}

/// For a pending job at its minimum, if it needs `time` at its top.
Request Scheduler::least_request(const Job& job, Duration time) const {
    const Submission& submission = jobs_.submission_of(job);
    const Constraints& constraints = submission.spec.constraints;
    const Access access = jobs_.standing_of(job).access;
    const bool is_choosy = !constraints.are_none() || !job.attempts.empty() || are_nodes_avoided_ ||
                           access.only_in != 0;
    return {
        {job.geometry.widest_part().min_cores(), submission.limits.memory,
         constraints.devices.empty() ? DeviceCounts{} : device_kinds_.count(constraints.devices)},
        stretched(time, job.geometry, job.geometry.min_cores()),
        static_cast<std::size_t>(job.geometry.nodes),
        job.geometry.exclusive,
        is_choosy ? nodes_allowed_for(job) : std::vector<bool>{},
        access,
        stretched(submission.limits.time.value_or(endless), job.geometry,
                  job.geometry.min_cores()) +
            config_.kill_grace};
}

/// Those that suit it. Of these it shuns any on which it has failed at once or that its user
/// avoids, as long as enough others are in service.
std::vector<bool> Scheduler::nodes_allowed_for(const Job& job) const {
    const Constraints& constraints = jobs_.submission_of(job).spec.constraints;
    const bool can_be_choosy = count_unshunned(job) >= job.geometry.nodes;
    const Access access = jobs_.standing_of(job).access;
    std::vector<bool> allowed(nodes_.size());
    for (const auto& [name, node] : nodes_)
        allowed[node.index()] = suits(node.shape(), constraints) &&
                                plan_.enclosures().covers(access, node.index()) &&
                                !(can_be_choosy && shuns(job, node));
    return allowed;
}

bool Scheduler::shuns(const Job& job, const SiteNode& node) const {
    return node.health.is_avoided_by(jobs_.submission_of(job).owner.uid) ||
           std::ranges::any_of(job.attempts, [&](const Attempt& attempt) {
               return attempt.outcome && attempt.outcome->mishap == Mishap::fast_failure &&
                      std::ranges::count(attempt.allocations, node.name(), &Allocation::node) > 0;
           });
}

/// Of the nodes in service that could hold a part of it.
std::ptrdiff_t Scheduler::count_unshunned(const Job& job) const {
    const Submission& submission = jobs_.submission_of(job);
    const Resources least{job.geometry.widest_part().min_cores(), submission.limits.memory};
    return std::ranges::count_if(nodes_, [&](const auto& entry) {
        const SiteNode& node = entry.second;
        return node.capacity().holds(least) && suits(node.shape(), submission.spec.constraints) &&
               !shuns(job, node);
    });
}

Duration Scheduler::time_to_overtake(const Job& job, Moment now) const {
    const Duration waited = now.utc - std::min(sweep_.head_since, now.utc);
    return overtaking_time(jobs_.family_of(job).run_times(), waited);
}

}  // namespace tercet

// What a job's nodes are told.
//
// An attempt with several nodes starts in two moves. All get their launches, and when all have said
// that they are ready, the first is cleared to run the script. Until then any may fail it at no
// cost.
#include <algorithm>

#include <fmt/compile.h>

#include "common/parse.h"
#include "common/text.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

/// For SIGKILL to take effect, and for a node's clock to run slower than ours.
Duration safety_margin(Duration lease) {
    return 1s + lease / 100;
}

std::string grounds_for(const Admitted& admitted, const NodeLoad& load, const std::string& policy,
                        bool overtakes) {
    std::string text =
        fmt::format(FMT_COMPILE("{}: {} free, {} reclaimable, multiprogramming level {}"), policy,
                    load.free.value(), load.reclaimable.value(), load.multiprogramming_level());
    if (load.underused > 0_cores) text += fmt::format(", {} underused", load.underused.value());
    if (overtakes) text += "; backfilled";
    if (!admitted.because.empty())
        text += fmt::format("; {} {}", to_string(admitted.demand.least), admitted.because);
    return text;
}

Clearance clearance_for(const Job& job) {
    Clearance clearance{job.attempt_id()};
    for (const Allocation& part : job.attempts.back().allocations) {
        const auto port = whole_number(split(part.contact, ':').back());
        clearance.ports.push_back(static_cast<std::uint16_t>(port.value_or(0)));
    }
    return clearance;
}

}  // namespace

/// To the `bidders_`, on their terms.
void Scheduler::dispatch(Job& job, ScalingCurve expected, Moment now, SiteOutbox& out) {
    const Submission& submission = jobs_.submission_of(job);
    const Standing& standing = jobs_.standing_of(job);
    job.is_windfall = standing.is_windfall;
    sweep_.is_stale |= standing.holds_others_back();
    const bool overtakes = sweep_.head_since != TimePoint::max();
    if (overtakes && out.is_recorded) note_reservations(job, now, out);
    Attempt& attempt = job.attempts.emplace_back();
    const TraceDetail asked = submission.spec.trace;
    attempt.trace = asked == TraceDetail::usual ? config_.trace.detail : asked;
    attempt.number = static_cast<std::uint32_t>(job.attempts.size());
    attempt.counted_until = now.utc;
    attempt.sized_because = bidders_.front().terms.because;
    std::optional<Duration> lease;
    if (submission.spec.requeue) {
        lease = config_.lease;
        attempt.survival = *lease + config_.kill_grace + safety_margin(*lease);
    }

    std::vector<Part> parts;
    for (const auto& [node, terms, merit] : bidders_) {
        const std::int32_t tasks = job.geometry.part(attempt.allocations.size()).tasks;
        const CoreCount sure = terms.demand.least;
        Allocation& allocation = attempt.allocations.emplace_back();
        allocation.node = node->name();
        allocation.boot = node->identity().boot;
        allocation.tasks = tasks;
        allocation.guaranteed = allocation.cores = sure;
        allocation.memory = submission.limits.memory;
        allocation.devices = node->devices().pick(submission.spec.constraints.devices);
        if (bidders_.size() > 1)
            parts.push_back({node->name(), node->identity().address, tasks, sure});
    }
    if (out.is_recorded) job.reason = "starting on " + bidders_.front().node->name();
    jobs_.update(job);
    book(job, now);

    for (std::uint32_t part = 0; part < bidders_.size(); ++part) {
        SiteNode& node = *bidders_[part].node;
        const Admitted& terms = bidders_[part].terms;
        if (out.is_recorded) {
            Event& event = note(EventKind::dispatched, job, now.utc, out);
            event.node = node.name();
            event.cores = terms.demand.least;
            event.detail = grounds_for(terms, node.load(), config_.policy.name, overtakes);
            if (node.pace.is_ahead(job.id())) event.detail += "; sent ahead";
        }

        node.add(job.id(), attempt.allocations[part]);
        node.on_launch_sent(terms.demand, submission.limits.memory);
        node.health.on_launch(job.id(), now.steady);
        watch(node, node.health.next_change());
        Launch& launch = out.orders[node.name()].launches.emplace_back();
        launch.attempt = job.attempt_id();
        if (out.sends_programs) launch.submission = submission;
        launch.submission.id = submission.id;
        launch.submission.limits = submission.limits;
        launch.submission.spec.trace = attempt.trace;
        launch.geometry = job.geometry.part(part);
        launch.demand = terms.demand;
        launch.kill_grace = config_.kill_grace;
        launch.expected = std::exchange(expected, {});
        launch.devices = attempt.allocations[part].devices;
        launch.lease = lease;
        launch.parts = parts;
        launch.part = part;
        launch.may_wait = node.pace.is_ahead(job.id());
    }
}

void Scheduler::clear_if_ready(Job& job, SiteOutbox& out) {
    Attempt& attempt = job.attempts.back();
    if (attempt.allocations.size() == 1 || attempt.is_cleared || attempt.outcome) return;
    attempt.is_cleared = std::ranges::all_of(attempt.allocations, &Allocation::is_ready);
    if (attempt.is_cleared) send_standing_orders(job, 0, out);
}

void Scheduler::send_terms(const Job& job, SiteOutbox& out) {
    for (std::size_t part = 0; part < job.attempts.back().allocations.size(); ++part)
        send_terms(job, part, out);
}

/// Tells a node how many cores the job may have there, and whether it is to run.
void Scheduler::send_terms(const Job& job, std::size_t part, SiteOutbox& out) {
    const Attempt& attempt = job.attempts.back();
    const Allocation& allocation = attempt.allocations[part];
    SiteNode& node = nodes_.at(allocation.node);
    if (!node.is_up() || allocation.has_ended || job.geometry.is_size_zero()) return;
    const Demand demand{allocation.guaranteed,
                        std::max(allocation.guaranteed, job.part(part).max_cores())};
    const bool keeps_time = part == 0 && !job.geometry.exclusive;
    out.orders[node.name()].resizes.push_back(
        {job.attempt_id(), demand, job.suspending,
         keeps_time ? attempt.cores() - allocation.cores : 0_cores});
    node.on_resize_sent();
    resizing_nodes_.insert(&node);
}

void Scheduler::send_standing_orders(const Job& job, SiteOutbox& out) {
    for (std::size_t part = 0; part < job.attempts.back().allocations.size(); ++part)
        send_standing_orders(job, part, out);
}

/// What holds for a dispatched job beyond its launch. It is sent again whenever a node rejoins.
void Scheduler::send_standing_orders(const Job& job, std::size_t part, SiteOutbox& out) {
    const Attempt& attempt = job.attempts.back();
    const Allocation& allocation = attempt.allocations[part];
    if (allocation.has_ended || !nodes_.at(allocation.node).is_up()) return;
    if (job.cancelling || job.requeueing || attempt.outcome) {
        out.orders[allocation.node].cancels.push_back(job.attempt_id());
        return;
    }
    if (part == 0 && attempt.is_cleared && !attempt.start_time)
        out.orders[allocation.node].clearances.push_back(clearance_for(job));
    if (job.ceiling || !rulebook_->is_empty() || job.suspending ||
        job.state == JobState::suspended || attempt.is_cleared)
        send_terms(job, part, out);
}

}  // namespace tercet

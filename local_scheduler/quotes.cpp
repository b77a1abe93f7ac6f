// What a site tells a broker: how it stands, and what it would make of a job.
#include <algorithm>

#include "local_scheduler/expectation.h"
#include "local_scheduler/scheduler.h"

namespace tercet {

SiteStatus Scheduler::load() const {
    const auto [pending, cores_wanted] = jobs_.queue().volume();
    SiteStatus status{.policy = config_.policy.name,
                      .running = jobs_.count_dispatched(),
                      .pending = pending,
                      .cores_wanted = cores_wanted};
    for (const auto& [name, node] : nodes_) {
        status.nodes_up += node.is_up() ? 1 : 0;
        if (node.capacity().cores == 0_cores) continue;
        const NodeLoad& load = node.load();
        status.cores += node.capacity().cores;
        status.free += load.free;
        status.reclaimable += load.reclaimable;
        status.underused += load.underused;
        status.multiprogramming_level += load.multiprogramming_level();
    }
    return status;
}

QuoteReply Scheduler::quote(std::span<const Submission> jobs, Moment now) {
    std::vector<Inquiry> inquiries;
    inquiries.reserve(jobs.size());
    std::vector<Inquiry*> newcomers;
    if (!jobs.empty()) find_open_nodes();
    for (const Submission& submission : jobs) {
        Inquiry& inquiry = inquiries.emplace_back(inquiry_for(submission, now));
        if (inquiry.newcomer) newcomers.push_back(&inquiry);
    }
    if (is_survey_due(now.steady)) {
        std::ranges::sort(newcomers, {}, &Inquiry::place);
        survey(newcomers, now);
    } else {
        for (Inquiry* newcomer : newcomers) answer(*newcomer, now);
    }

    QuoteReply reply{load()};
    const SiteStatus& figures = survey_->figures;
    reply.status.speedup = figures.speedup;
    reply.status.efficiency = figures.efficiency;
    reply.status.wait_for_one = figures.wait_for_one;
    reply.status.wait_for_all = figures.wait_for_all;
    for (Inquiry& inquiry : inquiries) reply.quotes.push_back(conclude(std::move(inquiry), now));
    return reply;
}

Inquiry Scheduler::inquiry_for(const Submission& submission, Moment now) {
    const Job* own = jobs_.run_of(submission.id);
    // The broker's copy lacks what this site's door made of it.
    const Submission& job = own ? jobs_.submission_of(*own) : submission;
    Appraisal appraisal = predictor_.appraise(job, config_.policy.estimates);
    Inquiry inquiry{.submission = &job,
                    .quote = {.run_time = appraisal.likely,
                              .evidence = appraisal.evidence,
                              .scaling = std::move(appraisal.scaling),
                              .geometry = job.spec.geometry,
                              .limits = job.limits,
                              .terms = job.terms},
                    .geometry = job.spec.geometry};
    if (!own) {
        Submission visitor = job;
        if (visitor.id == JobId{}) visitor.submit_time = now.utc;
        const JobTable::Guest guest{jobs_, std::move(visitor), appraisal.planned};
        examine(inquiry, guest.job(), now);
    } else if (own->is_dispatched()) {
        inquiry.start = {now.steady};
        inquiry.cores_now = own->attempts.back().cores();
    } else if (own->state == JobState::pending && !own->is_blocked) {
        examine(inquiry, *own, now);
    }
    return inquiry;
}

/// All that takes the job itself to tell, since a guest is gone before the queue is surveyed.
void Scheduler::examine(Inquiry& inquiry, const Job& job, Moment now) {
    std::optional<Projection::Entrant> entrant = entrant_for(job, now);
    if (!entrant) return;
    if (job.geometry.is_size_zero()) {
        if (host_for_size_zero(job, now.steady)) inquiry.start = {now.steady};
        return;
    }
    const Standing& standing = jobs_.standing_of(job);
    inquiry.geometry = job.geometry;
    CoreRange& range = inquiry.geometry.cores_per_task;
    range.max = job.most_per_task();
    if (standing.largest)
        range.max = std::clamp(*standing.largest / job.geometry.tasks, range.min, range.max);
    inquiry.cores_now = cores_if_started_now(job, now);
    inquiry.turn = first_turn_of(job);

    const JobQueue& queue = jobs_.queue();
    if (queue.is_in_line(job.id()) || queue.is_parked(job.id())) {
        inquiry.queued = job.id();
        inquiry.quote.has_reservation = plan_.reservations().contains(job.id());
        return;
    }
    inquiry.newcomer = std::move(entrant);
    inquiry.place = jobs_.place_of(job);
    inquiry.quotas = standing.quotas;
    // A projection lets it delay nobody, but backfilling protects only those with reservations.
    // Before a pass has seen all that there is, those may not be the ones.
    inquiry.would_overtake = inquiry.cores_now && is_planning() && !sweep_.is_stale &&
                             !queue.has_arrivals() && !sweep_.next_to_backfill;
}

std::optional<CoreCount> Scheduler::cores_if_started_now(Job job, Moment now) {
    ScalingCurve scaling;
    job.allowance = allowance_for(job);
    if (!choose_nodes(job, time_to_overtake(job, now), now, scaling)) return std::nullopt;
    CoreCount cores;
    for (const Bidder& bidder : bidders_)
        cores += std::min(bidder.terms.expected, bidder.terms.demand.most);
    return cores;
}

/// By the same rule of admission, on what the projection leaves free for it.
CoreCount Scheduler::cores_later(const Inquiry& inquiry) const {
    const Geometry part = inquiry.geometry.widest_part();
    const Submission& submission = *inquiry.submission;
    const NodeLoad load{.free = std::max(inquiry.start.room, part.min_cores()),
                        .free_memory = submission.limits.memory};
    const CoreCount cores =
        admit(config_.policy.admission, part, submission, load, {inquiry.quote.scaling}).expected;
    return part.tasks == inquiry.geometry.tasks ? cores
                                                : cores / part.tasks * inquiry.geometry.tasks;
}

Quote Scheduler::conclude(Inquiry&& inquiry, Moment now) const {
    if (inquiry.queued) {
        const auto found = survey_->starts.find(*inquiry.queued);
        // One that has come back into the queue since the survey is behind all that it saw.
        inquiry.start =
            found != survey_->starts.end()
                ? found->second
                : Projection::Start{now.steady + survey_->figures.wait_for_one.value_or(0s)};
    }
    if (inquiry.turn) inquiry.start.time = std::max(inquiry.start.time, inquiry.turn->start_of(0));
    Quote& quote = inquiry.quote;
    const bool is_projected_now = inquiry.start.time <= now.steady;
    if (is_projected_now || inquiry.would_overtake) {
        quote.wait = 0s;
    } else if (inquiry.start.time != never) {
        quote.wait = inquiry.start.time - now.steady;
    }
    if (const auto begin = inquiry.submission->spec.begin; begin && quote.wait)
        quote.wait = std::max(*quote.wait, *begin - now.utc);

    if (inquiry.geometry.min_cores() == inquiry.geometry.max_cores() ||
        inquiry.geometry.exclusive) {
        quote.cores = inquiry.geometry.max_cores();
    } else if (inquiry.turn) {
        quote.cores = inquiry.turn->cores;
    } else if (quote.wait == 0s && inquiry.cores_now) {
        quote.cores = *inquiry.cores_now;
        // Jobs that the next pass will start are in no node's load yet.
        if (is_projected_now && inquiry.start.node && jobs_.queue().has_arrivals())
            quote.cores = std::min(quote.cores, cores_later(inquiry));
    } else {
        quote.cores = cores_later(inquiry);
    }
    return std::move(quote);
}

}  // namespace tercet

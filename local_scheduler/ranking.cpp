// Where each job of the table stands by the rules, and so where it waits.
#include "local_scheduler/expectation.h"
#include "local_scheduler/job_table.h"

namespace tercet {
namespace {

constexpr std::size_t most_ranked_at_once = 32'768;
constexpr int ranked_in_a_part = 1024;

/// Time spent on a dependency or before `--begin` is no waiting.
TimePoint waiting_since(const Job& job, const Family& family) {
    const TimePoint submitted = family.submit_time;
    return std::max(
        {submitted, family.begin.value_or(submitted), job.unblocked.value_or(submitted)});
}

double core_seconds_so_far(const Job& job, TimePoint now) {
    if (!job.is_dispatched() || !job.attempts.back().start_time) return job.core_seconds();
    const Attempt& attempt = job.attempts.back();
    const Duration lately = now - attempt.counted_until.value_or(*attempt.start_time);
    return job.core_seconds() + std::max(in_seconds(lately), 0.0) * attempt.cores().value();
}

}  // namespace

void JobTable::assess(Family& family) {
    family.standing.reset();
    if (rulebook_->is_empty()) return;
    families_.with_submission(family, [&](const Submission& submission) {
        family.standing = std::make_unique<Standing>(rulebook_->standing_of(submission));
    });
}

void JobTable::reassess(const QueueOrder& order, Rulebook& rulebook, CoreCount site) {
    order_ = &order;
    rulebook_ = &rulebook;
    queue_ = {};
    next_to_rerank_.reset();
    dispatched_.clear();
    count_transfers_ = 0;
    rulebook.start_over(site);
    for (auto& [id, family] : families_) {
        family.dispatched = 0;
        assess(family);
    }
    for (const auto& [id, job] : jobs_) index(job);
}

const Standing& JobTable::standing_of(const Job& job) const {
    static const Standing none;
    if (rulebook_->is_empty()) return none;
    const Family& family = family_of(job);
    return family.dispatched > 0 && dispatched_.contains(job.id())
               ? rulebook_->standing_of_running(job.id())
               : *family.standing;
}

Suitor JobTable::suitor_of(const Job& job, TimePoint now) const {
    const Family& family = family_of(job);
    return {family.standing ? *family.standing : standing_of(job), now - waiting_since(job, family),
            family.limits.time, order_->rank({{}, job.geometry.max_cores(), family.run_times()})};
}

double JobTable::priority_in_line(const Job& job) const {
    return priority_of(rulebook_->rules(), suitor_of(job, ranked_as_of_));
}

JobQueue::Member JobTable::member_for(const Job& job, const Family& family) const {
    const std::uint64_t at_once =
        family.throttle > 0 ? std::min(job.span.count, family.throttle) : job.span.count;
    JobQueue::Member member{
        .entry = {job.geometry.widest_part().min_cores(), family.limits.memory,
                  overtaking_time(family.run_times(), {}), family.standing.get()},
        .submitted = family.submit_time,
        .volume = {job.span.count, at_once * job.geometry.min_cores().value()}};
    Candidate candidate{waiting_since(job, family), job.geometry.max_cores(), family.run_times()};
    if (!rulebook_->sets_priorities()) {
        member.rank = order_->rank(candidate);
        if (order_->backfill_rank) member.backfill_rank = order_->backfill_rank(candidate);
        return member;
    }

    Suitor suitor = suitor_of(job, ranked_as_of_);
    member.rank = -priority_of(rulebook_->rules(), suitor);
    if (order_->backfill_rank) {
        candidate.submitted = {};
        suitor.handicap = order_->backfill_rank(candidate);
        member.backfill_rank = -priority_of(rulebook_->rules(), suitor);
    }
    return member;
}

void JobTable::enqueue(const Job& job, const Family& family) {
    queue_.put(job.id(), member_for(job, family));
}

Place JobTable::place_of(const Job& job) const {
    if (queue_.is_in_line(job.id())) return queue_.place_of(job.id());
    const Place place = member_for(job, family_of(job)).place(job.id());
    // A guest comes after its equals.
    return job.id() == guest_id ? Place{place.rank, place.submitted, JobId{UINT64_MAX}} : place;
}

void JobTable::count_shares(TimePoint now) {
    if (!rulebook_->rules().has_fair_share()) return;
    FairShare& shares = rulebook_->fair_share();
    shares.begin_count();
    for (const auto& [id, job] : jobs_) {
        shares.count_running(standing_of(job).shares, core_seconds_so_far(job, now));
    }
    shares.settle(now);
}

void JobTable::rerank(TimePoint now) {
    ranked_as_of_ = now;
    count_shares(now);
    if (jobs_.size() > most_ranked_at_once) {
        next_to_rerank_ = JobId{};
        return;
    }
    std::vector<JobId> waiting;
    for (const JobQueue::Line* line : {&queue_.line(), &queue_.size_zero_line()}) {
        for (const auto& [place, entry] : *line) waiting.push_back(place.job);
    }
    for (const JobId id : waiting) {
        const Job& job = jobs_.at(id);
        enqueue(job, family_of(job));
    }
}

/// The oldest go first, so that while priorities only grow with age none is overtaken meanwhile.
void JobTable::rerank_more() {
    auto job = jobs_.lower_bound(next_to_rerank_.value());
    for (int ranked = 0; job != jobs_.end() && ranked < ranked_in_a_part; ++job, ++ranked) {
        if (queue_.is_in_line(job->first)) enqueue(job->second, family_of(job->second));
    }
    next_to_rerank_ = job == jobs_.end() ? std::nullopt : std::optional{job->first};
}

}  // namespace tercet

// What a pass brings up to date before it looks at the queue: enclosures, balances and priorities.
#include "common/rules/routing.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

constexpr Duration::rep jobs_ranked_without_rest = 64;

}  // namespace

void Scheduler::reconfigure(SiteConfig config, Moment now, SiteOutbox& out) {
    const bool estimates_differ = config.policy.estimates != config_.policy.estimates;
    config_ = std::move(config);
    // Standings point into the old one until they have been replaced.
    const auto old =
        std::exchange(rulebook_, std::make_unique<Rulebook>(config_.rules, past_charges_, now.utc));
    for (const Charge& charge : out.charges) rulebook_->enter(charge);  // Not yet on record.
    update_offer();
    reassess(now);
    for (const JobId id : jobs_.queue().all()) explain(*jobs_.find(id), "");
    refresh_reservations(now);
    if (estimates_differ) jobs_.revise_all(std::bind_front(&Scheduler::forecast, this));
    for (const auto& [name, node] : nodes_) {
        if (node.is_up()) out.orders[name].rules = {config_.policy.sharing};
    }
    wake_at(now.steady);
}

void Scheduler::reassess(Moment now) {
    survey_.reset();
    jobs_.reassess(*config_.policy.order, *rulebook_, cores_of(offer_.shapes));
    plan_.unreserve_all();
    for (const JobId id : jobs_.dispatched()) {
        if (!is_planning()) plan_.unbook(id);
        book(*jobs_.find(id), now);
    }
    rested_at_ = next_poll_ = Instant::min();
    sweep_.is_stale = true;
}

void Scheduler::follow_calendar(Moment now) {
    const Duration jump = calendar_.take_jump(now);
    if (jump == 0s) return;
    for (const JobId id : jobs_.dispatched()) {
        Job& job = *jobs_.find(id);
        allow_for_jump(job.attempts.back(), jump);
        if (job.eviction) job.eviction->due += jump;
        jobs_.update(job);
    }
    // Enclosures are laid out on the monotonic clock, and some jobs' times to begin may lie ahead
    // again.
    are_nodes_changed_ = sweep_.is_stale = true;
    plan_.unreserve_all();
}

void Scheduler::refresh_reservations(Moment now) {
    if (!are_nodes_changed_ && now.steady < plan_.enclosures().next_change()) return;
    const bool were_nodes_changed = std::exchange(are_nodes_changed_, false);
    const Access::Set were_active = plan_.enclosures().active();
    const NodeShape retired;
    std::vector<const NodeShape*> shapes(nodes_.size());
    for (const auto& [name, node] : nodes_)
        shapes[node.index()] = node.is_retired ? &retired : &node.shape();
    plan_.enclosures().lay_out(rulebook_->rules(), shapes, now);
    if (rulebook_->is_empty()) return;
    if (rulebook_->site() != cores_of(offer_.shapes)) reassess(now);
    if (were_nodes_changed || plan_.enclosures().active() != were_active)
        jobs_.queue().unpark_all();
    sweep_.is_stale = true;
}

void Scheduler::refresh_priorities(Moment now) {
    jobs_.wake(now.utc);
    if (rulebook_->is_empty()) return;
    if (rulebook_->ledger().advance(now.utc)) reassess(now);
    if (!rulebook_->moves_priorities()) return;

    if (jobs_.is_reranking()) return jobs_.rerank_more();
    const bool has_news = sweep_.is_stale || jobs_.queue().has_arrivals();
    if (now.steady < (has_news ? rested_at_ : next_poll_)) return;
    const auto jobs = static_cast<Duration::rep>(jobs_.size());
    rested_at_ = now.steady + (jobs > jobs_ranked_without_rest ? rest_per_ranked_job_ * jobs : 0s);
    next_poll_ = std::max(now.steady + config_.poll_interval, rested_at_);
    jobs_.rerank(now.utc);
    sweep_.is_stale = true;
}

Instant Scheduler::next_refresh(Moment now) const {
    const auto instant = [&](TimePoint time) { return now.steady + (time - now.utc); };
    Instant next = evicted_.empty() ? never : next_for_evicted(now);
    if (const auto begin = jobs_.next_to_wake()) next = std::min(next, instant(*begin));
    if (rulebook_->is_empty() || jobs_.size() == 0) return next;

    if (jobs_.is_reranking()) return now.steady;
    if (const TimePoint grant = rulebook_->ledger().next_change(); grant != end_of_time)
        next = std::min(next, instant(grant));
    if (rulebook_->moves_priorities() && jobs_.queue().line().size() > 1)
        next = std::min(next, next_poll_);
    return std::min(next, plan_.enclosures().next_change());
}

}  // namespace tercet

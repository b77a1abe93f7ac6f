// A core would stand idle from one job's end until the site has heard of it and committed the next
// start, which for a trivial job is most of the time. So a node that gets through brief jobs is
// sent the head of the queue before it has room. It starts those in order as others end, and gives
// back any that have waited for long.
#include <algorithm>

#include "local_scheduler/scheduler.h"

namespace tercet {

void Scheduler::note_pace(SiteNode& node, const Job& job, const Outcome& outcome, Instant now) {
    if (!do_launches_wait_) return;
    const Attempt& attempt = job.attempts.back();
    const bool was_brief =
        attempt.start_time && outcome.time - *attempt.start_time <= Pace::horizon;
    if (!was_brief || outcome.state != JobState::completed) return node.pace.slacken();
    const Allocation& part = attempt.allocations[part_on(node, job)];
    node.pace.on_brief_end(outcome.time, {part.guaranteed, part.memory}, now);
    if (node.pace.is_brisk(now) && std::ranges::count(brisk_nodes_, &node) == 0) {
        std::erase_if(brisk_nodes_,
                      [&](const SiteNode* each) { return !each->pace.is_brisk(now); });
        brisk_nodes_.push_back(&node);
    }
}

/// Only a plain job, when nobody is ahead of it and no cores are kept for anybody.
bool Scheduler::may_go_ahead(const Job& job) const {
    if (!config_.launch_ahead || !plan_.reservations().empty() || sweep_.put_off > 0 ||
        !preempting_.empty() || !evicted_.empty() || !rulebook_->rules().reservations.empty())
        return false;
    const Geometry& geometry = job.geometry;
    const JobSpec& spec = jobs_.submission_of(job).spec;
    return geometry.kind() == JobKind::rigid && geometry.nodes == 1 && !geometry.exclusive &&
           job.attempts.empty() && spec.constraints.are_none() && spec.program.terminal.empty() &&
           allowance_for(job).value_or(geometry.cores_per_task.min) >= geometry.cores_per_task.min;
}

bool Scheduler::send_ahead(Job& job, Moment now, SiteOutbox& out) {
    std::erase_if(brisk_nodes_,
                  [&](const SiteNode* node) { return !node->pace.is_brisk(now.steady); });
    if (brisk_nodes_.empty() || !may_go_ahead(job)) return false;
    const CoreCount cores = job.geometry.min_cores();
    const Resources need{cores, jobs_.family_of(job).limits.memory};
    const auto node = std::ranges::find_if(brisk_nodes_, [&](const SiteNode* each) {
        return each->is_up() && each->health.takes_more() && each->pace.has_room_for(need) &&
               !shuns(job, *each);
    });
    if (node == brisk_nodes_.end()) return false;

    if (job.span.count > 1) jobs_.isolate({job.id()});
    job.allowance = allowance_for(job);
    (*node)->pace.on_sent_ahead(job.id());
    bidders_ = {{*node, {{cores, cores}, cores}}};
    dispatch(job, {}, now, out);
    drop_full_bidders();
    return true;
}

}  // namespace tercet

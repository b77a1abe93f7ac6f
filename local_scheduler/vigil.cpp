// Nodes that fall silent, and nodes that fail their jobs.
#include <algorithm>

#include "common/text.h"
#include "local_scheduler/scheduler.h"

namespace tercet {

void Scheduler::on_node_down(const std::string& name, Moment now) {
    SiteNode& node = nodes_.at(name);
    node.on_down(now.steady);
    update_capacity(node);
    watch(node, now.steady);
}

void Scheduler::drain(const std::string& name, std::string reason, SiteOutbox& out) {
    SiteNode& node = nodes_.at(name);
    out.drains[name] = reason;
    node.health.drain(std::move(reason));
    update_capacity(node);
}

void Scheduler::resume(const std::string& name, SiteOutbox& out) {
    SiteNode& node = nodes_.at(name);
    out.drains[name].clear();
    node.health.resume();
    update_capacity(node);
}

void Scheduler::watch(SiteNode& node, Instant time) {
    if (time == never) return;
    watched_nodes_.try_emplace(node.name(), &node);
    wake_at(time);
}

void Scheduler::watch_nodes(Moment now, SiteOutbox& out) {
    if (now.steady < next_vigil_) return;
    next_vigil_ = never;
    are_nodes_avoided_ = false;
    for (auto watched = watched_nodes_.begin(); watched != watched_nodes_.end();) {
        SiteNode& node = *watched->second;
        const bool took_more = node.health.takes_more();
        if (node.health.let_time_pass(now.steady)) update_capacity(node);
        sweep_.is_stale |= node.health.takes_more() != took_more;
        if (!node.is_up()) give_up_jobs_of(node, now, out);
        are_nodes_avoided_ |= node.health.is_avoided();
        const Instant next_change = node.health.next_change();
        wake_at(next_change);
        const bool is_settled = next_change == never && (node.is_up() || node.jobs().empty());
        watched = is_settled ? watched_nodes_.erase(watched) : std::next(watched);
    }
}

/// An attempt with a lease is dead once that has run out. Any other may live on, so it is given up
/// late and never followed by another.
void Scheduler::give_up_jobs_of(SiteNode& node, Moment now, SiteOutbox& out) {
    for (const JobId id : std::set{node.jobs()}) {
        Job& job = *jobs_.find(id);
        const Attempt& attempt = job.attempts.back();
        const bool has_begun = attempt.allocations.size() == 1 || attempt.is_cleared;
        const Duration patience =
            attempt.survival.value_or(node.is_retired ? 0s : config_.lost_after);
        if (has_begun && now.steady < node.down_since() + patience) {
            wake_at(node.down_since() + patience);
            conclude(job, now, out);
            continue;
        }
        if (has_begun && !attempt.survival) forgo_requeueing(job);
        const char* fate = node.is_retired ? "removed" : "lost";
        on_part_ended(job, node,
                      {.time = now.utc,
                       .reason = fmt::format("node {} was {}", node.name(), fate),
                       .mishap = has_begun ? Mishap::node_lost : Mishap::declined},
                      now, out);
    }
}

/// By how it has ended its part of a job. Marks a failure that was suspiciously fast.
void Scheduler::judge_node(SiteNode& node, const Job& job, Outcome& outcome, SiteOutbox& out) {
    node.health.on_end(job.id(), outcome.state == JobState::completed);
    if (!outcome.node_fault.empty() && !node.health.is_drained())
        drain(node.name(), fmt::format("with job {}, {}", job.id().value(), outcome.node_fault),
              out);
    if (outcome.state != JobState::failed || outcome.mishap != Mishap::none || job.eviction) return;

    const Attempt& attempt = job.attempts.back();
    const Duration lasted = outcome.time - attempt.start_time.value_or(outcome.time);
    if (attempt.outcome || lasted >= config_.fast_failure || config_.fast_failure == 0s) return;
    outcome.mishap = Mishap::fast_failure;
    const std::string evidence =
        fmt::format("job {} {} after {:.2f} s", job.id().value(),
                    outcome.exit_code ? exit_reason(*outcome.exit_code) : "failed to start",
                    in_seconds(lasted));
    // A launcher does not say which of its nodes failed it.
    for (const Allocation& part : attempt.allocations) {
        SiteNode& suspect = nodes_.at(part.node);
        if (suspect.health.on_fast_failure(evidence) && suspect.is_up())
            out.orders[part.node].probe = true;
    }
}

/// For a job that has completed. That shows what a probe may not know to look for.
void Scheduler::judge_earlier_nodes(const Job& job, Moment now, SiteOutbox& out) {
    for (const Attempt& attempt : job.attempts) {
        const auto node = nodes_.find(attempt.allocations.front().node);
        if (node == nodes_.end() || node->second.is_retired || attempt.allocations.size() > 1 ||
            !attempt.outcome || attempt.outcome->mishap != Mishap::fast_failure)
            continue;
        NodeHealth& health = node->second.health;
        const bool is_shown_up =
            health.on_discrepancy(jobs_.submission_of(job).owner.uid, now.steady);
        watch(node->second, now.steady);
        if (!is_shown_up || health.is_drained()) continue;
        drain(node->first,
              fmt::format("jobs of two users failed here at once and completed elsewhere, the "
                          "latest being {}",
                          job.id().value()),
              out);
    }
}

void Scheduler::on_checkup(SiteNode& node, const Checkup& checkup, SiteOutbox& out) {
    NodeHealth& health = node.health;
    if (!checkup.trouble.empty() && !health.is_drained()) {
        const std::string before = health.is_suspect() ? health.evidence() + "; then " : "";
        drain(node.name(), before + checkup.trouble, out);
    }
    if (checkup.was_ordered) health.on_probed();
    sweep_.is_stale = true;
}

}  // namespace tercet

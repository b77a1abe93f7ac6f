#include "local_scheduler/scheduler.h"

#include <algorithm>

#include "common/deferral.h"

namespace tercet {

Scheduler::Scheduler(SiteConfig config, Forecaster& predictor, SiteState state, Moment now)
    : config_(std::move(config)),
      calendar_(now),
      predictor_(predictor),
      past_charges_(std::move(state.charges)),
      rulebook_(std::make_unique<Rulebook>(config_.rules, past_charges_, now.utc)),
      jobs_(*config_.policy.order, *rulebook_, state.recall, now.utc),
      rest_per_ranked_job_(state.rest_per_ranked_job),
      rest_per_projected_job_(state.rest_per_projected_job),
      do_launches_wait_(state.do_launches_wait) {
    restore(state);
    while (state.read_more && state.read_more(state)) restore(state);
    for (const NodeShape& shape : state.nodes) {
        SiteNode& node = add_node(shape, now.steady);
        if (state.enrolled.contains(node.name())) node.health.pace();
        node.health.drain(state.drained[node.name()]);
    }
    update_offer();
    for (const JobId id : jobs_.dispatched()) take_over(*jobs_.find(id), now);
}

void Scheduler::restore(SiteState& state) {
    for (Submission& submission : std::exchange(state.submissions, {})) {
        const RunTimes run_times = forecast(submission);
        jobs_.restore(std::move(submission), run_times);
    }
    for (const Sketch& sketch : std::exchange(state.sketches, {})) {
        jobs_.restore(sketch);
        // It has what was predicted at first.
        if (config_.policy.estimates == Estimates::predictor)
            users_to_revise_.insert(sketch.gist.uid);
    }
    for (Job& job : std::exchange(state.jobs, {})) {
        if (job.eviction) evicted_.insert(job.id());
        jobs_.restore(std::move(job));
    }
    jobs_.shed();
}

SiteNode& Scheduler::add_node(const NodeShape& shape, Instant now) {
    const auto [entry, is_new] =
        nodes_.try_emplace(shape.name, shape, nodes_.size(), device_kinds_, now);
    if (is_new) plan_.add_node();
    return entry->second;
}

/// A job that was on its nodes when we last stopped.
void Scheduler::take_over(const Job& job, Moment now) {
    for (const Allocation& allocation : job.attempts.back().allocations) {
        const bool is_gone = !nodes_.contains(allocation.node);
        SiteNode& node = add_node({allocation.node}, now.steady);
        node.is_retired |= is_gone;
        if (!allocation.has_ended) node.add(job.id(), allocation);
        watch(node, now.steady);
    }
    rebook(job, now);
}

void Scheduler::on_submission(Submission&& submission, Moment now, SiteOutbox& out) {
    latest_submitted_ = std::max(latest_submitted_, submission.submit_time);
    const RunTimes run_times = forecast(submission);
    if (out.is_recorded) record(submission, run_times, out);
    const Job& job = jobs_.add(std::move(submission), run_times);
    if (survey_ && is_survey_due(now.steady)) survey_.reset();
    if (survey_ && jobs_.queue().is_in_line(job.id())) add_to_survey(job, now);
    if (!out.is_recorded) return;
    note(EventKind::queued, job, now.utc, out);
    if (job.state == JobState::held) note(EventKind::held, job, now.utc, out);
    for (std::string& reason : deferrals_of(job, jobs_.submission_of(job), now.utc))
        note(EventKind::deferred, job, now.utc, out).detail = std::move(reason);
}

void Scheduler::record(const Submission& submission, const RunTimes& run_times, SiteOutbox& out) {
    out.submissions.push_back(submission);
    out.sketches.push_back({gist_of(submission), run_times});
}

bool Scheduler::has_node(const std::string& name) const {
    const auto found = nodes_.find(name);
    return found != nodes_.end() && !found->second.is_retired;
}

bool Scheduler::awaits_leases_of(const std::string& name) const {
    const auto found = nodes_.find(name);
    return found != nodes_.end() && found->second.is_retired && !found->second.jobs().empty();
}

void Scheduler::enrol(const std::string& name, Moment now) {
    SiteNode& node = add_node({name}, now.steady);
    node.is_retired = false;
    node.health.pace();
    update_offer(node);
}

void Scheduler::retire(const std::string& name, Moment now) {
    SiteNode& node = nodes_.at(name);
    node.is_retired = true;
    // The next host of that name starts afresh.
    node.health.resume();
    update_offer(node);
    watch(node, now.steady);
}

std::vector<NodeStatus> Scheduler::nodes() const {
    std::vector<NodeStatus> statuses;
    statuses.reserve(nodes_.size());
    for (const auto& [name, node] : nodes_) {
        if (node.is_retired && node.jobs().empty()) continue;
        statuses.push_back({.shape = node.shape(),
                            .up = node.is_up(),
                            .agent_pid = node.identity().agent_pid,
                            .cpus = node.identity().cpus,
                            .load = node.load(),
                            .jobs = {node.jobs().begin(), node.jobs().end()},
                            .drained_because = node.health.drained_because(),
                            .is_suspect = node.health.is_suspect(),
                            .has_cgroups = node.identity().has_cgroups,
                            .free_devices = node.devices().free_of(node.shape().devices)});
    }
    return statuses;
}

bool Scheduler::is_resizing() const {
    std::erase_if(resizing_nodes_, [](const SiteNode* node) { return !node->is_resizing(); });
    return !resizing_nodes_.empty();
}

void Scheduler::update_offer() {
    are_nodes_changed_ = true;
    ++offer_edition_;
    offer_ = {.default_time = config_.default_time,
              .default_memory_per_core = config_.default_memory_per_core};
    for (const auto& [name, node] : nodes_) {
        if (node.shape().cores > 0_cores && !node.is_retired) offer_.shapes.push_back(node.shape());
    }
}

void Scheduler::update_offer(const SiteNode& node) {
    are_nodes_changed_ = true;
    std::vector<NodeShape>& shapes = offer_.shapes;
    auto place = std::ranges::lower_bound(shapes, node.name(), {}, &NodeShape::name);
    const bool was_offered = place != shapes.end() && place->name == node.name();
    const bool is_offered = node.shape().cores > 0_cores && !node.is_retired;
    if (was_offered) place = shapes.erase(place);
    if (is_offered) shapes.insert(place, node.shape());
    if (was_offered || is_offered) ++offer_edition_;
}

void Scheduler::update_capacity(const SiteNode& node) {
    plan_.set_capacity(node.index(), node.capacity());
    if (node.capacity().cores > 0_cores) jobs_.queue().unpark_all();
    survey_.reset();
    sweep_.is_stale = true;
}

std::size_t Scheduler::part_on(const SiteNode& node, const Job& job) {
    const std::vector<Allocation>& parts = job.attempts.back().allocations;
    if (parts.size() == 1) return 0;
    return std::ranges::find(parts, node.name(), &Allocation::node) - parts.begin();
}

Event& Scheduler::note(EventKind kind, const Job& job, TimePoint time, SiteOutbox& out) {
    Event& event = out.events.emplace_back();
    event.time = time;
    event.kind = kind;
    event.submission = job.submission;
    event.jobs = job.span;
    if (job.is_dispatched()) {
        event.attempt = job.attempts.back().number;
        event.node = job.attempts.back().allocations.front().node;
    }
    return event;
}

}  // namespace tercet

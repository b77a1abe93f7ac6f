#include "tests/local_scheduler/test_site.h"

#include "common/config_file.h"
#include "common/rules/routing.h"
#include "common/text.h"

namespace tercet {

namespace {

constexpr int max_rounds = 5000;

std::string latest_of(std::span<const Event> events) {
    std::string text;
    for (const Event& event : events.last(std::min<std::size_t>(events.size(), 16))) {
        text += fmt::format("\njob {}, kind {}, on {}: {}", event.jobs.first.value(),
                            static_cast<int>(event.kind), event.node, event.detail);
    }
    return text;
}

std::vector<NodeShape> shapes_of(const std::vector<int>& node_cores) {
    std::vector<NodeShape> shapes;
    shapes.reserve(node_cores.size());
    for (const int cores : node_cores)
        shapes.push_back(
            {fmt::format("n{}", shapes.size() + 1), CoreCount{cores}, TestSite::node_memory});
    return shapes;
}

}  // namespace

TestSite::TestSite(std::string_view policy, const std::vector<int>& node_cores)
    : TestSite({.policy = Policy::preset(policy)}, shapes_of(node_cores)) {}

TestSite::TestSite(const SiteConfig& config, const std::vector<NodeShape>& nodes, bool are_enrolled)
    : config_(config), node_policy_(NodeConfig{}.under(config.policy)) {
    SiteState state = blank_state();
    for (const NodeShape& shape : nodes) {
        nodes_[shape.name].shape = shape;
        state.nodes.push_back({shape.name});
        if (are_enrolled) state.enrolled.insert(shape.name);
    }
    scheduler_.emplace(config, predictor_, state, now_);
    for (const NodeShape& node : nodes) restart(node.name, "first boot");
}

TestSite TestSite::with(std::string_view settings, const std::vector<int>& node_cores) {
    return {parse_config(settings, "site.toml").site, shapes_of(node_cores)};
}

SiteState TestSite::blank_state() {
    return {.charges =
                [this](TimePoint since, const auto& visit) {
                    for (const Charge& charge : charges_) {
                        if (charge.time >= since) visit(charge);
                    }
                },
            .recall = [this](JobId id) { return submissions_.at(id); },
            .do_launches_wait = do_launches_wait_};
}

void TestSite::let_launches_wait() {
    do_launches_wait_ = true;
    restart_site();
}

void TestSite::restart_site() {
    SiteState state = blank_state();
    for (const auto& [name, node] : nodes_) state.nodes.push_back(node.shape);
    for (const auto& [id, job] : records_) {
        if (is_final(job.state)) continue;
        state.jobs.push_back(job);
        if (state.submissions.empty() || state.submissions.back().id != job.submission)
            state.submissions.push_back(submissions_.at(job.submission));
    }
    scheduler_.emplace(config_, predictor_, std::move(state), now_);
    for (auto& [name, node] : nodes_) node.manager->on_link_up();
    settle();
}

void TestSite::reload(std::string_view settings) {
    config_ = parse_config(settings, "site.toml").site;
    scheduler_->reconfigure(config_, now_, out_);
    settle();
}

std::map<std::string, double> TestSite::factors_of(JobId id) const {
    std::map<std::string, double> factors;
    for (const Factor& factor : why(id).priority) factors[factor.name] = factor.minutes;
    return factors;
}

JobId TestSite::submit(JobSpec spec, std::uint32_t uid) {
    spec.geometry = laid_out(spec, scheduler_->offer());
    const Limits limits = limits_for(spec, scheduler_->offer());
    Submission submission{.id = next_id_,
                          .owner = {uid, uid, fmt::format("u{}", uid)},
                          .submit_time = now_.utc,
                          .spec = std::move(spec),
                          .limits = limits};
    submission.dependency = submission.spec.dependency;
    route(*config_.rules, submission, {}, scheduler_->offer());
    next_id_ = submission.span().end();
    scheduler_->on_submission(Submission{submission}, now_, out_);
    settle();
    return submission.id;
}

Verdict TestSite::control(Verb verb, JobSpan jobs, CoreRange cores_per_task) {
    Verdict verdict = scheduler_->on_control(
        {verb, jobs, cores_per_task, std::to_string(jobs.first.value())}, now_, out_);
    settle();
    return verdict;
}

void TestSite::end(JobId id, Outcome outcome, const std::string& node) {
    const Attempt& attempt = job(id).attempts.back();
    if (outcome.time == TimePoint{}) outcome.time = now_.utc;
    nodes_.at(node.empty() ? attempt.allocations.at(0).node : node)
        .manager->on_observation({.attempt = {id, attempt.number},
                                  .start_time = attempt.start_time,
                                  .outcome = std::move(outcome)},
                                 now_);
    settle();
}

void TestSite::lose(const std::string& node) {
    nodes_.at(node).is_cut_off = nodes_.at(node).is_lost = true;
    scheduler_->on_node_down(node, now_);
    settle();
}

void TestSite::rejoin(const std::string& node) {
    nodes_.at(node).is_cut_off = nodes_.at(node).is_lost = false;
    nodes_.at(node).manager->on_link_up();
    settle();
}

NodeStatus TestSite::status_of(const std::string& node) const {
    const std::vector<NodeStatus> all = scheduler_->nodes();
    return *std::ranges::find(all, node,
                              [](const NodeStatus& status) { return status.shape.name; });
}

std::vector<std::string> TestSite::nodes_of(JobId id) const {
    std::vector<std::string> names;
    if (const Attempt* attempt = job(id).current_attempt()) {
        for (const Allocation& allocation : attempt->allocations) names.push_back(allocation.node);
    }
    return names;
}

void TestSite::measure(JobId id, double serial_share) {
    ModelJob model{{1}, serial_share};
    const Grant grant{.pool = Cores(allocation(id).cores.value())};
    for (std::uint32_t lap = 0; lap < page::max_laps; ++lap) {
        const Duration time = model.iterate(grant);
        now_ = {now_.utc + time, now_.steady + time};
    }
    observe({.attempt = {id, 1},
             .start_time = job(id).attempts.at(0).start_time,
             .reading = model.reading()});
}

void TestSite::wait(Duration time) {
    for (const Instant end = now_.steady + time; now_.steady < end; settle()) {
        const Instant next = std::min(end, next_pass_);
        now_ = {now_.in_utc(next), next};
    }
}

void TestSite::at_once(const std::function<void()>& submit) {
    scheduler_->pause(never);
    submit();
    scheduler_->pause(now_.steady);
    settle();
}

void TestSite::observe(const Observation& observation) {
    for (auto& [name, node] : nodes_) node.manager->on_observation(observation, now_);
    settle();
}

void TestSite::restart(const std::string& name, const std::string& boot) {
    Node& node = nodes_.at(name);
    node.is_cut_off = node.is_lost = false;
    node.manager.emplace(NodeIdentity{.shape = node.shape, .boot = boot},
                         carve_node({.allowed = {0}}, {.cpus = node.shape.cores}, 0).topology,
                         node_policy_, std::vector<Inheritance>{}, now_);
    node.manager->on_link_up();
    settle();
}

void TestSite::settle() {
    int rounds = 0;
    for (bool is_busy = true; std::exchange(is_busy, false);) {
        if (++rounds > max_rounds) throw Error{"The site never settles:" + latest_of(out_.events)};
        for (auto& [name, node] : nodes_) hear(node);
        next_pass_ = scheduler_->pass(now_, out_);
        is_busy = next_pass_ <= now_.steady;
        for (const Submission& each : std::exchange(out_.submissions, {}))
            submissions_[each.id] = each;
        out_.sketches.clear();
        scheduler_->on_recorded();
        for (const Charge& charge : std::exchange(out_.charges, {})) charges_.push_back(charge);
        for (const Job& job : std::exchange(out_.jobs, {})) records_[job.id()] = job;
        for (auto& [name, orders] : std::exchange(out_.orders, {})) {
            if (!nodes_.at(name).is_cut_off) deliver(nodes_.at(name), std::move(orders));
            is_busy = true;
        }
    }
}

void TestSite::hear(Node& node) {
    if (!node.manager) return;
    if (do_launches_wait_) {
        NodeOutbox actions;
        node.manager->settle(now_, actions);
        carry_out(node, actions);
    }
    if (const auto report = node.is_lost ? std::nullopt : node.manager->take_report())
        scheduler_->on_node_report(node.shape.name, *report, now_, out_);
}

void TestSite::deliver(Node& node, NodeOrders orders) {
    if (orders.probe) node.manager->on_checkup({node.trouble, true});
    for (const AttemptId attempt : orders.warnings) warned_.push_back(attempt.job);
    NodeOutbox actions;
    node.manager->on_orders(std::move(orders), now_, actions);
    carry_out(node, actions);
}

void TestSite::carry_out(Node& node, const NodeOutbox& actions) {
    for (const auto& [launch, grant] : actions.starts) {
        const std::string& name = launch.submission.spec.name;
        const auto index = launch.submission.array_index(launch.attempt.job);
        if (launch.part == 0) started_.push_back(index ? fmt::format("{}_{}", name, *index) : name);
        const bool awaits_clearance = launch.part == 0 && !launch.parts.empty();
        node.manager->on_observation(
            {.attempt = launch.attempt,
             .start_time = awaits_clearance ? std::nullopt : std::optional{now_.utc},
             .is_ready = true},
            now_);
    }
    for (const Clearance& clearance : actions.clearances)
        node.manager->on_observation({.attempt = clearance.attempt, .start_time = now_.utc}, now_);
    for (const AttemptId attempt : actions.cancels) {
        node.manager->on_observation(
            {.attempt = attempt, .outcome = Outcome{JobState::cancelled, now_.utc}}, now_);
    }
}

}  // namespace tercet

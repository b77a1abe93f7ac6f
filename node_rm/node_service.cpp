#include "node_rm/node_service.h"

#include <algorithm>

#include "common/error.h"
#include "common/log.h"
#include "common/os/files.h"
#include "common/text.h"

namespace tercet {
namespace {

/// Each report costs the site a commit.
constexpr Duration longest_put_off = 15ms;

}  // namespace

NodeService::NodeService(const Settings& settings, Machine& machine, Post& post, Moment now)
    : AgentService(settings.identity.shape.name, settings.seed, post),
      machine_(machine),
      manager_(settings.identity, settings.topology, settings.policy, machine.recover(), now) {
    if (settings.thread_events) shipper_.emplace(*settings.thread_events);
}

void NodeService::reconfigure(const Config& config, Moment now) {
    manager_.on_policy(config.node.under(config.site.policy), now);
}

void NodeService::on_site_event(LinkEvent& event, Moment now) {
    if (event.kind != LinkEvent::Kind::message) contents_ = {};
    if (event.kind == LinkEvent::Kind::up) manager_.on_link_up();
    if (auto* orders = std::get_if<NodeOrders>(&event.body)) on_orders(std::move(*orders), now);
    if (!shipper_) return;
    if (event.kind == LinkEvent::Kind::up) shipper_->on_link_up();
    if (const auto* receipt = std::get_if<ThreadReceipt>(&event.body))
        shipper_->on_receipt(*receipt);
}

void NodeService::on_orders(NodeOrders orders, Moment now) {
    machine_.renew(site().confirmed_at());
    if (orders.probe) machine_.probe();
    for (Launch& launch : orders.launches) files_[launch.attempt] = take_contents(launch);
    if (manager_.would_shrink(orders)) observe(machine_.inspect(), now);

    NodeOutbox out;
    manager_.on_orders(std::move(orders), now, out);
    carry_out(out, now);
}

LaunchFiles NodeService::take_contents(Launch& launch) {
    const std::vector<Content> sent = std::exchange(launch.contents, {});
    const auto file_for = [&](const Digest& digest) {
        return contents_.use(digest, [&] {
            const auto content = std::ranges::find(sent, digest, &Content::digest);
            if (content == sent.end()) throw Error{"A launch came without its contents."};
            // Sealed, as equal contents are shared between users.
            return std::make_shared<const os::Fd>(os::sealed_file("content", content->bytes));
        });
    };
    const Program& program = launch.submission.spec.program;
    LaunchFiles files{file_for(program.environment)};
    if (!program.script.empty()) files.script = file_for(program.script);
    return files;
}

Instant NodeService::end_turn(Moment now) {
    const Instant next_tick = AgentService::end_turn(now);
    machine_.renew(site().confirmed_at());
    observe(machine_.poll(now.steady), now);
    while (auto checkup = machine_.take_checkup(now.steady)) {
        if (!checkup->trouble.empty()) log::info("Unfit for jobs: " + printable(checkup->trouble));
        manager_.on_checkup(std::move(*checkup));
    }

    NodeOutbox out;
    const Instant next_rebalance = manager_.settle(now, out);
    carry_out(out, now);

    const bool puts_off = manager_.can_put_off_report() && now.steady < report_by_;
    if (site().is_up() && !puts_off) send_reports(now);
    // A start that has failed may have changed what is due.
    return std::min({std::exchange(has_failed_start_, false) ? now.steady : next_rebalance,
                     next_tick, machine_.next_poll(), puts_off ? report_by_ : never});
}

void NodeService::send_reports(Moment now) {
    std::optional<NodeReport> report = manager_.take_report();
    if (shipper_) {
        const auto has_ended = [](const AttemptStatus& each) { return each.outcome.has_value(); };
        if (report && std::ranges::any_of(report->attempts, has_ended))
            shipper_->on_attempt_ended();
        if (auto threads = shipper_->take_report(now)) site().send(std::move(*threads));
    }
    if (!report) return;
    report_by_ = now.steady + longest_put_off;
    report->epoch = now.in_utc({});
    site().send(std::move(*report));
}

void NodeService::observe(std::vector<Observation> observations, Moment now) {
    for (Observation& observation : observations)
        manager_.on_observation(std::move(observation), now);
}

void NodeService::start(const Launch& launch, const Grant& grant, Moment now) {
    const AttemptId attempt = launch.attempt;
    try {
        return machine_.start(launch, grant, files_.at(attempt));
    } catch (const os::Exhausted& error) {
        log::error(fmt::format("Job {} goes back to the queue, and the node rests: {}",
                               attempt.job.value(), error.what()));
        machine_.forget(attempt);
        manager_.on_exhausted(attempt, now);
    } catch (const Error& error) {
        log::error(fmt::format("Job {}: {}", attempt.job.value(), error.what()));
        const Outcome failure{.time = now.utc, .reason = error.what()};
        manager_.on_observation({.attempt = attempt, .time = now.utc, .outcome = failure}, now);
    }
    has_failed_start_ = true;
}

void NodeService::carry_out(const NodeOutbox& out, Moment now) {
    for (const AttemptId attempt : out.forgets) machine_.forget(attempt);
    for (const Grant& grant : out.regrants) manager_.on_observation(machine_.regrant(grant), now);
    for (const auto& [launch, grant] : out.starts) start(launch, grant, now);
    std::erase_if(files_, [&](const auto& each) { return !manager_.is_keeping(each.first); });
    for (const Clearance& clearance : out.clearances) machine_.clear(clearance);
    for (const AttemptId attempt : out.cancels) machine_.cancel(attempt);
    for (const AttemptId attempt : out.warnings) machine_.warn(attempt);
    for (const SignalOrder& order : out.signals) machine_.signal(order);
}

}  // namespace tercet

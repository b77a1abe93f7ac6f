#include "local_scheduler/site_service.h"

#include "bus/bounds.h"
#include "common/log.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr std::size_t max_jobs_to_explain = 100'000;
constexpr Duration receipt_interval = 25ms;

/// A short lease is of no use unless a silent node is noticed sooner.
Duration patience_with_nodes(const SiteConfig& config) {
    return std::clamp<Duration>(config.lease / 2, 3 * heartbeat_interval, silence_limit);
}

}  // namespace

SiteService::SiteService(Settings settings, Forecaster& predictor, Database& database, Post& post,
                         Moment now)
    : settings_(std::move(settings)),
      post_(post),
      store_(database),
      scheduler_(settings_.config, predictor,
                 store_.state(settings_.nodes, settings_.config.policy.estimates), now),
      broker_(settings_.config.name, settings_.seed, post,
              {.jobs = store_.jobs(),
               .applied = [this] { return store_.applied(); },
               .set_applied = [this](std::uint64_t number) { store_.set_applied(number); },
               .on_submission =
                   [this](Submission job, Moment at) {
                       scheduler_.on_submission(std::move(job), at, out_);
                   },
               .on_control = [this](const Control& control,
                                    Moment at) { return scheduler_.on_control(control, at, out_); },
               .pause = [this](Instant until) { scheduler_.pause(until); }}),
      nodes_(settings_.nodes, settings_.seed, post, patience_with_nodes(settings_.config)) {
    for (const Enrolment& host : store_.enrolments()) {
        hosts_[host.key] = host;
        nodes_.add(host.name);
    }
    scheduler_.pause(now.steady + BrokerTie::catch_up_patience);
    out_.on_phase = [this](Phase phase) { on_phase(phase); };
}

void SiteService::reconfigure(const Config& config, Moment now) {
    if (config.site == settings_.config) return;
    settings_.config = config.site;
    scheduler_.reconfigure(config.site, now, out_);
}

void SiteService::on_call(const Viewer& caller, const ReturnAddress& sender, Body&& call,
                          Moment now) {
    const bool is_clearing = std::holds_alternative<ClearCall>(call);
    const auto* admin = std::get_if<AdminCall>(&call);
    if (is_clearing || admin || std::holds_alternative<PrimeCall>(call)) require_operator(caller);

    if (is_clearing) scheduler_.on_clear(now.steady + max_call_patience, now, out_);
    if (is_clearing || std::holds_alternative<NodesCall>(call)) {
        const SiteConfig& config = settings_.config;
        post_.reply(sender, NodesReply{config.name, config.policy.name, scheduler_.nodes()});
    } else if (std::holds_alternative<RulesCall>(call)) {
        post_.reply(sender, scheduler_.rules_at_work(now));
    } else if (admin) {
        post_.reply(sender, administer(*admin, caller, now));
    } else if (const auto* trace = std::get_if<TraceCall>(&call)) {
        post_.reply(sender, answer(*trace, caller));
    } else if (const auto* why = std::get_if<WhyCall>(&call)) {
        if (why->jobs.size() > max_jobs_to_explain) throw InputError{"That is too many jobs."};
        post_.reply(sender, WhyReply{scheduler_.why(why->jobs, now)});
    } else if (auto* predict = std::get_if<PredictCall>(&call)) {
        JobSpec spec = predict->submission.spec;
        spec.program.arguments.emplace_back();  // It may be described by its options alone.
        validate(spec);
        predict->submission.owner = caller.user;
        post_.reply(sender, settings_.predict(*predict));
    } else if (auto* prime = std::get_if<PrimeCall>(&call)) {
        bound(*prime);
        // `end_turn` records the lessons, so they are committed before this is sent.
        post_.reply(sender, settings_.prime(*prime));
    } else {
        throw InputError{"A site does not take this kind of call."};
    }
}

/// Thread events say who ran where and nothing of a program, so anybody may see them.
TraceReply SiteService::answer(const TraceCall& call, const Viewer& caller) const {
    if (!call.threads) return censored(settings_.trace(call), caller);
    return settings_.threads ? settings_.threads->page(*call.threads) : TraceReply{};
}

void SiteService::on_call_from_above(const Viewer& caller, const ReturnAddress& sender, Body&& call,
                                     Moment now) {
    const auto* quote = std::get_if<QuoteCall>(&call);
    if (!quote) return on_call(caller, sender, std::move(call), now);
    post_.reply(sender, scheduler_.quote(quote->jobs, now));
}

void SiteService::on_frame_from_below(const Route& route, Frame&& frame, Moment now) {
    on_node_events(nodes_.receive(route, std::move(frame), now.steady), now);
}

void SiteService::on_frame_from_above(Frame&& frame, Moment now) {
    broker_.receive(std::move(frame), now);
}

void SiteService::on_unreachable(const Route& route, Moment now) {
    on_node_events(nodes_.on_unreachable(route), now);
}

void SiteService::on_node_events(LinkEvents events, Moment now) {
    for (auto& [kind, node, body] : events) {
        if (kind != LinkEvent::Kind::message) {
            log::info(fmt::format("Node {} {}.", node,
                                  kind == LinkEvent::Kind::up ? "has joined" : "is out of reach"));
            if (settings_.threads) settings_.threads->on_node_down(node);
            if (!scheduler_.has_node(node)) continue;
            // It counts as up only once it has said what it holds, and orders that were meant for
            // an earlier link must not reach it.
            scheduler_.on_node_down(node, now);
            out_.orders.erase(node);
            contents_on_node_.erase(node);
        } else if (auto* report = std::get_if<NodeReport>(&body)) {
            if (scheduler_.has_node(node)) on_report(node, *report, now);
        } else if (auto* threads = std::get_if<ThreadReport>(&body)) {
            if (scheduler_.has_node(node)) on_report(node, *threads, now);
        }
    }
}

/// All that the site records is by its own clock.
void SiteService::on_report(const std::string& node, NodeReport& report, Moment now) {
    const Duration offset = report.epoch ? nodes_.clock_correction(node, *report.epoch, now) : 0us;
    const auto correct = [&](TimePoint& time) {
        if (time > TimePoint{} && time < TimePoint::max() - std::chrono::abs(offset))
            time += offset;
    };
    for (AttemptStatus& status : report.attempts) {
        correct(status.changed);
        if (status.start_time) correct(*status.start_time);
        if (status.deadline) correct(*status.deadline);
        if (status.outcome) correct(status.outcome->time);
    }
    bound(report);
    scheduler_.on_node_report(node, report, now, out_);
}

void SiteService::on_report(const std::string& node, ThreadReport& report, Moment now) {
    if (!settings_.threads) return;
    const Duration offset = nodes_.clock_correction(node, report.epoch, now);
    for (ThreadBlock& block : report.blocks) block.clock_offset = offset;
    settings_.threads->add(node, std::move(report));
}

Instant SiteService::tend_monitor(Moment now) {
    const Instant next_pruning = settings_.prune_events ? settings_.prune_events(now) : never;
    if (!settings_.threads || !settings_.threads->is_busy()) return next_pruning;
    std::map<std::string, ThreadReceipt> receipts;
    for (const BlockId& id : settings_.threads->take_stored())
        receipts[id.node].blocks.push_back(id);
    for (auto& [node, receipt] : receipts) nodes_.send(node, std::move(receipt));
    return std::min(next_pruning, now.steady + receipt_interval);
}

Instant SiteService::end_turn(Moment now) {
    broker_.tick(now);
    on_node_events(nodes_.tick(now.steady), now);
    const Instant next_pass = scheduler_.pass(now, out_);

    on_phase(Phase::statistics);
    for (const auto& [node, reason] : out_.drains) {
        log::info(fmt::format("Node {} {}{}", node,
                              reason.empty() ? "resumes." : "is drained: ", printable(reason)));
    }
    store_.record(out_, settings_.config.policy.estimates);
    scheduler_.on_recorded();
    settings_.record_lessons();
    for (const Event& event : std::exchange(out_.events, {})) settings_.record_event(event);
    on_phase(Phase::actions);
    for (auto& [node, orders] : std::exchange(out_.orders, {}))
        send_orders(node, std::move(orders));

    const Instant next_report =
        broker_.report({store_.jobs(), store_.applied(), store_.revision(), scheduler_.offer(),
                        !scheduler_.is_resizing(), [&] { return scheduler_.status(now); },
                        scheduler_.offer_edition()},
                       now.steady);
    return std::min({next_pass, next_report, tend_monitor(now), nodes_.next_tick(),
                     broker_.prune(settings_.config.history, now)});
}

/// In as many frames as the launches' sizes call for, and in the same order.
void SiteService::send_orders(const std::string& node, NodeOrders orders) {
    NodeOrders part{std::move(orders.forgets), std::move(orders.resizes)};
    std::size_t bytes = 0;
    for (Launch& launch : orders.launches) {
        if (bytes >= full_frame_bytes) {
            nodes_.send(node, std::exchange(part, {}));
            bytes = 0;
        }
        attach_contents(node, launch);
        bytes += bytes_in(launch.submission.spec);
        for (const Content& content : launch.contents) bytes += content.bytes.size();
        part.launches.push_back(std::move(launch));
    }
    part.clearances = std::move(orders.clearances);
    part.cancels = std::move(orders.cancels);
    part.probe = orders.probe;
    part.rules = orders.rules;
    part.warnings = std::move(orders.warnings);
    part.signals = std::move(orders.signals);
    nodes_.send(node, std::move(part));
}

void SiteService::attach_contents(const std::string& node, Launch& launch) {
    const Program& program = launch.submission.spec.program;
    for (const Digest& digest : {program.environment, program.script}) {
        if (digest.empty()) continue;
        contents_on_node_[node].use(digest, [&] {
            launch.contents.push_back(store_.jobs().content(digest));
            return std::monostate{};
        });
    }
}

}  // namespace tercet

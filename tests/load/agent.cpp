#include "tests/load/agent.h"

#include "common/os/process.h"
#include "common/parse.h"

namespace tercet::load {
namespace {

constexpr Megabytes memory_per_core{4096};

Topology topology_of(CoreCount cores) {
    Topology topology;
    for (std::uint32_t cpu = 0; std::cmp_less(cpu, cores.value()); ++cpu)
        topology.cores.push_back({{}, {cpu}, {cpu}});
    return topology;
}

NodeIdentity identity_of(const std::string& name, CoreCount cores) {
    const Topology topology = topology_of(cores);
    return {.shape = {name, cores, memory_per_core * cores.value(), true},
            .cpus = topology.cpus_of(topology.all()),
            .boot = std::to_string(os::random_number()),
            .address = "localhost"};
}

}  // namespace

EmulatedAgent::EmulatedAgent(const std::string& name, CoreCount cores, Score& score, Moment now)
    : score_(score),
      site_(name, os::random_number(), post_),
      manager_(identity_of(name, cores), topology_of(cores), {}, {}, now) {}

void EmulatedAgent::on_frame(Frame frame, Moment now) {
    if (frame.kind == FrameKind::welcome) score_.interval = Duration{frame.number};
    if (frame.kind == FrameKind::data) {
        score_.joined += heard_at_ ? 0 : 1;
        note_silence(now.steady);
        heard_at_ = now.steady;
    }
    on_events(site_.receive(std::move(frame), now.steady), now);
}

void EmulatedAgent::note_silence(Instant now) {
    if (!heard_at_) return;
    const Duration silence = now - *heard_at_;
    score_.longest_silence = std::max(score_.longest_silence, silence);
    score_.heartbeats_missed += std::max<Duration::rep>(silence / score_.interval - 1, 0);
}

void EmulatedAgent::on_events(LinkEvents events, Moment now) {
    for (auto& [kind, peer, body] : events) {
        if (kind == LinkEvent::Kind::up) manager_.on_link_up();
        if (kind == LinkEvent::Kind::down && heard_at_) ++score_.links_lost;
        if (auto* orders = std::get_if<NodeOrders>(&body)) {
            if (orders->probe) manager_.on_checkup({.was_ordered = true});
            NodeOutbox out;
            manager_.on_orders(std::move(*orders), now, out);
            carry_out(out, now);
        }
    }
}

Instant EmulatedAgent::end_turn(Moment now) {
    on_events(site_.tick(now.steady), now);
    for (auto run = runs_.begin(); run != runs_.end();) {
        const auto [attempt, state] = *run++;
        if (state.end <= now.steady) end(attempt, JobState::completed, now);
    }
    NodeOutbox out;
    Instant next = std::min(manager_.settle(now, out), site_.next_tick());
    carry_out(out, now);
    if (auto report = site_.is_up() ? manager_.take_report() : std::nullopt) {
        report->epoch = now.in_utc({});
        site_.send(std::move(*report));
    }
    for (const auto& [attempt, run] : runs_) next = std::min(next, run.end);
    return next;
}

void EmulatedAgent::carry_out(const NodeOutbox& out, Moment now) {
    for (const auto& [launch, grant] : out.starts) {
        const std::vector<std::string>& words = launch.submission.spec.program.arguments;
        const auto seconds = words.empty() ? std::nullopt : whole_number(words.back());
        // The other parts of a job last until the first has ended.
        const std::chrono::seconds length{std::min<std::uint64_t>(seconds.value_or(0), INT32_MAX)};
        runs_[launch.attempt] = {launch.part == 0 ? Duration{length} : Duration{24h * 365}};
        if (launch.parts.empty() || launch.part > 0) {
            begin(launch.attempt, now);
        } else {
            manager_.on_observation({.attempt = launch.attempt, .time = now.utc, .is_ready = true},
                                    now);
        }
    }
    for (const Clearance& clearance : out.clearances) begin(clearance.attempt, now);
    for (const AttemptId attempt : out.cancels) end(attempt, JobState::cancelled, now);
}

void EmulatedAgent::begin(AttemptId attempt, Moment now) {
    Run& run = runs_.at(attempt);
    if (run.start_time) return;
    run.start_time = now.utc;
    run.end = now.steady + run.length;
    ++score_.parts_started;
    manager_.on_observation(
        {.attempt = attempt, .time = now.utc, .start_time = now.utc, .is_ready = true}, now);
}

void EmulatedAgent::end(AttemptId attempt, JobState state, Moment now) {
    const auto run = runs_.extract(attempt);
    if (!run) return;
    ++score_.parts_ended;
    Outcome outcome{.state = state, .time = now.utc};
    if (state == JobState::completed) outcome.exit_code = 0;
    manager_.on_observation({.attempt = attempt,
                             .time = now.utc,
                             .start_time = run.mapped().start_time,
                             .outcome = outcome},
                            now);
}

}  // namespace tercet::load

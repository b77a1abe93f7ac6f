#include "tests/simulation/model_machine.h"

#include "broker/flows/transfers.h"
#include "common/os/files.h"

namespace tercet::simulation {

ModelMachine::ModelMachine(NodeShape shape, const HostClock& clock, World& world, Referee& referee,
                           std::function<void()> maybe_kill_agent)
    : shape_(std::move(shape)),
      clock_(clock),
      world_(world),
      referee_(referee),
      maybe_kill_agent_(std::move(maybe_kill_agent)) {}

std::vector<Inheritance> ModelMachine::recover() {
    confirmed_at_ = {};
    owes_checkup_ = false;
    std::vector<Inheritance> inherited;
    inherited.reserve(claims_.size());
    for (auto& [attempt, claim] : claims_) {
        if (!claim.seen.outcome) claim.seen.time = clock_.now().utc;
        inherited.push_back({claim.grant, claim.seen});
    }
    return inherited;
}

void ModelMachine::start(const Launch& launch, const Grant& grant, const LaunchFiles& files) {
    maybe_kill_agent_();
    const Submission& job = launch.submission;
    const std::string script = os::contents_of(*files.script);
    if (job.is_transfer() ? script != transfer_script() : script != script_of(job.spec.name))
        world_.violate(launch.attempt.job, "ran another's script");
    if (!ever_claimed_.insert(launch.attempt).second)
        world_.violate(launch.attempt.job, "had an attempt launched twice");

    const TimePoint now = clock_.now().utc;
    const bool has_lease = launch.lease && world_.bug != Bug::node_ignores_leases;
    Claim& claim = claims_[launch.attempt] = {
        .run = &world_.runs.at(launch.attempt),
        .grant = grant,
        .geometry = launch.geometry,
        .devices = launch.devices,
        .seen = {.attempt = launch.attempt, .time = now, .is_ready = true},
        .is_first = launch.part == 0,
        .will_prove_fixed = grant.malleable && world_.dice.percent(20),
        .lease_ends = has_lease ? confirmed_at_ + *launch.lease : never};
    claim.run->add_cores(grant.cores(), world_.now.steady);
    check_size(claim);
    check_ownership();

    if (world_.strikes(world_.faults.broken_node, "failed prolog")) {
        claim.seen.is_ready = false;
        end(claim, {.time = now, .mishap = Mishap::prolog, .node_fault = "its prolog failed"});
    } else if (launch.parts.empty()) {
        begin(claim);
    } else if (!claim.is_first) {
        claim.seen.start_time = now;
    }
    maybe_kill_agent_();
}

void ModelMachine::begin(Claim& claim) {
    Dice& dice = world_.dice;
    const Moment now = clock_.now();
    if (claim.end() <= now.steady) return;
    referee_.on_begin(claim.grant.attempt);
    claim.seen.start_time = now.utc;
    const Duration longest = dice.percent(65) ? 5ms : dice.percent(80) ? 1500ms : 12s;
    claim.ends_at = now.steady + dice.up_to(longest);
    claim.has_news = true;
}

void ModelMachine::clear(const Clearance& clearance) {
    maybe_kill_agent_();
    Claim& claim = claims_.at(clearance.attempt);
    if (claim.seen.start_time || claim.seen.outcome || claim.is_cancelled) return;
    world_.saw("start across nodes", clearance.attempt.job);
    begin(claim);
}

void ModelMachine::renew(Instant confirmed_at) {
    let_time_pass();
    confirmed_at_ = std::max(confirmed_at_, confirmed_at);
    for (auto& [attempt, claim] : claims_) {
        if (claim.grant.lease > 0s && !claim.seen.outcome)
            claim.lease_ends = std::max(claim.lease_ends, confirmed_at_ + claim.grant.lease);
    }
}

std::optional<Checkup> ModelMachine::take_checkup(Instant /*now*/) {
    if (!std::exchange(owes_checkup_, false)) return std::nullopt;
    const bool fails = world_.strikes(5 * world_.faults.broken_node, "failed probe");
    return Checkup{fails ? "its disk is full" : "", true};
}

Observation ModelMachine::regrant(const Grant& grant) {
    maybe_kill_agent_();
    const JobId job = grant.attempt.job;
    Claim& claim = claims_.at(grant.attempt);
    const bool shrinks = grant.pool.size() < claim.grant.pool.size();
    if (claim.seen.outcome || (shrinks && world_.bug == Bug::node_ignores_shrinking))
        return claim.seen;
    if (shrinks && !claim.seen.fixed_because.empty())
        world_.violate(job, "was shrunk, though the hooks do not reach it");
    if (grant.pool.size() != claim.grant.pool.size()) {
        world_.saw("resize", job);
        if (!claim.geometry.malleable) world_.violate(job, "was resized, but is not malleable");
    }
    if (!grant.is_suspended() && claim.grant.is_suspended()) world_.saw("resumption", job);
    if (grant.is_suspended() && !claim.grant.is_suspended()) referee_.on_suspension(grant.attempt);

    claim.run->add_cores(grant.cores() - claim.grant.cores(), world_.now.steady);
    claim.grant = grant;
    check_size(claim);
    check_ownership();
    Observation seen = claim.seen;
    seen.time = clock_.now().utc;
    return seen;
}

void ModelMachine::cancel(AttemptId attempt) {
    maybe_kill_agent_();
    Claim& claim = claims_.at(attempt);
    claim.is_cancelled = true;
    const Instant now = clock_.now().steady;
    claim.ends_at = std::clamp(claim.ends_at, now, now + 1ms);
}

void ModelMachine::warn(AttemptId attempt) {
    world_.saw("warning", attempt.job);
    if (!claims_.at(attempt).run->submission.spec.warning)
        world_.violate(attempt.job, "got a warning that it had not asked for");
}

void ModelMachine::signal(const SignalOrder& order) {
    const JobId job = order.attempt.job;
    world_.saw("signal", job);
    if (--world_.wishes.signals[job] < 0) world_.violate(job, "got a signal that nobody sent");
}

void ModelMachine::forget(AttemptId attempt) {
    maybe_kill_agent_();
    const Claim& claim = claims_.at(attempt);
    if (claim.is_first) claim.run->forgotten = world_.now.steady;
    claims_.erase(attempt);
}

std::vector<Observation> ModelMachine::poll(Instant /*now*/) {
    let_time_pass();
    std::vector<Observation> news;
    for (auto& [attempt, claim] : claims_) {
        if (!std::exchange(claim.has_news, false)) continue;
        if (!claim.seen.outcome) claim.seen.time = clock_.now().utc;
        news.push_back(claim.seen);
    }
    return news;
}

Instant ModelMachine::next_poll() const {
    const bool has_news =
        std::ranges::any_of(claims_, [](const auto& claim) { return claim.second.has_news; });
    return has_news ? clock_.now().steady : next_end();
}

Instant ModelMachine::next_end() const {
    Instant next = never;
    for (const auto& [attempt, claim] : claims_) {
        if (!claim.seen.outcome) next = std::min(next, claim.end());
    }
    return next;
}

std::vector<Observation> ModelMachine::inspect() {
    for (auto& [attempt, claim] : claims_) {
        if (!claim.will_prove_fixed) continue;
        claim.seen.fixed_because = "it is static";
        claim.has_news = true;
    }
    return poll(clock_.now().steady);
}

void ModelMachine::on_clock_jump() {
    for (auto& [attempt, claim] : claims_) claim.run->saw_clock_jump = true;
}

void ModelMachine::on_kill(bool with_reboot) {
    if (world_.bug == Bug::node_forgets_claims) claims_.clear();
    if (!with_reboot) return;
    ++boots_;
    for (auto entry = claims_.begin(); entry != claims_.end();) {
        Claim& claim = entry->second;
        // Claims are not synced, but may have reached the disk.
        if (claim.seen.outcome && world_.strikes(50, "end outlived a reboot")) {
            ++entry;
            continue;
        }
        claim.run->is_lost = true;
        if (!claim.seen.outcome) end(claim, {.mishap = Mishap::node_lost});
        entry = claims_.erase(entry);
    }
}

void ModelMachine::let_time_pass() {
    const Instant now = clock_.now().steady;
    for (auto& [attempt, claim] : claims_) {
        if (!claim.seen.outcome && claim.end() <= now) end(claim, outcome_of(claim));
    }
}

Outcome ModelMachine::outcome_of(const Claim& claim) {
    const JobId job = claim.grant.attempt.job;
    const std::int32_t code = exit_code_of(job);
    Outcome outcome{.time = clock_.now().utc, .exit_code = 143, .usage = {{world_.dice.up_to(2s)}}};
    if (claim.end() == claim.lease_ends) {
        world_.saw("lapsed lease", job);
        outcome.mishap = Mishap::node_lost;
    } else if (claim.is_cancelled) {
        outcome.state = JobState::cancelled;
    } else if (claim.end() == claim.grant.clock.deadline()) {
        world_.saw("timeout", job);
        outcome.state = JobState::timeout;
    } else if (code != 0 && world_.strikes(10, "out of memory")) {
        outcome.mishap = Mishap::out_of_memory;
    } else {
        outcome.state = code == 0 ? JobState::completed : JobState::failed;
        outcome.exit_code = code;
    }
    return outcome;
}

void ModelMachine::end(Claim& claim, const Outcome& outcome) {
    claim.seen.outcome = outcome;
    claim.seen.time = outcome.time;
    claim.has_news = true;
    claim.run->add_cores(0_cores - claim.grant.cores(), world_.now.steady);
    if (!claim.is_first) return;
    world_.saw("end", claim.grant.attempt.job);
    claim.run->ended = world_.now.steady;
    claim.run->outcome = outcome;
    check_time_limit(claim);
}

/// Time on fewer cores is charged pro rata, and that spent suspended is not.
void ModelMachine::check_time_limit(const Claim& claim) {
    const Run& run = *claim.run;
    const Geometry& geometry = run.submission.spec.geometry;
    if (geometry.nodes > 1 || geometry.is_size_zero() || !run.submission.limits.time) return;
    const CoreCount top = geometry.exclusive ? shape_.cores : claim.geometry.max_cores();
    const Duration left = *run.submission.limits.time * top.value() - run.core_time;
    const JobId job = claim.grant.attempt.job;
    if (left > 1ms && run.outcome->state == JobState::timeout)
        world_.violate(job, "was ended before its time was up");
    if (left < -1ms && !run.submission.spec.warning) world_.violate(job, "outran its time limit");
}

void ModelMachine::check_size(const Claim& claim) {
    const Geometry& geometry = claim.geometry;
    const JobId job = claim.grant.attempt.job;
    const CoreCount cores = claim.grant.cores();
    if (claim.grant.is_suspended()) return;
    if (cores < (geometry.exclusive ? shape_.cores : geometry.min_cores()))
        world_.violate(job, "is below its minimum");
    if (cores > geometry.max_cores() && !geometry.exclusive)
        world_.violate(job, "is above its maximum");
    if (claim.devices.size() != claim.run->submission.spec.constraints.devices.size())
        world_.violate(job, "lacks its devices");
}

void ModelMachine::check_ownership() {
    std::vector<int> core_owners(shape_.cores.value());
    std::vector<int> device_owners(shape_.devices.at(0).count);
    Megabytes memory;
    for (const auto& [attempt, claim] : claims_) {
        if (claim.seen.outcome) continue;
        memory += claim.run->submission.limits.memory;
        for (const DeviceGrant& devices : claim.devices) {
            for (const std::uint32_t index : devices.indices) ++device_owners.at(index);
        }
        if (claim.grant.is_suspended()) continue;
        for (const CoreIndex core : claim.grant.pool) ++core_owners.at(core);
    }
    if (std::ranges::max(core_owners) > 1) world_.violate("a core is owned twice");
    if (std::ranges::max(device_owners) > 1) world_.violate("a device is owned twice");
    if (memory > shape_.memory) world_.violate("memory is overcommitted");
}

}  // namespace tercet::simulation

#include "node_rm/tenant.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "node_rm/placement.h"

namespace tercet {
namespace {

/// Jobs of which nothing is known scale alike and not fully, and so come to share evenly.
constexpr double presumed_serial_share = 0.05;

/// Each report costs the site a commit, so figures that have moved by less than this wait for a
/// tenth of the job's age, within these bounds.
constexpr double telling_change = 0.05;
constexpr Duration least_refresh = 1500ms;
constexpr Duration most_refresh = 1min;

bool differ_tellingly(const Performance& left, const Performance& right) {
    const auto apart = [](double one, double other) {
        return std::abs(one - other) > telling_change;
    };
    return left.basis != right.basis || left.cores != right.cores ||
           left.lending != right.lending ||
           left.iterations.has_value() != right.iterations.has_value() ||
           apart(left.efficiency, right.efficiency) ||
           apart(left.load_balance.value_or(0), right.load_balance.value_or(0));
}

std::optional<TimePoint> in_utc(Instant deadline, Moment now) {
    if (deadline == never) return std::nullopt;
    return now.in_utc(deadline);
}

/// Within this boot, however the calendar has been set since.
Instant start_of(const Observation& seen, Moment now) {
    const Duration age = now.utc - seen.start_time.value_or(now.utc);
    return std::max(now.steady - std::max(age, 0us), Instant{});
}

}  // namespace

Tenant::Tenant(const Topology& topology, const NodePolicy& policy, Grant grant, Observation seen,
               ScalingCurve expected, Moment now)
    : topology_(topology),
      is_balanced_(grant.malleable && policy.balancing == Balancing::dynamic),
      grant_(std::move(grant)),
      seen_(std::move(seen)),
      expected_(expected.is_known() ? std::move(expected)
                                    : ScalingCurve::with_serial_share(presumed_serial_share)),
      start_(start_of(seen_, now)),
      gauge_(footing(), start_, topology.virtual_cpus),
      balancer_(policy.balancing,
                allows_lending(policy, topology) && grant_.threads_per_core == 1) {
    // An earlier agent may have had another policy.
    const Division& division = grant_.division;
    const Division allowed{is_balanced_ ? division.shares : Shares{},
                           division.lending && policy.lending};
    if (allowed != division) next_division_ = allowed;
    deadline_ = in_utc(grant_.clock.deadline(), now);
}

Demand Tenant::demand_when_running() const {
    const auto [least, most] = grant_.demand;
    const CoreCount had = CoreCount::of(grant_.pool.size());
    if (seen_.fixed_because.empty()) {
        return {seen_.awaits_ranks ? std::clamp(had, least, most) : least, most};
    }
    return {std::max(least, had), std::max(most, had)};
}

Demand Tenant::demand() const {
    const bool is_idle = grant_.is_suspended() && suspension_ != Suspension::waking;
    return is_idle ? Demand{} : demand_when_running();
}

CoreCount Tenant::claim() const {
    const bool waits = is_live() && grant_.is_suspended() && suspension_ == Suspension::lifted;
    return waits ? demand_when_running().least : 0_cores;
}

CoreCount Tenant::underused() const {
    const CoreCount least = demand().least;
    const CoreCount cores = grant_.cores();
    if (!gauge_.performance() || cores <= least) return 0_cores;
    return cores - gauge_.performance()->curve.best_size({least, cores}, 1_cores, fair_gain);
}

Bid Tenant::bid() const {
    const auto& performance = gauge_.performance();
    // A single point says only that the job keeps the cores that it has busy.
    const bool is_measured = performance && performance->curve.points.size() > 1;
    return {demand(), grant_.cores(), CoreCount::of(ranks()),
            is_measured ? &performance->curve : &expected_};
}

AttemptStatus Tenant::status() const {
    return {.attempt = grant_.attempt,
            .changed = seen_.time,
            .start_time = seen_.start_time,
            .deadline = deadline_,
            .cores = grant_.cores(),
            .cpus = grant_.is_suspended() ? CpuList{} : topology_.cpus_of(grant_.pool),
            .processes = seen_.processes,
            .fixed_because = seen_.fixed_because,
            .outcome = seen_.outcome,
            .performance = gauge_.performance(),
            .suspended = grant_.is_suspended(),
            .is_ready = seen_.is_ready,
            .port = seen_.port,
            .resized_because = resized_because_};
}

void Tenant::start_clock(const Launch& launch, Moment now) {
    const Submission& submission = launch.submission;
    if (!submission.limits.time || launch.part > 0) return;
    CoreCount top = launch.geometry.max_cores();
    for (const Part& other : std::span{launch.parts}.subspan(launch.parts.empty() ? 0 : 1)) {
        top += launch.geometry.cores_per_task.max * other.tasks;
        grant_.elsewhere += other.guaranteed;
    }
    if (launch.geometry.exclusive) {
        top = grant_.cores();
        grant_.elsewhere = {};
    }
    const Duration limit = *submission.limits.time;
    grant_.clock = grant_.is_size_zero()
                       ? JobClock::start(now.steady, limit, 1_cores, 1_cores)
                       : JobClock::start(now.steady, limit, top, grant_.cores() + grant_.elsewhere);
    if (submission.spec.warning)
        grant_.clock.give_notice(now.steady, submission.spec.warning->notice);
    deadline_ = now.in_utc(grant_.clock.deadline());
}

bool Tenant::on_order(const Resize& order, Moment now) {
    // It has no cores to give up, and getting some back is what ends a suspension.
    if (grant_.is_size_zero()) return false;
    if (grant_.malleable) {
        grant_.demand = {std::min(grant_.demand.least, order.demand.least), order.demand.most};
    }
    if (order.elsewhere != grant_.elsewhere) {
        const CoreCount own = CoreCount::of(grant_.pool.size());
        grant_.clock.resize(std::min(now.steady, grant_.clock.stopped_at), own + grant_.elsewhere,
                            own + order.elsewhere);
        grant_.elsewhere = order.elsewhere;
        deadline_ = in_utc(grant_.clock.deadline(), now);
    }
    suspension_ = order.suspended ? Suspension::holds : Suspension::lifted;
    if (!order.suspended || grant_.is_suspended()) return false;
    grant_.clock.stop(now.steady);
    seen_.time = now.utc;
    note_change(now);
    return true;
}

void Tenant::resize(CoreCount size, Cores& free, Moment now) {
    const CoreCount had = CoreCount::of(grant_.pool.size());
    if (had == 0_cores) {
        grant_.pool = take_cores(topology_, free, size);
    } else {
        Division division = std::exchange(next_division_, std::nullopt).value_or(grant_.division);
        if (had != size) division = balancer_.on_resize(division, size);
        if (grant_.is_suspended()) {
            Cores not_ours;
            if (size < had) reshape(size, division, not_ours);
            grant_.pool = retake_pool(topology_, free, grant_.pool);
            grant_.clock.restart(now.steady);
        }
        reshape(size, std::move(division), free);
        grant_.clock.resize(now.steady, had + grant_.elsewhere, size + grant_.elsewhere);
        seen_.time = now.utc;
    }
    note_change(now);
}

bool Tenant::redivide(Moment now) {
    if (!next_division_ || !is_live() || grant_.is_suspended()) return false;
    Cores in_transit;
    reshape(grant_.cores(), *std::exchange(next_division_, std::nullopt), in_transit);
    note_change(now);
    return true;
}

std::uint32_t Tenant::ranks() const {
    // The number is the job's own word.
    return seen_.ranks > 0 ? std::min<std::uint32_t>(seen_.ranks, max_width) : grant_.tasks;
}

void Tenant::reshape(CoreCount size, Division division, Cores& free) {
    const CoreCount had = CoreCount::of(grant_.pool.size());
    std::size_t count = division.shares.empty() ? ranks() : division.shares.size();
    // Ranks that double up on cores have none of their own to keep.
    if (CoreCount::of(count) > std::min(had, size)) count = 1;
    grant_.pool =
        reshape_pool(topology_, free, grant_.pool, shares_under(grant_.division, had, count),
                     shares_under(division, size, count));
    grant_.division = std::move(division);
}

Gauge::Footing Tenant::footing() const {
    const CoreCount top =
        grant_.malleable ? std::min(grant_.demand.most, topology_.size()) : grant_.cores() * 2;
    return {grant_.cores(), {top, grant_.malleable, is_balanced_}, grant_.division.lending};
}

void Tenant::note_change(Moment now) {
    deadline_ = in_utc(grant_.clock.deadline(), now);
    gauge_.on_change(footing(), now.steady);
}

Tenant::News Tenant::observe(Observation observation, Moment now) {
    Reading reading = std::exchange(observation.reading, {});
    const Observation before = std::exchange(seen_, std::move(observation));
    if (seen_.outcome) {
        if (seen_.outcome->usage) reading.cpu_time = in_seconds(seen_.outcome->usage->total());
        gauge_.finish(reading, now.steady);
        return {true, true};
    }

    const std::optional<Sample> sample = gauge_.read(reading, now.steady);
    if (grant_.malleable && !next_division_)
        next_division_ = better_division(reading, sample, now.steady);
    const bool reach_changed =
        seen_.fixed_because != before.fixed_because || seen_.awaits_ranks != before.awaits_ranks;
    const bool has_figures = has_new_figures(now.steady);
    return {.for_site = reach_changed || has_figures || seen_.start_time != before.start_time ||
                        seen_.is_ready != before.is_ready || seen_.processes != before.processes,
            .for_sharing = reach_changed || (has_figures && grant_.malleable)};
}

std::optional<Division> Tenant::better_division(const Reading& reading,
                                                const std::optional<Sample>& sample, Instant now) {
    if (reading.processes.empty()) return std::nullopt;
    // What suited one program's iterations says nothing about what the job runs next.
    const std::uint32_t launch = reading.processes.front().ticket;
    const bool is_new_launch = std::exchange(launch_, launch).value_or(launch) != launch;
    const bool has_left_its_loop = gauge_.performance() && !gauge_.performance()->iterations;
    if (is_new_launch || has_left_its_loop) {
        balancer_.forget();
        return grant_.division == Division{} ? std::nullopt : std::optional{Division{}};
    }
    if (!sample || !seen_.fixed_because.empty()) return std::nullopt;
    return balancer_.on_sample(*sample, grant_.division, now);
}

bool Tenant::has_new_figures(Instant now) {
    const std::optional<Performance>& current = gauge_.performance();
    if (current == reported_) return false;
    const bool is_stale =
        now - reported_at_ >= std::clamp((now - start_) / 10, least_refresh, most_refresh);
    if (reported_ && !is_stale && !differ_tellingly(*current, *reported_)) return false;
    reported_ = current;
    reported_at_ = now;
    return true;
}

}  // namespace tercet

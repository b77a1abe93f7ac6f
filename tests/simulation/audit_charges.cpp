// Each job is charged once, for the cores that it really held, and all sums of that agree.
#include <cmath>

#include "broker/job_queries.h"
#include "common/rules/rules.h"
#include "common/text.h"
#include "tests/simulation/audit.h"

namespace tercet::simulation {

void Audit::check_charges(const std::vector<Submission>& of_members) {
    // The broker must have each of the members' own jobs once, for just what its site charged.
    const JobsReply known = JobQueries{*cluster_.broker().store}.answer({.of_members = true});
    std::size_t expected = 0;
    std::set<JobId> found;
    for (const Daemon& site : cluster_.daemons()) {
        if (!site.is_site()) continue;
        for (const Job& job : JobStore{*site.store}.all_jobs({}, SIZE_MAX)) {
            if (site.kind == Daemon::Kind::site) check_ledger(site, job);
            if (job.id().value() < ids_per_issuer) continue;
            if (is_final(job.state)) found.insert(job.id());
            if (job.core_seconds() <= 0) continue;
            ++expected;
            world_.saw("member's charge", job.id());
            const auto copy = std::ranges::find(known.jobs, job.id(), &Job::id);
            if (copy == known.jobs.end() || copy->core_seconds() != job.core_seconds())
                world_.violate(job.id(), "has a charge that the broker lacks");
        }
    }
    if (known.jobs.size() > expected) world_.violate("the broker has a charge too many");
    for (const Submission& job : of_members) {
        if (!found.contains(job.id)) world_.violate(job.id, "was lost, or never ended");
    }
}

void Audit::check_ledger(const Daemon& site, const Job& job) {
    if (job.is_windfall) world_.saw("windfall", job.id());
    Rows row =
        site.store->read("SELECT count(*), sum(core_ms) FROM charges WHERE job = ?", job.id());
    row.next();
    if (row.number(0) != (job.core_seconds() > 0 ? 1 : 0) ||
        std::cmp_not_equal(row.number(1), std::llround(job.core_seconds() * 1000)))
        world_.violate(job.id(), fmt::format("was charged {} times", row.number(0)));
    for (const Attempt& attempt : job.attempts)
        check_core_time({job.id(), attempt.number}, attempt);
}

void Audit::check_core_time(AttemptId id, const Attempt& attempt) {
    const auto found = world_.runs.find(id);
    if (found == world_.runs.end() || found->second.began == never ||
        found->second.submission.spec.geometry.is_size_zero()) {
        if (attempt.core_time > 0s) world_.violate(id.job, "was charged for no cores");
        return;
    }
    const Run& run = found->second;
    // Nothing tells a site by how much its clock jumped while it was down.
    if (run.site->latest_unseen_jump >= run.ordered) return;

    // A site knows a node's clock to within a round trip, and takes a small jump for drift.
    const Duration doubt = world_.are_clocks_skewed ? 2 * world_.longest_delay + 1s : 1ms;
    const int nodes = static_cast<int>(attempt.allocations.size());
    const int most_cores = 4 * nodes;
    const Instant heard = std::min(nodes == 1 ? run.forgotten : never, world_.now.steady);
    const auto complain = [&] {
        world_.violate(id.job,
                       fmt::format("was charged {} core-seconds, and held {}",
                                   in_seconds(attempt.core_time), in_seconds(run.core_time)));
    };
    if (attempt.core_time > (heard - run.ordered + doubt) * most_cores) return complain();

    // Reports say how an attempt stands, so changes that come between two of them are not counted.
    const bool was_followed = nodes == 1 && run.changes_of_cores == 2 &&
                              run.counted_until == run.ended && !run.is_lost &&
                              !run.saw_clock_jump && !attempt.outcome;
    if (!was_followed) return;
    world_.saw("exact charge", id.job);
    if (run.began < run.site->latest_jump && run.site->latest_jump < run.ended)
        world_.saw("exact charge across a jump", id.job);
    if (std::chrono::abs(attempt.core_time - run.core_time) > doubt * most_cores) complain();
}

void Audit::check_books(const Daemon& site, const RulesReply& rules) {
    for (const AccountStatus& account : rules.accounts) {
        Rows row = site.store->read("SELECT count(*), sum(core_ms) FROM charges WHERE account = ?",
                                    account.name);
        row.next();
        // Each charge is stored to the millisecond.
        const double rounding = static_cast<double>(row.number(0) + 1) / 3.6e6;
        const double charged = static_cast<double>(row.number(1)) / 3.6e6;
        const double granted =
            named(site.config.site.rules->accounts, account.name)->grants.at(0).core_hours;
        if (charged > 0) world_.saw("balance");
        if (std::abs(account.charged - charged) > rounding ||
            std::abs(granted - charged - account.balance) > rounding + granted * 1e-12)
            world_.violate("the balance of " + account.name + " is not what its charges leave");
    }
    double usage = 0;
    for (const ShareStatus& share : rules.shares) usage += share.usage;
    if (usage > 0) world_.saw("fair share");
    if (!std::isfinite(usage) || usage > 1.000001)
        world_.violate(fmt::format("the shares of {} add up to {}", site.name, usage));
}

}  // namespace tercet::simulation

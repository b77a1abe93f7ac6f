#include "simulator/replayed_site.h"

#include <utility>

#include "common/rules/routing.h"

namespace tercet {
namespace {

/// Between a log's events, which do the same, little is gained by ranking the queue more often.
constexpr Duration shortest_poll_interval = 15min;
/// This bounds the time that ranking takes at some 15 s for each year of a log.
constexpr Duration rest_per_ranked_job = 2s;
/// Likewise for quotes, at a few minutes. It bears only on queues of some fifty jobs and more.
constexpr Duration rest_per_projected_job = 100ms;

SiteConfig site_for(const ReplayOptions& options) {
    SiteConfig site = options.site;
    site.rules = SharedRules{site.rules->counting_from(options.epoch)};
    site.poll_interval = std::max(site.poll_interval, shortest_poll_interval);
    return site;
}

/// The option that an error is about, as text that outlives it.
std::string_view lasting_name(const InputError& error) {
    for (const std::string_view name : {"partition", "qos", "account", "reservation", "time"}) {
        if (error.option() == name) return name;
    }
    return "cpus-per-task";
}

}  // namespace

ReplayedSite::ReplayedSite(Cluster& cluster, const ReplayOptions& options, Chronicle& chronicle,
                           const Moment& now, bool gives_quotes)
    : cluster_(cluster),
      options_(options),
      chronicle_(chronicle),
      now_(now),
      site_(site_for(options)),
      has_rules_(!site_.rules->are_none()),
      is_learning_(
          ((site_.policy.estimates != Estimates::user || gives_quotes) && !options.oracle) ||
          site_.policy.admission == Admission::weigh_scaling),
      scheduler_(site_, *this,
                 {.nodes = cluster.nodes(),
                  .rest_per_ranked_job = rest_per_ranked_job,
                  .rest_per_projected_job = rest_per_projected_job},
                 now),
      reporter_([this](const std::string& node, const NodeReport& report) {
          has_heard_ = true;
          scheduler_.on_node_report(node, report, now_, out_);
      }) {}

RunTimes ReplayedSite::run_times_of(const Submission& submission, Estimates source) {
    const RunTimes times = options_.oracle ? ask_oracle(submission, source)
                                           : predictor_.run_times_of(submission, source);
    Forecast& first = chronicle_.fate_of(submission.id).forecast;
    if (first.best == 0s)
        first = {times.best, times.low, times.high, cluster_.true_run_time(submission)};
    return times;
}

Appraisal ReplayedSite::appraise(const Submission& submission, Estimates source) const {
    if (!options_.oracle) return predictor_.appraise(submission, source);
    const RunTimes times = ask_oracle(submission, source);
    return {times, times.best, Evidence::similar_jobs, scaling_of(submission)};
}

void ReplayedSite::learn(const Submission& submission, const Job& job) {
    if (is_learning_) predictor_.learn(submission, job);
}

ScalingCurve ReplayedSite::scaling_of(const Submission& submission) const {
    return predictor_.scaling_of(submission);
}

bool ReplayedSite::are_alike(const Submission& one, const Submission& other) const {
    return predictor_.are_alike(one, other);
}

RunTimes ReplayedSite::ask_oracle(const Submission& submission, Estimates source) const {
    const RunTimes times = options_.oracle->run_times_of(
        submission.id, cluster_.true_run_time(submission), submission.limits.time);
    // Only the predictor knows how far off it may be.
    return source == Estimates::predictor ? times : RunTimes::exactly(times.best);
}

/// A logged queue or account that the rules do not know belongs to the other machine.
std::string_view ReplayedSite::admit(Submission& submission) const {
    if (!has_rules_) return {};
    const Rules& rules = *site_.rules;
    JobSpec& spec = submission.spec;
    // An automatic one may have been chosen by the rules of its day, and not by the user.
    const JobClass* queue = named(rules.queues, spec.queue);
    if (!rules.queues.empty() && (!queue || queue->is_automatic)) spec.queue.clear();
    if (!rules.accounts.empty() && !named(rules.accounts, spec.account)) spec.account.clear();
    try {
        route(rules, submission, {}, scheduler_.offer());
    } catch (const InputError& error) {
        return lasting_name(error);
    }
    return {};
}

void ReplayedSite::submit(Submission&& submission) {
    if (has_rules_)
        chronicle_.fate_of(submission.id).terms = std::make_shared<Terms>(submission.terms);
    scheduler_.on_submission(std::move(submission), now_, out_);
}

bool ReplayedSite::hear_from_cluster() {
    has_heard_ = false;
    cluster_.advance(now_, reporter_);
    return has_heard_;
}

Instant ReplayedSite::settle() {
    while (true) {
        chronicle_.count_pass(now_);
        const Instant due = scheduler_.pass(now_, out_);
        empty_outbox();
        if (!hear_from_cluster() && due > now_.steady) return due;
    }
}

void ReplayedSite::empty_outbox() {
    for (const Job& job : out_.jobs) {
        // One that has been surrendered lives on at another site.
        if (is_final(job.state) && job.recall == 0) chronicle_.note_end(job);
    }
    for (auto& [node, orders] : out_.orders) {
        if (!orders.launches.empty()) chronicle_.note_start();
        cluster_.on_orders(node, std::move(orders), now_);
    }
    out_.jobs.clear();
    out_.charges.clear();
    out_.nodes.clear();
    out_.events.clear();
    if (out_.sends_programs) return out_.orders.clear();
    // The one node's lists keep their memory.
    for (auto& [node, orders] : out_.orders) {
        orders.forgets.clear();
        orders.resizes.clear();
        orders.launches.clear();
        orders.cancels.clear();
    }
}

}  // namespace tercet

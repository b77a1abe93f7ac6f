// A site's own Scheduler and Predictor, joined to simulated nodes on a replay's clock.
#pragma once

#include "local_scheduler/scheduler.h"
#include "predictor/predictor.h"
#include "simulator/chronicle.h"

namespace tercet {

/// It stands between the scheduler and the predictor, to see the first answer about each job.
class ReplayedSite final : Forecaster {
public:
    /// `now` is the clock, which the caller moves. A site that `gives_quotes` learns whatever its
    /// policy is, as a live one does.
    ReplayedSite(Cluster& cluster, const ReplayOptions& options, Chronicle& chronicle,
                 const Moment& now, bool gives_quotes = false);

    /// Puts it through the site's rules. Returns the option that they refuse, or else nothing.
    std::string_view admit(Submission& submission) const;
    /// It has been admitted, and the chronicle has accepted it.
    void submit(Submission&& submission);
    Verdict control(const Control& control) { return scheduler_.on_control(control, now_, out_); }
    Scheduler& scheduler() { return scheduler_; }

    /// Whether it had anything to say.
    bool hear_from_cluster();
    /// Passes until nothing is left to do in this instant. Returns when the next pass is due.
    Instant settle();

private:
    RunTimes run_times_of(const Submission& submission, Estimates source) override;
    Appraisal appraise(const Submission& submission, Estimates source) const override;
    void learn(const Submission& submission, const Job& job) override;
    ScalingCurve scaling_of(const Submission& submission) const override;
    bool are_alike(const Submission& one, const Submission& other) const override;

    RunTimes ask_oracle(const Submission& submission, Estimates source) const;
    void empty_outbox();

    Cluster& cluster_;
    const ReplayOptions& options_;
    Chronicle& chronicle_;
    const Moment& now_;
    SiteConfig site_;
    bool has_rules_;
    bool is_learning_;
    Predictor predictor_ = Predictor::unrecorded();
    SiteOutbox out_{.is_recorded = false, .sends_programs = !cluster_.is_flat()};
    Scheduler scheduler_;
    bool has_heard_ = false;
    Cluster::Reporter reporter_;
};

}  // namespace tercet

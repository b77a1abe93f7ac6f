// Says what a job will use and how it will scale, from the jobs that have ended. No I/O: see
// predictor_store.h.
#pragma once

#include "common/forecast.h"
#include "predictor/calibration.h"
#include "predictor/first_answers.h"
#include "predictor/history.h"
#include "predictor/scaling_history.h"

namespace tercet {

class Database;

namespace learning {

/// How predictions have fared, over all users.
struct SiteRecord {
    TrackRecord track;
    ByMeasure<ByFooting<Calibration>> calibration;
    std::uint64_t own_runs = 0;  ///< Those that were not from a log.
};

}  // namespace learning

class Predictor : public Forecaster {
public:
    /// For a replay. It cannot be saved, and it scores only the answers that it gave.
    static Predictor unrecorded();

    RunTimes run_times_of(const Submission& submission, Estimates source) override;
    Appraisal appraise(const Submission& submission, Estimates source) const override;
    void learn(const Submission& submission, const Job& job) override;
    ScalingCurve scaling_of(const Submission& submission) const override;
    bool are_alike(const Submission& one, const Submission& other) const override;

    /// Learns from a log, or from the next part of one that comes in the order of end times.
    /// Returns how many of the jobs were new to it.
    std::size_t prime(std::span<const LoggedJob> jobs);

    /// Leaves no trace. Throws an InputError unless the confidence is between 0 and 1.
    Prediction predict(const Submission& submission, const Question& question) const;

private:
    using Guess = learning::Guess;
    using Measure = learning::Measure;
    using Runs = learning::Runs;
    using Traits = learning::Traits;

    friend Predictor load_predictor(Database& database);
    friend void save_changes(Predictor& predictor, Database& database);

    /// The runs to go by: the user's own, or failing those other users'.
    Runs runs_for(learning::UserKey user, TimePoint time = TimePoint::max()) const;
    /// With the hybrid's choice made. Absent if none of `runs` is of any use.
    std::optional<Guess> guess(Runs runs, const Traits& job, Measure measure) const;
    /// With its interval chosen too.
    std::optional<Guess> guess_wall_time(Runs runs, const Traits& job) const;
    static RunTimes run_times_by(const std::optional<Guess>& guessed, Duration limit);
    /// For a source other than the predictor proper.
    RunTimes plain_run_times(const Submission& submission, Estimates source) const;
    Method pick(learning::UserKey user, Measure measure, const Guess& guess) const;
    /// `first` is what was said of its wall time, if anything.
    void add(const learning::Run& run, const Guess* first);
    std::optional<Estimate> estimate(Runs runs, const Traits& job, Measure measure,
                                     const Question& question) const;

    learning::ScalingHistory scaling_;
    learning::History history_;
    learning::FirstAnswers first_answers_;
    learning::SiteRecord site_;
    bool site_has_changed_ = false;
    bool is_recorded_ = true;
};

}  // namespace tercet

#include "predictor/predictor.h"

#include <algorithm>

#include "predictor/estimators.h"
#include "predictor/likeness.h"

namespace tercet {

using namespace learning;

namespace {

/// How many jobs the track records look back over, roughly.
constexpr float memory_of_user = 100;
constexpr float memory_of_site = 1000;

Duration within(Duration limit, float seconds, float limit_in_seconds) {
    if (seconds >= limit_in_seconds) return limit;
    constexpr double microseconds = 1e6;
    const Duration time{static_cast<Duration::rep>(seconds * microseconds)};
    return std::min(std::max(time, 1us), limit);
}

}  // namespace

Predictor Predictor::unrecorded() {
    Predictor predictor;
    predictor.is_recorded_ = false;
    predictor.history_.stop_listing_changes();
    predictor.first_answers_.stop_listing_changes();
    return predictor;
}

RunTimes Predictor::run_times_of(const Submission& submission, Estimates source) {
    if (source != Estimates::predictor) return plain_run_times(submission, source);
    const Traits job = traits_of(submission);
    const auto guessed = guess_wall_time(runs_for(job.user), job);
    first_answers_.remember(submission, guessed.value_or(Guess{}));
    return run_times_by(guessed, submission.limits.time.value_or(endless));
}

RunTimes Predictor::plain_run_times(const Submission& submission, Estimates source) const {
    const Duration limit = submission.limits.time.value_or(endless);
    if (source == Estimates::user) return RunTimes::exactly(limit);
    return RunTimes::exactly(mean_of_last_two(history_.of(user_of(submission)), limit));
}

std::optional<Guess> Predictor::guess_wall_time(Runs runs, const Traits& job) const {
    auto guessed = guess(runs, job, Measure::wall_time);
    if (guessed) {
        const Calibration& calibration = site_.calibration[Measure::wall_time][guessed->footing];
        guessed->offered = calibration.rung_for(usual_confidence);
    }
    return guessed;
}

RunTimes Predictor::run_times_by(const std::optional<Guess>& guessed, Duration limit) {
    RunTimes times = RunTimes::exactly(limit);
    if (!guessed) return times;

    const auto limit_in_seconds = static_cast<float>(in_seconds(limit));
    const auto time_of = [&](float seconds) { return within(limit, seconds, limit_in_seconds); };
    const Interval interval = on_rung(*guessed, guessed->offered);
    times.low = time_of(interval.low);
    times.high = time_of(interval.high);
    if (guessed->footing == Footing::strangers) return times;
    times.best = time_of(guessed->by[Method::hybrid]);
    std::ranges::transform(guessed->spread, times.spread.begin(), time_of);
    return times;
}

void Predictor::learn(const Submission& submission, const Job& job) {
    scaling_.learn(submission, job);
    if (!is_recorded_) scaling_.take_changes();

    if (const auto run = run_of(submission, job)) {
        const FirstAnswer* answer = first_answers_.find(submission.id);
        add(*run, answer ? &answer->guess : nullptr);
    }
    first_answers_.count_ended(submission.id, job.span.count);
}

ScalingCurve Predictor::scaling_of(const Submission& submission) const {
    return scaling_.scaling_of(submission);
}

bool Predictor::are_alike(const Submission& one, const Submission& other) const {
    return learning::family_of(one) == learning::family_of(other);
}

std::size_t Predictor::prime(std::span<const LoggedJob> jobs) {
    std::vector<Run> runs;
    runs.reserve(jobs.size());
    for (const LoggedJob& job : jobs) runs.push_back(run_of(job));
    std::ranges::sort(runs, {},
                      [](const Run& run) { return std::pair{run.ended, run.fingerprint}; });

    std::size_t count = 0;
    for (const Run& run : runs) {
        if (history_.has_had(run)) continue;
        add(run, nullptr);
        ++count;
    }
    return count;
}

Runs Predictor::runs_for(UserKey user, TimePoint time) const {
    const Runs own = history_.of(user);
    return ended_by(own.empty() ? history_.of_others() : own, time);
}

std::optional<Guess> Predictor::guess(Runs runs, const Traits& job, Measure measure) const {
    const Neighbours neighbours{runs, job, measure};
    const bool is_of_use =
        neighbours.footing() != Footing::strangers || measure == Measure::wall_time;
    if (neighbours.all().empty() || !is_of_use) return std::nullopt;
    Guess guess = guess_from(neighbours, runs, measure);
    guess.by[Method::hybrid] = guess.by[pick(job.user, measure, guess)];
    return guess;
}

Method Predictor::pick(UserKey user, Measure measure, const Guess& guess) const {
    const UserRecord* record = history_.record_of(user);
    return record ? best_method(record->track, site_.track, measure, guess) : Method::limit;
}

void Predictor::add(const Run& run, const Guess* first) {
    // Where nothing was said, it works out what it would have said when the job was submitted.
    const bool is_logged = run.fingerprint != 0;
    ByMeasure<std::optional<Guess>> said;
    if (is_recorded_ || is_logged) {
        const Runs known = runs_for(run.traits.user, run.traits.submitted);
        for (const Measure measure : measures) {
            const bool was_said = first && measure == Measure::wall_time;
            if (!was_said && run.used[measure] > 0)
                said[measure] = guess(known, run.traits, measure);
        }
    }
    if (first && first->ceiling > 0) said[Measure::wall_time] = *first;

    // An old log must not wash out what the site has seen for itself.
    const Runs own = history_.of(run.traits.user);
    const bool counts_for_user = !is_logged || own.empty() || own.back().ended <= run.ended;
    const bool counts_for_site = !is_logged || static_cast<float>(site_.own_runs) < memory_of_site;
    if (!is_logged) ++site_.own_runs;
    site_has_changed_ = true;

    TrackRecord& of_user = history_.add(run);
    for (const Measure measure : measures) {
        if (!said[measure]) continue;
        const Guess& guess = *said[measure];
        const float outcome = run.used[measure];
        if (counts_for_user) of_user.score(measure, guess, outcome, memory_of_user);
        if (!counts_for_site) continue;
        site_.track.score(measure, guess, outcome, memory_of_site);
        site_.calibration[measure][guess.footing].score(guess, outcome);
    }
}

}  // namespace tercet

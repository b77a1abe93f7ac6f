// What was said of each submission at first, to be scored as its jobs end.
#pragma once

#include <map>
#include <set>

#include "predictor/guess.h"

namespace tercet::learning {

struct FirstAnswer {
    JobId submission;
    std::uint32_t jobs_left = 0;
    Guess guess;  ///< Of the wall time.
};

class FirstAnswers {
public:
    /// Beyond this those with the lowest ids go, and are worked out again when their jobs end.
    static constexpr std::size_t max_answers = 10'000;

    explicit FirstAnswers(const std::vector<FirstAnswer>& answers = {});
    void stop_listing_changes() { changes_.reset(); }

    const FirstAnswer* find(JobId submission) const;
    /// Unless the submission has one already.
    void remember(const Submission& submission, const Guess& guess);
    void count_ended(JobId submission, std::uint32_t jobs);

    /// The submissions whose answers came, changed or went since the last call.
    std::set<JobId> take_changes();

private:
    void note(JobId submission);

    std::map<JobId, FirstAnswer> answers_;
    std::optional<std::set<JobId>> changes_ = std::set<JobId>{};
};

}  // namespace tercet::learning

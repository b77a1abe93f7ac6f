#include "predictor/first_answers.h"

#include <utility>

namespace tercet::learning {

FirstAnswers::FirstAnswers(const std::vector<FirstAnswer>& answers) {
    for (const FirstAnswer& answer : answers) answers_[answer.submission] = answer;
}

const FirstAnswer* FirstAnswers::find(JobId submission) const {
    const auto found = answers_.find(submission);
    return found == answers_.end() ? nullptr : &found->second;
}

void FirstAnswers::remember(const Submission& submission, const Guess& guess) {
    if (answers_.size() >= max_answers && submission.id < answers_.begin()->first) return;
    const FirstAnswer answer{submission.id, submission.span().count, guess};
    if (!answers_.try_emplace(submission.id, answer).second) return;
    note(submission.id);
    if (answers_.size() > max_answers) note(answers_.extract(answers_.begin()).key());
}

void FirstAnswers::count_ended(JobId submission, std::uint32_t jobs) {
    const auto found = answers_.find(submission);
    if (found == answers_.end()) return;
    std::uint32_t& left = found->second.jobs_left;
    left -= std::min(left, jobs);
    if (left == 0) answers_.erase(found);
    note(submission);
}

std::set<JobId> FirstAnswers::take_changes() {
    return changes_ ? std::exchange(*changes_, {}) : std::set<JobId>{};
}

void FirstAnswers::note(JobId submission) {
    if (changes_) changes_->insert(submission);
}

}  // namespace tercet::learning

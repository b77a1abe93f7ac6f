#include "local_scheduler/family.h"

#include <algorithm>
#include <limits>

namespace tercet {

std::size_t Family::allowance() const {
    if (throttle == 0) return std::numeric_limits<std::size_t>::max();
    return throttle - std::min(dispatched, throttle);
}

Family& Families::put(const Sketch& sketch) {
    Family& family = all_[sketch.gist.span.first];
    static_cast<Gist&>(family) = sketch.gist;
    set_run_times(family, sketch.run_times);
    return family;
}

Family& Families::put(Submission&& submission, const RunTimes& run_times) {
    Family& family = put({gist_of(submission), run_times});
    if (recall_) in_memory_.push_back(submission.id);
    family.submission_ = std::make_unique<const Submission>(std::move(submission));
    return family;
}

void Families::set_run_times(Family& family, const RunTimes& run_times) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const auto key = static_cast<std::uint64_t>((run_times.best + 3 * run_times.high).count());
    auto& recent = recent_run_times_[(key * golden_ratio >> 32) % recent_run_times_.size()];
    if (!recent || *recent != run_times) recent = std::make_shared<const RunTimes>(run_times);
    family.run_times_ = recent;
}

const Submission& Families::submission_of(const Family& family) const {
    if (!family.submission_) {
        family.submission_ = std::make_unique<const Submission>(recall_(family.span.first));
        in_memory_.push_back(family.span.first);
    }
    return *family.submission_;
}

void Families::with_submission(const Family& family,
                               const std::function<void(const Submission&)>& use) const {
    family.submission_ ? use(*family.submission_) : use(recall_(family.span.first));
}

void Families::shed() {
    for (; in_memory_.size() > submissions_kept; in_memory_.pop_front()) {
        const auto family = all_.find(in_memory_.front());
        if (family != all_.end()) family->second.submission_.reset();
    }
}

}  // namespace tercet

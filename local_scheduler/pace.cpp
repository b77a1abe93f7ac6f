#include "local_scheduler/pace.h"

namespace tercet {
namespace {

/// Fewer ends may be chance.
constexpr std::size_t least_ends_for_a_pace = 4;

}  // namespace

void Pace::on_brief_end(TimePoint ended, Resources size, Instant now) {
    std::erase_if(ends_, [&](TimePoint each) { return std::chrono::abs(ended - each) > horizon; });
    if (ends_.size() == most_ahead) ends_.erase(ends_.begin());
    ends_.push_back(ended);
    size_ = size;
    heard_at_ = now;
}

bool Pace::is_brisk(Instant now) const {
    return ends_.size() >= least_ends_for_a_pace && now < heard_at_ + horizon;
}

}  // namespace tercet

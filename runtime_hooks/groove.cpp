#include "runtime_hooks/groove.h"

#include <algorithm>

namespace tercet::hooks {
namespace {

/// A loop has settled after both of these. So many calls pay for the `repeat` that may follow.
constexpr std::uint64_t settling_repeats = 4;
constexpr std::uint64_t settling_calls = 2048;

}  // namespace

[[gnu::noinline, gnu::flatten]] bool Groove::tell_detector(CallKind kind, std::uint64_t identity) {
    if (is_resting()) wake();
    alike_ = position_ < longest && identities_[position_] == identity ? alike_ + 1 : 0;
    if (position_ < longest) {
        identities_[position_] = identity;
        kinds_[position_] = kind;
    }
    ++position_;
    if (!detector_.on_call(kind, identity)) return false;
    if (position_ != detector_.exact_period()) alike_ = 0;
    if (alike_ >= std::max(settling_calls, settling_repeats * position_)) period_ = position_;
    position_ = 0;
    return true;
}

[[gnu::cold, gnu::noinline]] void Groove::wake() {
    detector_.repeat(untold_);
    for (std::uint64_t call = 0; call < position_; ++call) {
        detector_.on_call(kinds_[call], identities_[call]);
    }
    period_ = 0;
    untold_ = 0;
}

}  // namespace tercet::hooks

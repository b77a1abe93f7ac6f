// A `LoopDetector` that rests while the program keeps to a settled loop.
//
// A call is then only compared with the one that came at its place in the iteration before. The
// detector is told what it has missed at the first that differs.
#pragma once

#include <array>
#include <cstdint>

#include "runtime_hooks/loop_detector.h"

namespace tercet::hooks {

class Groove {
public:
    /// As `LoopDetector::on_call`.
    bool on_call(CallKind kind, std::uint64_t identity) {
        if (period_ == 0 || identities_[position_] != identity) [[unlikely]] {
            return tell_detector(kind, identity);
        }
        if (++position_ < period_) return false;
        position_ = 0;
        ++untold_;
        return true;
    }

    /// As `LoopDetector::boundary`.
    Boundary boundary() const {
        const Boundary told = detector_.boundary();
        return {told.pattern, told.ends_iteration || untold_ != 0};
    }

    bool is_resting() const { return period_ != 0; }

private:
    static constexpr std::uint64_t longest = 1024;

    bool tell_detector(CallKind kind, std::uint64_t identity);
    void wake();

    std::uint64_t period_ = 0;    ///< In calls. 0 while the detector hears of each.
    std::uint64_t position_ = 0;  ///< Calls since the last boundary.
    std::uint64_t untold_ = 0;    ///< Whole iterations.
    std::uint64_t alike_ = 0;     ///< Calls in a row that were as in the iteration before.
    std::array<std::uint64_t, longest> identities_{};
    std::array<CallKind, longest> kinds_{};
    LoopDetector detector_;
};

}  // namespace tercet::hooks

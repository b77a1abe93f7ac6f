// CLOCK_MONOTONIC for one thread, at less than half of its cost on x86.
//
// It goes by the processor's counter for 100 µs after each true reading. So a counter that jumps,
// stops or differs between sockets is never wrong for more than that, and need not be trusted.
#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime_hooks/clock.h"

namespace tercet::hooks {

class QuickClock {
public:
    /// Never goes back.
    Nanoseconds now() {
        const std::uint64_t ticks = read_counter() - latest_.ticks;
        if (ticks >= ticks_in_reach_) return given_ = std::max(given_, set());
        return given_ = std::max(given_, latest_.time + (ticks * scale_ >> scale_bits));
    }

private:
    static constexpr Nanoseconds reach = 100 * microsecond;
    static constexpr int scale_bits = 32;

    struct Reading {
        std::uint64_t ticks = 0;
        Nanoseconds time = 0;
    };

    static std::uint64_t read_counter() {
#ifdef __x86_64__
        return __builtin_ia32_rdtsc();
#else
        return 0;
#endif
    }

    [[gnu::cold, gnu::noinline]] Nanoseconds set() {
        latest_ = {read_counter(), read_clock(CLOCK_MONOTONIC)};
        if (first_.time == 0) first_ = latest_;
        const Nanoseconds time = latest_.time - first_.time;
        if (time >= 10 * reach && latest_.ticks > first_.ticks) {
            const double rate =
                static_cast<double>(latest_.ticks - first_.ticks) / static_cast<double>(time);
            ticks_in_reach_ = static_cast<std::uint64_t>(rate * reach);
            scale_ = (reach << scale_bits) / (ticks_in_reach_ + 1);
        }
        return latest_.time;
    }

    Reading first_;
    Reading latest_;
    std::uint64_t ticks_in_reach_ = 0;  ///< 0 until the counter's rate is known.
    std::uint64_t scale_ = 0;
    Nanoseconds given_ = 0;
};

}  // namespace tercet::hooks

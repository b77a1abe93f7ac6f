// A parallel region's passage through the hooks, whichever runtime runs it:
//
//     Region region(site, body, requested);    // On the thread that starts it.
//     ...start it with region.num_threads(), and if region.wants_turns(), have each thread call
//     region.take_turn([&] { body(data); });
//     region.end();                            // Once the team has joined.
//
// Where a body cannot be wrapped, leave the turns out: all its threads then count as busy.
#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>

#include "runtime_hooks/call_site.h"
#include "runtime_hooks/clock.h"
#include "runtime_hooks/team.h"

namespace tercet::hooks {

struct BodyProfile;

class Region {
public:
    /// `requested` is the `num_threads` clause, or `unspecified_team`. This may run the
    /// application's callback, so it is a use of `call_site`.
    Region(CallSite site, const void* body, std::uint32_t requested);
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;

    /// What to ask of the runtime: `requested`, unless the team is resized.
    std::uint32_t num_threads() const { return team_.num_threads; }
    bool wants_turns() const { return times_turns_ || has_guests_; }

    void take_turn(std::invocable auto run_body) {
        const Nanoseconds start = begin_turn();
        run_body();
        end_turn(start);
    }

    void end();

private:
    Nanoseconds begin_turn() const;
    void end_turn(Nanoseconds start);

    Team team_;
    BodyProfile* profile_ = nullptr;  ///< Null unless the region is metered.
    bool times_turns_ = false;
    bool has_guests_ = false;
    clockid_t clock_ = CLOCK_MONOTONIC;
    std::atomic<Nanoseconds> work_ = 0;
    std::atomic<Nanoseconds> busiest_ = 0;
};

}  // namespace tercet::hooks

// Accounts for the time of one thread of the process, in its meter in the page.
//
// That is the first thread to start a region, call MPI or mark an iteration, and after its end the
// next. No other thread touches this state, so none of it is locked.
#pragma once

#include <cstdint>

#include "runtime_hooks/clock.h"
#include "runtime_hooks/lap_timer.h"
#include "runtime_hooks/loop_detector.h"
#include "runtime_hooks/page.h"
#include "runtime_hooks/quick_clock.h"

namespace tercet::hooks {

/// An iteration of the application ends here, and the next begins. From the first mark on, only
/// marks count. On any thread but the metered one it does nothing.
void mark_iteration();

enum class Activity : std::uint8_t { serial, region, mpi };

/// What the threads of a region say of it.
struct RegionReport {
    double busy_share = 1;    ///< Of its capacity.
    Nanoseconds busiest = 0;  ///< On virtual CPUs, the longest turn. Otherwise 0.
};

class Meter {
public:
    /// Null unless the calling thread is, or now becomes, the metered one.
    static Meter* of_this_thread();
    static Meter* if_this_thread_has_it();

    constexpr Meter() = default;
    Meter(page::Page& page, page::Meter& shared);

    page::Page& page() const { return *page_; }
    Activity activity() const { return activity_; }
    /// The latest reading of `clock`.
    Nanoseconds time() const { return since_; }
    /// The clock that `Times` are by.
    clockid_t clock() const { return clock_; }

    void begin_region(const void* body, std::uint32_t team, std::uint32_t most_threads);
    /// Stops the clock, and gives the time since the region began.
    Nanoseconds stop_region();
    void end_region(Nanoseconds time, RegionReport report);

    /// `place` is 0 for a call that says nothing of where in its loop the program is.
    void begin_mpi(std::uint64_t place, bool polls);
    void end_mpi();

    void mark();
    /// Books the time since the last call.
    void catch_up();

private:
    Nanoseconds now();
    Nanoseconds take_time();
    Nanoseconds wall() const;
    void book_region(Nanoseconds time, double busy_share);
    void note_call(CallKind kind, std::uint64_t identity);
    void pass(Boundary boundary);
    void turn_lap(Boundary boundary, std::uint32_t generation);

    page::Page* page_ = nullptr;
    page::Meter* shared_ = nullptr;
    clockid_t clock_ = 0;
    QuickClock quick_clock_;
    Activity activity_ = Activity::serial;
    Nanoseconds since_ = 0;

    std::uint32_t team_ = 0;
    std::uint32_t most_threads_ = 0;
    Nanoseconds booked_by_marks_ = 0;  ///< Of the region in progress.
    bool polled_last_ = false;
    bool marked_ = false;

    LapTimer laps_;
    bool owes_ring_ = false;
};

}  // namespace tercet::hooks

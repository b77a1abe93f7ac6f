#include "runtime_hooks/region.h"

#include <algorithm>

#include "runtime_hooks/barriers.h"
#include "runtime_hooks/body_profile.h"
#include "runtime_hooks/guests.h"
#include "runtime_hooks/job_page.h"
#include "runtime_hooks/lending.h"
#include "runtime_hooks/meter.h"
#include "runtime_hooks/routine.h"
#include "runtime_hooks/slot.h"

namespace tercet::hooks {

[[gnu::flatten]] Region::Region(CallSite site, const void* body, std::uint32_t requested)
    : team_(fit_team(site, requested)) {
    if (!team_.is_outermost()) return;
    publish_team(*job_page(), team_.threads);
    Meter* meter = Meter::of_this_thread();
    if (meter == nullptr || meter->activity() != Activity::serial) return;

    profile_ = &place_of_profile(body);
    if (profile_->body != body) *profile_ = {.body = body};
    clock_ = meter->clock();
    has_guests_ = borrow_cores(*meter, site, team_, profile_->is_too_short_to_share(team_.threads));
    const bool may_sample = profile_->team == team_.threads && clock_ == CLOCK_MONOTONIC;
    // Tasks run after their thread's body has returned, where a turn would take them for idleness.
    const bool has_turns = team_.threads != 1 && !site.makes_tasks;
    if (has_turns) {
        times_turns_ = !may_sample || profile_->is_long() || lottery.draw(*profile_);
    } else {
        profile_->busy_share = 1;
    }
    if (may_sample && !wants_turns()) learn_routine(*profile_, site, requested, team_, has_turns);
    meter->begin_region(body, team_.threads, team_.most_threads);
}

Nanoseconds Region::begin_turn() const {
    if (has_guests_) take_seat();
    begin_timing_waits(clock_);
    return read_clock(clock_);
}

void Region::end_turn(Nanoseconds start) {
    const Nanoseconds turn = read_clock(clock_) - start;
    const Nanoseconds time = turn - std::min(turn, end_timing_waits());
    work_.fetch_add(time, std::memory_order_relaxed);
    if (clock_ == CLOCK_MONOTONIC) return;
    Nanoseconds busiest = busiest_.load(std::memory_order_relaxed);
    while (busiest < time && !busiest_.compare_exchange_weak(busiest, time)) {
    }
}

[[gnu::flatten]] void Region::end() {
    if (profile_ == nullptr) return;
    if (has_guests_) close_invitation();
    Meter* meter = Meter::of_this_thread();
    if (meter == nullptr || meter->activity() != Activity::region) return;  // It has forked.

    const Nanoseconds time = meter->stop_region();
    RegionReport report{profile_->busy_share, busiest_.load(std::memory_order_relaxed)};
    const bool is_known = profile_->team == team_.threads;
    if (times_turns_) {
        const Nanoseconds work = work_.load(std::memory_order_relaxed);
        const Nanoseconds capacity = (report.busiest != 0 ? report.busiest : time) * team_.threads;
        report.busy_share = work == 0 || work >= capacity
                                ? 1
                                : static_cast<double>(work) / static_cast<double>(capacity);
        profile_->busy_share =
            is_known ? blend(profile_->busy_share, report.busy_share) : report.busy_share;
    }
    if (!is_known) profile_->routine = {};
    profile_->time = is_known ? blend(profile_->time, time) : time;
    profile_->team = team_.threads;
    meter->end_region(time, report);
}

}  // namespace tercet::hooks

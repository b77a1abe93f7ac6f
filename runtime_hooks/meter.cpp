// A region or an MPI call costs two readings of the clock.
#include "runtime_hooks/meter.h"

#include <atomic>

#include <pthread.h>

#include "runtime_hooks/doorbell.h"
#include "runtime_hooks/groove.h"
#include "runtime_hooks/interpose.h"
#include "runtime_hooks/job_page.h"
#include "runtime_hooks/slot.h"

namespace tercet::hooks {
namespace {

constexpr std::uint32_t marked_pattern = 1;
/// Between two polls, so short a time is the loop that waits, not the program's own work.
constexpr Nanoseconds polling_gap = microsecond;

constinit Meter meter;
constinit Groove detector;
constinit Doorbell doorbell;
constinit std::atomic<bool> claimed = false;
constinit thread_local bool is_metered = false;

template <typename Number>
void write_whole(Number& shared, Number value) {
    std::atomic_ref(shared).store(value, std::memory_order_relaxed);
}

/// Only one thread writes a meter, so this need not lock the bus.
void add(std::uint64_t& total, std::uint64_t amount) {
    write_whole(total, total + amount);
}

Nanoseconds work_in(Nanoseconds capacity, double busy_share) {
    // Signed numbers convert in one instruction.
    const auto whole = static_cast<double>(static_cast<std::int64_t>(capacity));
    return static_cast<Nanoseconds>(static_cast<std::int64_t>(whole * busy_share));
}

void give_up_claim() {
    is_metered = false;
    claimed = false;
}

/// Serial code after the last region counts too.
[[gnu::destructor]] void on_process_exit() {
    if (is_metered) meter.catch_up();
}

void on_thread_exit(void* /*unused*/) {
    if (!is_metered) return;
    meter.catch_up();
    give_up_claim();
}

[[gnu::cold, gnu::noinline]] void claim() {
    if (claimed.exchange(true)) return;
    page::Page* page = job_page();
    if (page == nullptr) return;
    page::Meter* shared = own_meter(*page);
    if (shared == nullptr) {
        claimed = false;  // Another thread may be in the middle of taking the slot.
        return;
    }

    const KeepErrno keep_errno;
    static constinit bool is_watching = false;
    static constinit pthread_key_t key{};
    if (!is_watching) {
        is_watching = pthread_key_create(&key, on_thread_exit) == 0;
        pthread_atfork(nullptr, nullptr, give_up_claim);
    }
    if (is_watching) pthread_setspecific(key, &meter);
    meter = Meter(*page, *shared);
    is_metered = true;
}

}  // namespace

void mark_iteration() {
    if (Meter* own = Meter::of_this_thread()) own->mark();
}

Meter* Meter::if_this_thread_has_it() {
    return is_metered ? &meter : nullptr;
}

Meter* Meter::of_this_thread() {
    if (!is_metered && !claimed.load(std::memory_order_relaxed)) claim();
    return if_this_thread_has_it();
}

// It goes on from what an earlier thread, or the program before an exec, has counted.
Meter::Meter(page::Page& page, page::Meter& shared)
    : page_(&page),
      shared_(&shared),
      clock_(page.virtual_cpus != 0 ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC),
      since_(now()) {}

Nanoseconds Meter::now() {
    if (clock_ != CLOCK_MONOTONIC) [[unlikely]]
        return read_clock(clock_);
    return quick_clock_.now();
}

Nanoseconds Meter::take_time() {
    const Nanoseconds before = since_;
    since_ = now();
    return since_ - before;
}

Nanoseconds Meter::wall() const {
    if (clock_ != CLOCK_MONOTONIC) [[unlikely]]
        return read_clock(CLOCK_MONOTONIC);
    return since_;
}

void Meter::begin_region(const void* body, std::uint32_t team, std::uint32_t most_threads) {
    add(shared_->totals.serial, take_time());
    note_call(CallKind::region, reinterpret_cast<std::uintptr_t>(body));
    laps_.on_region(most_threads);
    activity_ = Activity::region;
    team_ = team;
    most_threads_ = most_threads;
    booked_by_marks_ = 0;
    polled_last_ = false;
}

Nanoseconds Meter::stop_region() {
    return booked_by_marks_ + take_time();
}

void Meter::end_region(Nanoseconds time, RegionReport report) {
    if (report.busiest != 0) time = std::max(report.busiest, booked_by_marks_);
    book_region(time - booked_by_marks_, report.busy_share);
    add(shared_->totals.regions, 1);
    activity_ = Activity::serial;
}

void Meter::book_region(Nanoseconds time, double busy_share) {
    const Nanoseconds capacity = time * team_;
    add(shared_->totals.parallel, time);
    add(shared_->totals.capacity, capacity);
    add(shared_->totals.work, work_in(capacity, busy_share));
}

void Meter::begin_mpi(std::uint64_t place, bool polls) {
    const Nanoseconds gap = take_time();
    const bool was_waiting = polls && polled_last_ && gap < polling_gap;
    add(was_waiting ? shared_->totals.mpi : shared_->totals.serial, gap);
    polled_last_ = polls;
    write_whole(shared_->in_mpi_since, wall());
    if (place != 0) note_call(CallKind::mpi, place);
    activity_ = Activity::mpi;
}

void Meter::end_mpi() {
    const Nanoseconds time = take_time();
    // In this order, or the agent could count the call both as ended and as in progress.
    write_whole(shared_->in_mpi_since, Nanoseconds{0});
    std::atomic_thread_fence(std::memory_order_release);
    add(shared_->totals.mpi, time);
    activity_ = Activity::serial;
}

void Meter::catch_up() {
    if (activity_ == Activity::mpi) return;
    if (activity_ == Activity::region) {
        const Nanoseconds time = take_time();
        book_region(time, 1);
        booked_by_marks_ += time;
    } else {
        add(shared_->totals.serial, take_time());
    }
}

void Meter::mark() {
    if (activity_ == Activity::mpi) return;
    catch_up();
    pass({marked_pattern, marked_});
    marked_ = true;
    if (activity_ == Activity::region) laps_.on_region(most_threads_);
}

void Meter::note_call(CallKind kind, std::uint64_t identity) {
    if (!marked_ && detector.on_call(kind, identity)) pass(detector.boundary());
}

void Meter::pass(Boundary boundary) {
    if (boundary.ends_iteration) add(shared_->iterations, 1);
    const std::uint32_t generation = page_->generation.load();
    if (laps_.goes_on(boundary, generation, wall())) return;
    turn_lap(boundary, generation);
}

[[gnu::cold, gnu::noinline]] void Meter::turn_lap(Boundary boundary, std::uint32_t generation) {
    const auto lap = laps_.on_boundary(boundary, generation, wall(), shared_->totals);
    if (!lap) return;
    const std::uint32_t count = shared_->lap_count.load();
    shared_->laps[count % page::max_laps] = *lap;
    shared_->lap_count.store(count + 1);
    if (owes_ring_ || laps_.is_time_to_judge()) owes_ring_ = !doorbell.ring(*page_);
}

}  // namespace tercet::hooks

// A slot is locked by storing the negated pid in it. So one whose owner was killed while filling
// it is found to be dead and reused like any other.
#include "runtime_hooks/slot.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <limits>
#include <span>

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime_hooks/environment.h"
#include "runtime_hooks/interpose.h"

namespace tercet::hooks {
namespace {

using std::chrono::nanoseconds;

constexpr nanoseconds doorbell_interval = std::chrono::milliseconds{100};
constexpr int doorbell_burst = 8;

constinit std::atomic<page::Slot*> own_slot = nullptr;
constinit std::atomic<bool> sought_slot = false;
constinit std::atomic<bool> watching_forks = false;
/// When the rings so far would have ended, had they come one an interval.
constinit std::atomic<nanoseconds> doorbell_busy_until{};

void ring_doorbell(const page::Page& page) {
    const pid_t shepherd = page.shepherd;
    // Any other number would name a whole group of processes.
    if (shepherd > 0) syscall(SYS_kill, shepherd, page::doorbell_signal);
}

bool may_ring_doorbell() {
    timespec clock{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
    const nanoseconds now = std::chrono::seconds{clock.tv_sec} + nanoseconds{clock.tv_nsec};
    const nanoseconds busy = std::max(now, doorbell_busy_until.load(std::memory_order_relaxed));
    if (busy - now >= doorbell_burst * doorbell_interval) return false;
    doorbell_busy_until.store(busy + doorbell_interval, std::memory_order_relaxed);
    return true;
}

Place place_in(const page::Slot& slot) {
    return {slot.rank, slot.local_rank, slot.local_ranks};
}

page::Slot* find_slot(page::Page& page, pid_t pid) {
    if (pid <= 0) return nullptr;
    const std::span used(page.slots.data(), std::min(page.tickets.load(), page::max_slots));
    const auto found = std::ranges::find(used, pid, [](auto& slot) { return slot.pid.load(); });
    return found == used.end() ? nullptr : &*found;
}

bool is_vacant(pid_t holder) {
    if (holder == 0 || holder == std::numeric_limits<pid_t>::min()) return true;
    return syscall(SYS_kill, std::abs(holder), 0) != 0 && errno == ESRCH;
}

page::Slot* lock_vacant_slot(page::Page& page, std::uint32_t ticket, pid_t pid) {
    for (std::uint32_t step = 0; step < page::max_slots; ++step) {
        page::Slot& slot = page.slots[(ticket + step) % page::max_slots];
        pid_t holder = slot.pid.load();
        if (is_vacant(holder) && slot.pid.compare_exchange_strong(holder, -pid)) return &slot;
    }
    return nullptr;
}

page::Slot* fill_slot(page::Page& page, std::uint32_t team) {
    const pid_t pid = getpid();
    const Place& place = environment().place;
    page::Slot* slot = find_slot(page, pid);
    if (slot != nullptr && place_in(*slot) == place) {
        slot->team.store(team);
        return slot;
    }

    const std::uint32_t ticket = page.tickets.fetch_add(1);
    if (slot == nullptr || slot->pid.exchange(-pid) != pid) {
        slot = lock_vacant_slot(page, ticket, pid);
    }
    if (slot == nullptr) return nullptr;
    slot->ticket = ticket;
    slot->rank = place.rank;
    slot->local_rank = place.local_rank;
    slot->local_ranks = place.local_ranks;
    slot->team.store(team);
    slot->pid.store(pid);
    return slot;
}

void forget_parents_slot() {
    own_slot = nullptr;
    sought_slot = false;
    doorbell_busy_until = nanoseconds{};
}

[[gnu::cold]] void take_slot(page::Page& page, std::uint32_t team) {
    const KeepErrno keep_errno;
    if (!watching_forks.exchange(true)) pthread_atfork(nullptr, nullptr, forget_parents_slot);
    if (sought_slot.exchange(true)) return;
    own_slot = fill_slot(page, team);
    if (own_slot != nullptr) ring_doorbell(page);
}

}  // namespace

bool continues_a_rank(page::Page& page) {
    return std::ranges::any_of(std::array{getpid(), getppid()}, [&](pid_t pid) {
        const page::Slot* slot = find_slot(page, pid);
        return slot != nullptr && place_in(*slot) == environment().place;
    });
}

void announce_rank(page::Page& page) {
    take_slot(page, 0);
}

void publish_team(page::Page& page, std::uint32_t threads) {
    page::Slot* slot = own_slot.load(std::memory_order_acquire);
    if (slot == nullptr) {
        if (!sought_slot.load(std::memory_order_relaxed)) take_slot(page, threads);
        return;
    }
    if (slot->team.load(std::memory_order_relaxed) == threads) return;
    slot->team.store(threads, std::memory_order_release);
    const KeepErrno keep_errno;
    if (may_ring_doorbell()) ring_doorbell(page);
}

}  // namespace tercet::hooks

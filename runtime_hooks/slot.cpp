// A slot is locked by storing the negated pid in it. So one whose owner was killed while filling
// it is found to be dead and reused like any other.
#include "runtime_hooks/slot.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <span>

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime_hooks/doorbell.h"
#include "runtime_hooks/environment.h"
#include "runtime_hooks/interpose.h"

namespace tercet::hooks {
namespace {

constinit std::atomic<page::Slot*> own_slot = nullptr;
/// What the slot says, kept here as reading it there is much of the cost of a region.
constinit std::atomic<std::uint32_t> own_team = 0;
constinit std::atomic<bool> sought_slot = false;
constinit std::atomic<bool> watching_forks = false;
constinit Doorbell doorbell;

Place place_in(const page::Slot& slot) {
    return {slot.rank, slot.local_rank, slot.local_ranks, slot.step, slot.portion};
}

page::Slot* find_slot(page::Page& page, pid_t pid) {
    if (pid <= 0) return nullptr;
    const std::span used(page.slots.data(), std::min(page.tickets.load(), page::max_slots));
    const auto found = std::ranges::find(used, pid, [](auto& slot) { return slot.pid.load(); });
    return found == used.end() ? nullptr : &*found;
}

page::Slot* lock_vacant_slot(page::Page& page, std::uint32_t ticket, pid_t pid) {
    for (std::uint32_t step = 0; step < page::max_slots; ++step) {
        page::Slot& slot = page.slots[(ticket + step) % page::max_slots];
        pid_t holder = slot.pid.load();
        if (is_vacant(holder) && slot.pid.compare_exchange_strong(holder, -pid)) return &slot;
    }
    return nullptr;
}

page::Meter& meter_of(page::Page& page, const page::Slot& slot) {
    return page.meters[&slot - page.slots.data()];
}

void clear(page::Meter& meter) {
    meter.lap_count = 0;
    meter.totals = {};
    meter.iterations = 0;
    meter.in_mpi_since = 0;
}

page::Slot* fill_slot(page::Page& page, std::uint32_t team) {
    const pid_t pid = getpid();
    const Place& place = environment().place;
    page::Slot* slot = find_slot(page, pid);
    if (slot != nullptr && place_in(*slot) == place) {
        meter_of(page, *slot).in_mpi_since = 0;
        slot->team.store(team);
        return slot;
    }

    const std::uint32_t ticket = page.tickets.fetch_add(1);
    if (slot == nullptr || slot->pid.exchange(-pid) != pid) {
        slot = lock_vacant_slot(page, ticket, pid);
    }
    if (slot == nullptr) return nullptr;
    clear(meter_of(page, *slot));
    slot->ticket = ticket;
    slot->rank = place.rank;
    slot->local_rank = place.local_rank;
    slot->local_ranks = place.local_ranks;
    slot->step = place.step;
    slot->portion = place.portion;
    slot->team.store(team);
    slot->pid.store(pid);
    return slot;
}

void forget_parents_slot() {
    own_slot = nullptr;
    own_team = 0;
    sought_slot = false;
    doorbell.reset();
}

[[gnu::cold, gnu::noinline]] void take_slot(page::Page& page, std::uint32_t team) {
    const KeepErrno keep_errno;
    if (!watching_forks.exchange(true)) pthread_atfork(nullptr, nullptr, forget_parents_slot);
    if (sought_slot.exchange(true)) return;
    own_slot = fill_slot(page, team);
    if (own_slot != nullptr) ring_doorbell(page);
}

}  // namespace

bool is_vacant(pid_t holder) {
    if (holder == 0 || holder == std::numeric_limits<pid_t>::min()) return true;
    const KeepErrno keep_errno;
    return syscall(SYS_kill, std::abs(holder), 0) != 0 && errno == ESRCH;
}

bool continues_a_rank(page::Page& page) {
    return std::ranges::any_of(std::array{getpid(), getppid()}, [&](pid_t pid) {
        const page::Slot* slot = find_slot(page, pid);
        return slot != nullptr && place_in(*slot) == environment().place;
    });
}

void announce_rank(page::Page& page) {
    take_slot(page, 0);
}

page::Meter* own_meter(page::Page& page) {
    take_slot(page, 0);
    const page::Slot* slot = own_slot.load();
    return slot == nullptr ? nullptr : &meter_of(page, *slot);
}

void publish_team(page::Page& page, std::uint32_t threads) {
    if (own_team.load(std::memory_order_relaxed) == threads) [[likely]]
        return;
    page::Slot* slot = own_slot.load(std::memory_order_acquire);
    if (slot == nullptr) {
        if (!sought_slot.load(std::memory_order_relaxed)) take_slot(page, threads);
        return;
    }
    own_team.store(threads, std::memory_order_relaxed);
    if (slot->team.exchange(threads) != threads) doorbell.ring(page);
}

}  // namespace tercet::hooks

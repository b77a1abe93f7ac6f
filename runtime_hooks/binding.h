// Which CPUs a thread gets when the application, its launcher or its runtime asks for some.
//
// The agent re-pins threads from outside when a plan changes. Our part is never to undo that.
#pragma once

#include <concepts>
#include <cstddef>

#include "runtime_hooks/cpu_set.h"
#include "runtime_hooks/page.h"
#include "runtime_hooks/share.h"

namespace tercet::hooks {

/// The part of `wanted` that lies in the share, or else all of the share. In a malleable job it is
/// always all: threads pinned for one share would pile up in the next.
CpuSet grant(const page::Page& page, const OwnShare& share, const CpuSet& wanted);

/// Hands `set_mask` the grant for `wanted`. False if there is none or `set_mask` refused it.
bool bind(page::Page& page, const CpuSet& wanted, std::predicate<CpuSet> auto set_mask) {
    for (int attempt = 0; attempt < max_plan_retries; ++attempt) {
        const auto share = read_share(page);
        if (!share || !set_mask(grant(page, *share, wanted))) return false;
        // If a plan came meanwhile, we may have written over the agent's pinning for it.
        std::atomic_thread_fence(std::memory_order_seq_cst);
        if (page.generation.load() == share->generation) break;
    }
    return true;
}

/// Binds a rank that is starting, and so has one thread.
void bind_rank(page::Page& page);

/// In a malleable job, adds CPUs to the mask that libgomp is shown until it has one for each thread
/// of the launch team. libgomp counts them once, and all but stops spinning while it has more
/// threads than that, which makes short regions slow after the job has grown.
void show_room_to_grow(cpu_set_t* mask, std::size_t size);

}  // namespace tercet::hooks

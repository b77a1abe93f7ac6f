#include "runtime_hooks/routine.h"

#include "runtime_hooks/allocation.h"
#include "runtime_hooks/body_profile.h"
#include "runtime_hooks/job_page.h"
#include "runtime_hooks/lending.h"
#include "runtime_hooks/loader.h"
#include "runtime_hooks/meter.h"
#include "runtime_hooks/rehearsal.h"
#include "runtime_hooks/slot.h"

namespace tercet::hooks {
namespace {

/// libomp's latest answer to `omp_get_max_threads`, which takes it 25 ns.
struct Setting {
    int (*max_threads)() = nullptr;
    int threads = 0;
    int uses_left = 0;
};
constinit thread_local Setting setting;

/// A change that goes past the hooks, as by `dlsym`, is missed for at most so many brief regions.
constexpr int uses_of_a_setting = 15;

int remembered_setting(const Routine& routine) {
    if (setting.max_threads != routine.max_threads || setting.uses_left-- == 0) {
        setting = {routine.max_threads, routine.max_threads(), uses_of_a_setting};
    }
    return setting.threads;
}

bool still_holds(const BodyProfile& profile, const page::Page& page, Abi abi) {
    const Routine& routine = profile.routine;
    if (routine.team.generation != page.generation.load() ||
        routine.unload_count != unload_count.load() || !is_unattended()) {
        return false;
    }
    // Only now is the runtime known to be loaded still. A region that is passed on as it came runs
    // as it would without us, so for that the meter's word that it is outermost will do.
    const bool is_resized = routine.team.num_threads != routine.requested;
    if (is_resized && routine.nesting_level() != 0) return false;
    if (routine.requested != unspecified_team) return true;
    const bool may_remember = abi == Abi::llvm && !is_resized && profile.is_brief();
    const int usual = may_remember ? remembered_setting(routine) : routine.max_threads();
    return usual == static_cast<int>(routine.team.most_threads);
}

}  // namespace

void forget_team_setting() {
    setting = {};
}

void learn_routine(BodyProfile& profile, const CallSite& site, std::uint32_t requested, Team team,
                   bool has_turns) {
    if (site.kind != CallerKind::application || team.is_promised || is_lending_in_use() ||
        is_rehearsal(*job_page())) {
        return;
    }
    profile.routine = {.entry = site.entry,
                       .target = site.target,
                       .nesting_level = site.nesting_level,
                       .max_threads = site.max_threads,
                       .requested = requested,
                       .unload_count = unload_count.load(),
                       .team = team,
                       .has_turns = has_turns};
}

BodyProfile* begin_routine(const char* entry, const void* body, std::uint32_t requested, Abi abi) {
    Meter* meter = Meter::if_this_thread_has_it();
    if (meter == nullptr || meter->activity() != Activity::serial) return nullptr;
    BodyProfile& profile = place_of_profile(body);
    const Routine& routine = profile.routine;
    if (profile.body != body || routine.entry != entry || routine.requested != requested ||
        !still_holds(profile, meter->page(), abi)) {
        return nullptr;
    }
    if (routine.has_turns) {
        if (profile.is_long() || lottery.is_due()) return nullptr;
        lottery.pass(profile);
    }
    publish_team(meter->page(), routine.team.threads);
    meter->begin_region(body, routine.team.threads, routine.team.most_threads);
    return &profile;
}

void end_routine(BodyProfile& profile) {
    Meter* meter = Meter::if_this_thread_has_it();
    if (meter == nullptr || meter->activity() != Activity::region) return;  // It has forked.
    const Nanoseconds time = meter->stop_region();
    profile.time = blend(profile.time, time);
    meter->end_region(time, {profile.busy_share});
}

}  // namespace tercet::hooks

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

bool still_holds(const Routine& routine, const page::Page& page) {
    if (routine.team.generation != page.generation.load() ||
        routine.unload_count != unload_count.load() || !is_unattended()) {
        return false;
    }
    // Only now is the runtime known to be loaded still.
    return routine.nesting_level() == 0 &&
           (routine.requested != unspecified_team ||
            routine.max_threads() == static_cast<int>(routine.team.most_threads));
}

}  // namespace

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

BodyProfile* begin_routine(const char* entry, const void* body, std::uint32_t requested) {
    Meter* meter = Meter::if_this_thread_has_it();
    if (meter == nullptr || meter->activity() != Activity::serial) return nullptr;
    BodyProfile& profile = place_of_profile(body);
    const Routine& routine = profile.routine;
    if (profile.body != body || routine.entry != entry || routine.requested != requested ||
        !still_holds(routine, meter->page())) {
        return nullptr;
    }
    if (routine.has_turns) {
        if (profile.is_long() || lottery.is_due()) return nullptr;
        lottery.pass(profile.time);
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

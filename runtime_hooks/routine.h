// The short way through the hooks, for a region that is just like the last with its body.
// It repeats what `Region` decided then, for as long as nothing that went into that has changed.
#pragma once

#include <cstdint>

#include "runtime_hooks/call_site.h"
#include "runtime_hooks/team.h"

namespace tercet::hooks {

struct BodyProfile;

struct Routine {
    const char* entry = nullptr;
    void* target = nullptr;
    int (*nesting_level)() = nullptr;
    int (*max_threads)() = nullptr;
    std::uint32_t requested = 0;
    std::uint32_t unload_count = 0;
    Team team;
    bool has_turns = false;  ///< Whether its threads are ever timed one by one.
};

/// For the metered thread, once it has chosen `team`.
void learn_routine(BodyProfile& profile, const CallSite& site, std::uint32_t requested, Team team,
                   bool has_turns);

/// The calling thread is about to change the size of its teams.
void forget_team_setting();

/// Null if the region needs a `Region`. Otherwise start it through `profile->routine.target` with
/// that routine's team, and call `end_routine` once the team has joined.
BodyProfile* begin_routine(const char* entry, const void* body, std::uint32_t requested, Abi abi);
void end_routine(BodyProfile& profile);

}  // namespace tercet::hooks

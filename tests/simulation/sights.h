// What must happen in some seeds, lest a promise be kept only because it is never put to the test.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace tercet::simulation {

inline constexpr auto sight_names = std::to_array<std::string_view>({
    // Faults
    "lost frame",
    "repeated frame",
    "reordered frame",
    "partition",
    "congestion",
    "kill",
    "discarded transaction",
    "failed commit",
    "freeze",
    "reboot",
    "end outlived a reboot",
    "clock jumped forwards",
    "clock jumped backwards",
    "failed command",
    "failed prolog",
    "failed probe",
    // Attempts
    "start",
    "end",
    "start across nodes",
    "second attempt",
    "resize",
    "suspension",
    "resumption",
    "preemption",
    "warning",
    "signal",
    "timeout",
    "out of memory",
    "lapsed lease",
    "size zero",
    "device",
    "exclusive",
    "given up",
    "late outcome",
    // What jobs wait for
    "dependency held",
    "dependency never held",
    "singleton",
    "time to begin came",
    "hold",
    "update",
    "full throttle",
    "full limit",
    "full transfers",
    "start before a reservation",
    "start in a reservation",
    "windfall",
    // Operators
    "drain",
    "revocation",
    "reload",
    // Flows and notices
    "step after step",
    "step tried again",
    "held flow",
    "workflow completed",
    "stage-in",
    "stage-out",
    "notice",
    // Charges
    "exact charge",
    "exact charge across a jump",
    "balance",
    "fair share",
    "member's charge",
    // Grids
    "move",
    "refusal",
    "batch start",
    "batch twin",
    "batch amnesia",
    "batch omission",
    "batch cancellation",
    "batch timeout",
});

/// One of those names, checked by the compiler.
struct Sight {
    consteval Sight(const char* name)
        : index(&sight_names.at(std::ranges::find(sight_names, name) - sight_names.begin()) -
                sight_names.data()) {}

    std::size_t index;
};

using Sightings = std::array<std::int64_t, sight_names.size()>;

}  // namespace tercet::simulation

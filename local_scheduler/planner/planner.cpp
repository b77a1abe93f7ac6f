#include "local_scheduler/planner/planner.h"

#include <algorithm>

namespace tercet {

Slots Planner::earliest(const Request& request, Instant from, const Deferral& defer) const {
    const Instant start = first_start(request, from, defer);
    Slots slots;
    if (start == never) return slots;
    for (NodeIndex node = 0; node < profiles_.size(); ++node) {
        look_ahead_of(node);
        const Slot slot{node, start, start + request.duration,
                        request.of(profiles_[node].capacity)};
        if (request.allows(node) && fits(slot) && (!defer || defer(request, node, start) == start))
            slots.push_back(slot);
    }
    if (slots.size() > request.nodes) {
        const auto surplus = slots.begin() + static_cast<std::ptrdiff_t>(request.nodes);
        std::ranges::partial_sort(slots, surplus, {}, [&](const Slot& slot) {
            return std::pair{profiles_[slot.node].free_at(start).cores, slot.node};
        });
        slots.erase(surplus, slots.end());
    }
    return slots;
}

Instant Planner::first_start(const Request& request, Instant from, const Deferral& defer) const {
    if (request.nodes == 0 || request.nodes > profiles_.size()) return never;
    if (request.nodes == 1) {
        Instant best = never;
        for (NodeIndex node = 0; node < profiles_.size() && best > from; ++node)
            best = std::min(best, first_start_on(node, request, from, best, defer));
        return best;
    }

    // No start is possible before enough nodes have had their first chance. By then the chance of
    // some may have passed, so ask again from there.
    std::vector<Instant> starts(profiles_.size());
    const auto last_needed = starts.begin() + static_cast<std::ptrdiff_t>(request.nodes - 1);
    for (;; from = *last_needed) {
        for (NodeIndex node = 0; node < profiles_.size(); ++node)
            starts[node] = first_start_on(node, request, from, never, defer);
        std::ranges::nth_element(starts, last_needed);
        if (*last_needed == from || *last_needed == never) return *last_needed;
    }
}

Instant Planner::first_start_on(NodeIndex node, const Request& request, Instant from,
                                Instant latest, const Deferral& defer) const {
    look_ahead_of(node);
    if (!request.allows(node)) return never;
    const Profile& profile = profiles_[node];
    while (true) {
        const Instant start =
            profile.earliest(from, request.duration, request.of(profile.capacity), latest);
        if (!defer || start == never) return start;
        from = defer(request, node, start);
        if (from == start) return start;
        if (from == never || from > latest) return never;
    }
}

}  // namespace tercet

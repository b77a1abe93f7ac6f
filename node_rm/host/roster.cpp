#include "node_rm/host/roster.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace tercet {

std::vector<Candidate> choose_roster(std::vector<Candidate> candidates, bool job_has_ended) {
    const auto latest = std::ranges::max_element(candidates, {}, [](const Candidate& candidate) {
        const Registration& said = candidate.registration;
        return std::tuple{candidate.is_alive, said.place.is_rank(), said.ticket};
    });
    if (latest == candidates.end() || (!latest->is_alive && !job_has_ended)) return {};

    const RankPlace launch = latest->registration.place;
    if (!launch.is_rank()) {
        if (!latest->is_alive) return {*latest};
        std::erase_if(candidates, [](const Candidate& candidate) { return !candidate.is_alive; });
        return candidates;
    }

    const auto merit = [](const Candidate& candidate) {
        const Registration& said = candidate.registration;
        const std::int64_t ticket = said.ticket;
        return std::tuple{candidate.is_alive, said.team > 0, said.team > 0 ? ticket : -ticket};
    };
    std::map<std::uint32_t, Candidate> by_rank;
    for (const Candidate& candidate : candidates) {
        const RankPlace& place = candidate.registration.place;
        if (!place.is_rank() || place.local_ranks != launch.local_ranks) continue;
        Candidate& chosen = by_rank.try_emplace(place.rank, candidate).first->second;
        if (merit(candidate) > merit(chosen)) chosen = candidate;
    }
    std::vector<Candidate> roster;
    roster.reserve(by_rank.size());
    for (const auto& [rank, candidate] : by_rank) roster.push_back(candidate);
    return roster;
}

}  // namespace tercet

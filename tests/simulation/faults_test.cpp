// TERCET_SEEDS says how many seeds to run, and TERCET_FIRST_SEED where to begin. A single seed also
// tells all that happens in it. scripts/faults sets both.
#include <cstdlib>

#include <gmock/gmock.h>

#include "common/parse.h"
#include "common/text.h"
#include "tests/simulation/trial.h"

namespace tercet::simulation {
namespace {

/// Within which whatever is looked for must turn up.
constexpr std::uint64_t seeds_to_search = 1000;

std::uint64_t setting(const char* name, std::uint64_t fallback) {
    const char* text = std::getenv(name);
    return text ? whole_number(text).value() : fallback;
}

void add_to(Sightings& total, const Sightings& more) {
    std::ranges::transform(total, more, total.begin(), std::plus{});
}

TEST(Faults, NoSeedBreaksAnInvariant) {
    const std::uint64_t first = setting("TERCET_FIRST_SEED", 0);
    const std::uint64_t count = setting("TERCET_SEEDS", 500);
    Sightings total{};
    Duration length{};
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
        const TrialResult result = run_trial(seed, Bug::none, count == 1);
        if (!result.violations.empty())
            ADD_FAILURE() << "Seed " << seed << ": " << result.violations.front();
        add_to(total, result.sightings);
        length += result.length;
    }
    fmt::print("{} seeds, {} of virtual time: {} starts, {} kills, {} lost frames\n", count,
               to_string(length), total[Sight{"start"}.index], total[Sight{"kill"}.index],
               total[Sight{"lost frame"}.index]);
}

TEST(Faults, EachKindReallyStrikesAndEachFeatureIsReallyUsed) {
    Sightings total{};
    for (std::uint64_t seed = 0; seed < seeds_to_search && std::ranges::min(total) == 0; ++seed)
        add_to(total, run_trial(seed).sightings);
    for (std::size_t sight = 0; sight < total.size(); ++sight)
        EXPECT_GT(total[sight], 0) << sight_names[sight];
}

TEST(Faults, ASeedReplaysExactly) {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        const TrialResult first = run_trial(seed);
        const TrialResult again = run_trial(seed);
        EXPECT_EQ(first.sightings, again.sightings);
        EXPECT_EQ(first.length, again.length);
    }
}

struct PlantedBug {
    const char* name;
    Bug bug;
    const char* symptom;
};

class Planted : public testing::TestWithParam<PlantedBug> {};

TEST_P(Planted, BugIsCaught) {
    for (std::uint64_t seed = 0; seed < seeds_to_search; ++seed) {
        for (const std::string& violation : run_trial(seed, GetParam().bug).violations) {
            if (violation.find(GetParam().symptom) != std::string::npos) return;
        }
    }
    FAIL() << "No seed says: " << GetParam().symptom;
}

constexpr auto planted_bugs = std::to_array<PlantedBug>({
    {"NodeForgetsClaims", Bug::node_forgets_claims, "launched twice"},
    {"NodeIgnoresLeases", Bug::node_ignores_leases, "two live attempts"},
    {"NodeIgnoresShrinking", Bug::node_ignores_shrinking, "a core is owned twice"},
    {"BrokerForgetsKeys", Bug::broker_forgets_keys, "made by a retry"},
    {"BrokerForgetsSteps", Bug::broker_forgets_steps, "repeated a step"},
    {"BrokerForgetsNotices", Bug::broker_forgets_notices, "never had its notice"},
    {"SiteForgetsCharges", Bug::site_forgets_charges, "was charged 0 times"},
    {"SiteForgetsDrains", Bug::site_forgets_drains, "drained node"},
    {"SiteIgnoresCancels", Bug::site_ignores_cancels, "outlived its cancellation"},
    {"SiteIgnoresDependencies", Bug::site_ignores_dependencies, "before its dependency held"},
    {"SiteIgnoresBegin", Bug::site_ignores_begin, "began before its time"},
    {"SiteIgnoresThrottles", Bug::site_ignores_throttles, "throttle"},
    {"SiteSharesDevices", Bug::site_shares_devices, "a device is owned twice"},
});

INSTANTIATE_TEST_SUITE_P(Faults, Planted, testing::ValuesIn(planted_bugs),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace tercet::simulation

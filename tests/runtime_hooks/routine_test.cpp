// Regions that take the short way. Of times only lower bounds are asserted, which a busy machine
// cannot break.
#include <filesystem>
#include <optional>

#include <gmock/gmock.h>

#include "runtime_hooks/clock.h"
#include "tests/runtime_hooks/fake_agent.h"

namespace tercet::hooks::test {
namespace {

/// A program on one thread that has run nothing but empty regions so far.
class AmidBriefRegions : public testing::TestWithParam<const char*> {
protected:
    void SetUp() override {
        if (!std::filesystem::exists(probe(GetParam()))) GTEST_SKIP() << "needs clang and libomp";
        app.emplace(agent.start({probe(GetParam())}));
        app->ask("brief 200");
    }

    const page::Meter& meter() const { return agent.meter_of(app->pid()); }

    /// What `commands` add to one of the totals.
    Nanoseconds added_to(std::uint64_t page::Times::* total,
                         std::initializer_list<const char*> commands) {
        const Nanoseconds before = meter().totals.*total;
        for (const char* command : commands) app->ask(command);
        return meter().totals.*total - before;
    }

    FakeAgent agent{JobKind::malleable, cores(1)};
    std::optional<Process> app;
};

TEST_P(AmidBriefRegions, LapsAreWholeIterationsThatAddUp) {
    while (meter().lap_count < 4) app->ask("brief 20");
    for (const page::Lap& lap : laps_in(meter())) {
        EXPECT_GE(lap.wall, 10 * millisecond);
        EXPECT_EQ(lap.times.regions, lap.iterations);
        EXPECT_EQ(lap.times.serial + lap.times.parallel, lap.wall);
        EXPECT_EQ(lap.times.capacity, lap.times.parallel);
    }
    EXPECT_EQ(added_to(&page::Times::regions, {"brief 3"}), 1'500);
}

TEST_P(AmidBriefRegions, ASuddenLongRegionIsParallel) {
    EXPECT_GE(added_to(&page::Times::parallel, {"sudden-region 1"}), 99 * millisecond);
}

TEST_P(AmidBriefRegions, ASuddenSerialStretchIsSerial) {
    EXPECT_GE(added_to(&page::Times::serial, {"serial 50", "brief 1"}), 99 * millisecond);
}

TEST_P(AmidBriefRegions, RareLongerRegionsAreParallel) {
    EXPECT_GE(added_to(&page::Times::parallel, {"brief-then-region 1000"}), 400 * millisecond);
}

TEST_P(AmidBriefRegions, RareSerialStretchesAreSerial) {
    EXPECT_GE(added_to(&page::Times::serial, {"brief-then-serial 400"}), 160 * millisecond);
}

TEST_P(AmidBriefRegions, ANewPlanAppliesFromTheNextRegion) {
    for (const int count : {2, 1, 3, 1}) {
        agent.publish(cores(count));
        app->ask("one-brief 1");
        EXPECT_EQ(agent.slot_of(app->pid())->team, count);
        app->ask("brief 4");
    }
}

TEST_P(AmidBriefRegions, ANewSettingAppliesFromTheNextRegion) {
    agent.publish(cores(3));
    for (const auto& [wanted, team] : {std::pair{2, 2}, {4, 3}, {3, 3}}) {
        app->ask("brief-then-set " + std::to_string(wanted));
        EXPECT_EQ(agent.slot_of(app->pid())->team, team);
    }
}

INSTANTIATE_TEST_SUITE_P(Runtimes, AmidBriefRegions, testing::Values("timed", "clang_timed"),
                         [](const auto& test) { return test.param; });

TEST(AmidBriefRegionsOfATeam, EachIsCountedAtOnce) {
    const FakeAgent agent(JobKind::malleable, cores(2));
    Process app = agent.start({probe("timed")});
    app.ask("brief 3");
    EXPECT_EQ(agent.meter_of(app.pid()).totals.regions, 1'500);
}

class AmidBriefRegionsOfARank : public testing::TestWithParam<int> {};

INSTANTIATE_TEST_SUITE_P(Teams, AmidBriefRegionsOfARank, testing::Values(1, 2));

TEST_P(AmidBriefRegionsOfARank, TheTotalsAddUpAtAnMpiCall) {
    const FakeAgent agent(JobKind::malleable, cores(GetParam()));
    Process app = agent.start({probe("rank")}, rank(0, 1));
    const page::Meter& meter = agent.meter_of(app.pid());
    Nanoseconds origin = 0;
    for (int round = 0; round < 20; ++round) {
        app.ask("brief 20");
        ASSERT_EQ(app.ask("block"), "blocked");
        const page::Times& totals = meter.totals;
        const Nanoseconds start = meter.in_mpi_since - totals.serial - totals.parallel - totals.mpi;
        if (round == 0) origin = start;
        EXPECT_EQ(start, origin);
        app.ask("");
    }
}

}  // namespace
}  // namespace tercet::hooks::test

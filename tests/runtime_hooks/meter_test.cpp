// What the hooks measure of OpenMP programs. Exact times are asserted only on virtual CPUs, where
// they are CPU times and a busy machine cannot stretch them.
#include <filesystem>

#include <gmock/gmock.h>

#include "tests/runtime_hooks/fake_agent.h"

namespace tercet::hooks::test {
namespace {

constexpr double piece = 2e6;  // What the probe computes at a time.

double pieces(std::uint64_t nanoseconds) {
    return static_cast<double>(nanoseconds) / piece;
}

TEST(Meter, OnVirtualCpusARegionLastsAsLongAsItsBusiestThread) {
    FakeAgent agent(JobKind::rigid, cores(4));
    agent.page().virtual_cpus = 1;
    Process app = agent.start({probe("timed")});
    app.ask("step 20");
    const page::Times& totals = agent.meter_of(app.pid()).totals;
    EXPECT_EQ(totals.regions, 40);
    EXPECT_NEAR(pieces(totals.serial), 20, 5);
    EXPECT_NEAR(pieces(totals.parallel), 40, 10);
    EXPECT_EQ(totals.capacity, 4 * totals.parallel);
    EXPECT_NEAR(pieces(totals.work), 20 * (4 + 1), 20);
    EXPECT_EQ(totals.mpi, 0);
}

TEST(Meter, IdleThreadsAreCapacityButNotWork) {
    const FakeAgent agent(JobKind::rigid, cores(4));
    Process app = agent.start({probe("timed")});
    app.ask("lopsided 20");
    const page::Times& totals = agent.meter_of(app.pid()).totals;
    EXPECT_EQ(totals.capacity, 4 * totals.parallel);
    EXPECT_GE(pieces(totals.work), 19.9);
    EXPECT_LT(totals.work, totals.capacity / 2);
}

TEST(Meter, WaitingAtABarrierIsNotWork) {
    for (const char* program : {"timed", "clang_timed"}) {
        if (!std::filesystem::exists(probe(program))) continue;
        for (const char* bind_now : {"", "1"}) {
            for (const std::string construct : {"single", "loop", "sections"}) {
                SCOPED_TRACE(construct + " in " + program + ", LD_BIND_NOW=" + bind_now);
                const FakeAgent agent(JobKind::rigid, cores(4));
                Process app = agent.start({probe(program)}, {{"LD_BIND_NOW", bind_now}});
                app.ask(construct + " 20");
                const page::Times& totals = agent.meter_of(app.pid()).totals;
                EXPECT_GE(pieces(totals.work), 19.5);
                EXPECT_LT(totals.work, totals.capacity / 2);
            }
        }
    }
}

TEST(Meter, EveryEntryIsOneRegionAndNestedOnesAreNone) {
    const FakeAgent agent(JobKind::rigid, cores(4));
    Process app = agent.start({probe("c")});
    app.ask("nested");
    const page::Times& totals = agent.meter_of(app.pid()).totals;
    std::uint64_t regions = 1;
    for (const std::string entry :
         {"", "_start", "_reductions", "_sections_start", "_loop_dynamic", "_loop_runtime_start"}) {
        EXPECT_EQ(app.ask("entry GOMP_parallel" + entry), "4");
        EXPECT_EQ(totals.regions, ++regions) << entry;
    }
    EXPECT_LE(totals.work, totals.capacity);
}

TEST(Meter, LapsHoldWholeIterationsUnderOnePlan) {
    FakeAgent agent(JobKind::malleable, cores(1));
    Process app = agent.start({probe("timed")});
    app.ask("step 8");
    agent.publish(cores(2));
    app.ask("step 8");

    const auto laps = laps_in(agent.meter_of(app.pid()));
    ASSERT_GE(laps.size(), 4);
    EXPECT_EQ(laps.front().generation, 1);
    EXPECT_EQ(laps.back().generation, 2);
    for (const page::Lap& lap : laps) {
        EXPECT_EQ(lap.pattern, laps.front().pattern);
        EXPECT_EQ(lap.most_threads, 4);
        EXPECT_EQ(lap.times.regions, 2 * lap.iterations);
        EXPECT_EQ(lap.times.serial + lap.times.parallel, lap.wall);
        EXPECT_EQ(lap.times.capacity, lap.generation * lap.times.parallel);
    }
}

TEST(Meter, RingsWhenThereAreLapsToJudge) {
    const FakeAgent agent(JobKind::rigid, cores(4));
    Process app = agent.start({probe("timed")});
    app.ask("even 1");
    FakeAgent::doorbell_rang();
    const page::Meter& meter = agent.meter_of(app.pid());
    std::vector<std::uint32_t> rung_at;
    while (meter.lap_count <= 2 * page::laps_to_judge) {
        app.ask("even 1");
        if (FakeAgent::doorbell_rang()) rung_at.push_back(meter.lap_count);
    }
    EXPECT_THAT(rung_at, testing::ElementsAre(page::laps_to_judge, 2 * page::laps_to_judge));
}

TEST(Meter, FollowsOneThreadAndThenTheNext) {
    const FakeAgent agent(JobKind::rigid, cores(4));
    Process app = agent.start({probe("timed")});
    app.ask("threads 1");
    const page::Times& totals = agent.meter_of(app.pid()).totals;
    const std::uint64_t by_others = totals.regions;
    EXPECT_GE(by_others, 100);
    app.ask("empty 7");
    app.ask("threads 1");
    EXPECT_EQ(totals.regions, by_others + 7);
}

TEST(Meter, CountsTheSerialCodeAtTheEnd) {
    const FakeAgent agent(JobKind::rigid, cores(4));
    Process app = agent.start({probe("timed")});
    app.ask("empty 1");
    const page::Meter& meter = agent.meter_of(app.pid());
    app.ask("serial 10");
    app.finish();
    EXPECT_GE(pieces(meter.totals.serial), 9.9);
}

TEST(Meter, AnExecGoesOnCountingAndAChildStartsAfresh) {
    const FakeAgent agent(JobKind::malleable, cores(1));
    Process app = agent.start({probe("timed")});
    app.ask("empty 3");
    ASSERT_EQ(app.ask("exec"), "ready");
    app.ask("empty 2");
    const pid_t child = std::stoi(app.ask("fork"));
    app.ask("empty 4");
    EXPECT_EQ(agent.meter_of(app.pid()).totals.regions, 5);
    EXPECT_EQ(agent.meter_of(child).totals.regions, 4);
}

TEST(Meter, IsClearedWithItsSlot) {
    FakeAgent agent(JobKind::rigid, cores(1));
    page::Meter& stale = agent.page().meters[0];
    stale.totals.mpi = stale.iterations = stale.in_mpi_since = stale.lap_count = 9;
    const Process app = agent.start({probe("plain")}, rank(0, 1));
    ASSERT_EQ(&agent.meter_of(app.pid()), &stale);
    EXPECT_EQ(stale.totals.mpi + stale.iterations + stale.in_mpi_since + stale.lap_count, 0);
}

}  // namespace
}  // namespace tercet::hooks::test

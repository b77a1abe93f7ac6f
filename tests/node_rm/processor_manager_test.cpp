#include "tests/node_rm/test_node.h"

namespace tercet {
namespace {

TEST(ProcessorManager, ShrinksTheYoungestFirstAndRegrowsTheOldestFirst) {
    TestNode node{8};
    const AttemptId older = node.launch(malleable(1, 5));
    const AttemptId younger = node.launch(malleable(1, 5));
    const AttemptId small = node.launch(rigid(1));
    EXPECT_EQ(node.cores(younger), 2_cores);
    node.launch(rigid(3));
    EXPECT_EQ(node.cores(older), 3_cores);
    EXPECT_EQ(node.cores(younger), 1_cores);

    node.end(small);
    node.order({.forgets = {small}});
    EXPECT_EQ(node.cores(older), 4_cores);
    EXPECT_EQ(node.cores(younger), 1_cores);
}

TEST(ProcessorManager, RegrowsWithoutItsSiteAfterAShortWait) {
    TestNode node{2};
    const AttemptId solver = node.launch(malleable(1, 2));
    node.end(node.launch(rigid(1)));
    node.wait(ProcessorManager::regrowth_delay - 1us);
    EXPECT_EQ(node.cores(solver), 1_cores);
    node.wait(1us);
    EXPECT_EQ(node.cores(solver), 2_cores);
}

TEST(ProcessorManager, DeclinesALaunchWhoseRoomHasGone) {
    TestNode node{2};
    const AttemptId solver = node.launch(malleable(1, 2));
    node.manager().on_observation({.attempt = solver, .fixed_because = "static"}, node.now);
    const AttemptId late = node.launch(rigid(1));
    EXPECT_EQ(node.cores(solver), 2_cores);
    EXPECT_THAT(node.manager().take_report()->declined, ElementsAre(late));
}

TEST(ProcessorManager, ReclaimsNothingFromAJobUntilItsRanksHaveBeenSeen) {
    TestNode node{4};
    const AttemptId solver = node.launch(malleable(1, 4));
    node.manager().on_observation({.attempt = solver, .awaits_ranks = true}, node.now);
    EXPECT_EQ(node.manager().take_report()->load.reclaimable, 0_cores);

    node.order({.resizes = {{solver, {1_cores, 3_cores}}}});
    EXPECT_EQ(node.cores(solver), 3_cores);
    node.manager().on_observation({.attempt = solver}, node.now);
    EXPECT_EQ(node.manager().take_report()->load.reclaimable, 2_cores);
}

TEST(ProcessorManager, ResizesAJobThatClaimsAbsurdlyManyRanks) {
    for (const std::uint32_t ranks : {0x7fffffffU, 0x80000000U, 0xffffffffU}) {
        TestNode node{4, {Sharing::efficiency}};
        const AttemptId liar = node.launch(malleable(1, 4));
        node.manager().on_observation({.attempt = liar, .ranks = ranks}, node.now);
        node.launch(rigid(1));
        EXPECT_EQ(node.cores(liar), 3_cores);
    }
}

TEST(ProcessorManager, ChargesTimeOnFewerCoresProRata) {
    TestNode node{4};
    const Instant start = node.now.steady;
    const AttemptId solver = node.launch(malleable(1, 4), 60min);
    EXPECT_EQ(node.grants[solver].clock.deadline(), start + 60min);

    node.wait(20min);
    const AttemptId other = node.launch(moldable(3, 6), 10min);
    EXPECT_EQ(node.grants[solver].clock.deadline(), start + 20min + 4 * 40min);
    EXPECT_EQ(node.grants[other].clock.deadline(), start + 20min + 2 * 10min);

    node.wait(8min);
    node.end(other);
    node.order({.forgets = {other}});
    EXPECT_EQ(node.grants[solver].clock.deadline(), start + 28min + 38min);
}

TEST(Suspension, FreesCoresAndStopsTheClock) {
    TestNode node{4};
    const Instant start = node.now.steady;
    const AttemptId paused = node.launch(rigid(3), 60min);
    const Cores pool = node.grants[paused].pool;
    const AttemptId solver = node.launch(malleable(1, 4));
    node.wait(10min);
    node.suspend(paused);
    EXPECT_EQ(node.cores(solver), 4_cores);
    EXPECT_EQ(node.grants[paused].clock.deadline(), never);

    node.wait(5h);
    node.resume(paused);
    EXPECT_EQ(node.grants[paused].pool, pool);
    EXPECT_EQ(node.cores(solver), 1_cores);
    EXPECT_EQ(node.grants[paused].clock.deadline(), start + 5h + 60min);
}

TEST(Suspension, LetsNoNewJobAheadOfOneThatWaitsToResume) {
    TestNode node{4};
    const AttemptId paused = node.launch(rigid(3));
    node.suspend(paused);
    const AttemptId other = node.launch(rigid(2));
    node.resume(paused);
    EXPECT_TRUE(node.grants[paused].is_suspended());
    EXPECT_EQ(node.manager().load().available(), 0_cores);

    node.end(other);
    node.wait(ProcessorManager::regrowth_delay);
    EXPECT_EQ(node.cores(paused), 3_cores);
    EXPECT_EQ(node.manager().load().available(), 1_cores);
}

TEST(Suspension, ResumesAMalleableJobOnWhatThereIs) {
    TestNode node{4};
    const AttemptId solver = node.launch(malleable(1, 4), 60min);
    node.suspend(solver);
    node.launch(rigid(3));
    node.resume(solver);
    EXPECT_EQ(node.cores(solver), 1_cores);
    EXPECT_EQ(node.grants[solver].clock.deadline(), node.now.steady + 4h);
}

TEST(ProcessorManager, TakesOverAJobThatByTheCalendarBeganBeforeTheBoot) {
    const Moment now = moment_at(0s);
    const AttemptId attempt{JobId{1}, 1};
    const Grant grant{.attempt = attempt, .demand = {1_cores, 1_cores}, .pool = {CoreIndex{0}}};
    ProcessorManager manager{{.shape = {"n1", 1_cores, 1024_mb}},
                             carve_node({.allowed = {0}}, {.cpus = 1_cores}, 0).topology,
                             {},
                             {{grant, {.attempt = attempt, .start_time = now.utc - 24h}}},
                             now};
    NodeOutbox out;
    manager.on_orders({.resizes = {{attempt, grant.demand, true}}}, now, out);
    EXPECT_TRUE(out.regrants.at(0).is_suspended());
}

}  // namespace
}  // namespace tercet

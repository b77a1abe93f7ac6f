#include "tests/local_scheduler/test_site.h"

namespace tercet {
namespace {

TEST(Queue, NeverLetsASmallJobOvertakeTheHead) {
    TestSite site{"cpum", {4}};
    const JobId running = site.submit("running", rigid(3));
    const JobId head = site.submit("head", rigid(2, 2));
    site.submit("small", rigid(1));
    EXPECT_THAT(site.started(), ElementsAre("running"));
    EXPECT_EQ(site.job(head).reason, "waiting for 4 cores");

    site.finish(running);
    EXPECT_THAT(site.started(), ElementsAre("running", "head"));
}

// Otherwise a site that has just restarted would have no time to let its nodes rejoin.
TEST(Queue, SetsFewerJobsAsideInAPassTheMoreNodesAreDown) {
    const auto set_aside_in_a_pass = [](std::size_t nodes) {
        TestSite site{"easy", std::vector<int>(nodes, 1)};
        Scheduler& scheduler = site.scheduler();
        for (const NodeStatus& node : scheduler.nodes())
            scheduler.on_node_down(node.shape.name, site.now());
        SiteOutbox out;
        for (std::uint64_t id = 1; id <= 300; ++id) {
            scheduler.on_submission({.id = JobId{id}, .spec = spec_of("job"), .limits = {1min}},
                                    site.now(), out);
        }
        EXPECT_EQ(scheduler.pass(site.now(), out), site.now().steady);
        return std::ranges::count(out.jobs, "waiting for a node to come up", &Job::reason);
    };
    EXPECT_EQ(set_aside_in_a_pass(4), 256);
    EXPECT_EQ(set_aside_in_a_pass(384), 64);
}

TEST(Queue, WaitsForMemoryAsForCores) {
    TestSite site{"cpum", {4}};
    JobSpec hungry = spec_of("hungry");
    hungry.memory = 5120_mb;
    const JobId first = site.submit(hungry);
    const JobId second = site.submit(hungry);
    EXPECT_EQ(site.job(second).reason, "waiting for 5G of memory");
    site.finish(first);
    EXPECT_EQ(site.job(second).state, JobState::running);
}

TEST(Cpum, ShrinksAMalleableJobForANewcomerAndRegrowsIt) {
    TestSite site{"cpum", {8}};
    const JobId solver = site.submit("solver", malleable(2, 8));
    EXPECT_EQ(site.allocation(solver).cores, 8_cores);
    EXPECT_EQ(site.scheduler().nodes().at(0).load.multiprogramming_level(), 7);

    const JobId newcomer = site.submit("newcomer", rigid(5));
    EXPECT_EQ(site.allocation(solver).cores, 3_cores);
    const JobId too_wide = site.submit("too wide", rigid(2));
    EXPECT_EQ(site.job(too_wide).state, JobState::pending);

    site.finish(newcomer);
    site.finish(too_wide);
    EXPECT_EQ(site.allocation(solver).cores, 8_cores);
}

TEST(Cpum, GivesAMoldableJobTheIdleCoresButShrinksNobodyForMore) {
    TestSite site{"cpum", {8}};
    site.submit("solver", malleable(1, 3));
    EXPECT_EQ(site.allocation(site.submit("even", moldable(1, 4, 2))).cores, 4_cores);
    EXPECT_EQ(site.allocation(site.submit("least", moldable(2, 8))).cores, 2_cores);
}

TEST(Fifo, LetsAJobKeepWhatItStartedWith) {
    TestSite site{"fifo", {4}};
    const JobId solver = site.submit("solver", malleable(1, 4));
    site.submit("waits", rigid(1));
    EXPECT_THAT(site.started(), ElementsAre("solver"));
    EXPECT_EQ(site.allocation(solver).cores, 4_cores);
}

TEST(Fifo, TakesBackTheCoresThatAJobGrewInto) {
    TestSite site{"fifo", {4}};
    const JobId first = site.submit("first", rigid(3));
    const JobId solver = site.submit("solver", malleable(1, 4));
    site.finish(first);
    EXPECT_EQ(site.allocation(solver).cores, 4_cores);
    site.submit("next", rigid(3));
    EXPECT_EQ(site.allocation(solver).cores, 1_cores);
}

TEST(Nodes, AreChosenToShrinkNobodyAndKeepLargeGaps) {
    TestSite site{"cpum", {4, 2, 4}};
    EXPECT_EQ(site.allocation(site.submit("solver", malleable(1, 4))).node, "n1");
    EXPECT_EQ(site.allocation(site.submit("small", rigid(2))).node, "n2");
    EXPECT_EQ(site.allocation(site.submit("large", rigid(3))).node, "n3");
    EXPECT_EQ(site.allocation(site.submit("last", rigid(2))).node, "n1");
}

TEST(Arrays, HaveRecordsOnlyForTheTasksThatHaveStarted) {
    TestSite site{"cpum", {2}};
    const JobId array = site.submit(array_of({}, "1-5000000").spec);
    site.finish(array);
    EXPECT_THAT(site.started(), ElementsAre("array_1", "array_2", "array_3"));
    EXPECT_EQ(site.records(), 4);
}

TEST(Arrays, ThatAreThrottledHoldNobodyUp) {
    TestSite site{"cpum", {4}};
    const JobId array = site.submit(array_of({}, "0-9%2").spec);
    site.submit("behind", rigid(1));
    site.finish(array + 1);
    EXPECT_THAT(site.started(), ElementsAre("array_0", "array_1", "behind", "array_2"));
}

TEST(Queue, PassesOverAJobThatNoLongerFitsTheSite) {
    TestSite site{"cpum", {2}};
    const JobId wide = site.submit("wide", rigid(3));
    site.submit("narrow", rigid(1));
    EXPECT_THAT(site.started(), ElementsAre("narrow"));
    EXPECT_THAT(site.job(wide).reason, HasSubstr("no node"));
}

}  // namespace
}  // namespace tercet

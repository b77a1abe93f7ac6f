#include "tests/local_scheduler/test_site.h"

namespace tercet {
namespace {

TEST(Why, GivesEachWaitingJobACauseAndAStart) {
    TestSite site{"easy", {4}};
    const TimePoint now = site.now().utc;
    const JobId running = site.submit("running", rigid(3), 10min);
    const JobId head = site.submit("head", rigid(4), 20min);
    const JobId narrow = site.submit("narrow", rigid(1), 1h);

    EXPECT_EQ(site.why(running).cause, Cause::started);
    const Prospect first = site.why(head);
    EXPECT_EQ(first.reason, "waiting for 4 cores");
    EXPECT_EQ(first.start, now + 10min);
    EXPECT_EQ(first.node, "n1");
    EXPECT_THAT(first.waits_for, ElementsAre(running));
    const Prospect second = site.why(narrow);
    EXPECT_EQ(second.cause, Cause::reserved);
    EXPECT_EQ(second.start, now + 30min);
    EXPECT_EQ(second.ahead, 1);
    EXPECT_TRUE(second.is_rough && !first.is_rough);
    EXPECT_THAT(second.waits_for, ElementsAre(head));
}

TEST(Why, KnowsThatNobodyOvertakesWithoutBackfilling) {
    TestSite site{"fifo", {4}};
    site.submit("running", rigid(3), 10min);
    site.submit("head", rigid(4), 20min);
    const Prospect brief = site.why(site.submit("brief", rigid(1), 1min));
    EXPECT_EQ(brief.cause, Cause::behind);
    EXPECT_EQ(brief.start, site.now().utc + 30min);
}

TEST(Why, DoesNotPromiseFreeCoresThatGoToAJobAhead) {
    TestSite site{"easy", {4}};
    site.at_once([&] {
        const JobId first = site.submit("first", rigid(4), 10min);
        const Prospect second = site.why(site.submit("second", rigid(4), 10min));
        EXPECT_EQ(site.why(first).reason, "about to start");
        EXPECT_EQ(second.reason, "it fits, but the jobs ahead of it come first");
        EXPECT_EQ(second.start, site.now().utc + 10min);
    });
}

TEST(Why, HasNoStartForAJobThatNeedsSomeoneToAct) {
    TestSite site{"easy", {8, 2}};
    site.scheduler().on_node_down("n1", site.now());
    JobSpec held = spec_of("held");
    held.held = true;
    const std::map<Cause, JobId> jobs{{Cause::held, site.submit(held)},
                                      {Cause::node_down, site.submit("wide", rigid(8))},
                                      {Cause::too_large, site.submit("wider", rigid(9))}};
    for (const auto& [cause, id] : jobs) {
        EXPECT_EQ(site.why(id).cause, cause);
        EXPECT_EQ(site.why(id).start, std::nullopt);
    }
}

TEST(Why, FollowsAnArrayThroughItsThrottle) {
    TestSite site{"easy", {8}};
    JobSpec spec = array_of({}, "0-999999%2").spec;
    spec.time_limit = 10min;
    const JobId array = site.submit(spec);
    const TimePoint now = site.now().utc;

    EXPECT_EQ(site.why(array + 2).cause, Cause::throttled);
    EXPECT_EQ(site.why(array + 3).start, now + 10min);
    EXPECT_EQ(site.why(array + 4).start, now + 20min);
    const Prospect far = site.why(array + 100'000);
    EXPECT_TRUE(far.is_rough);
    EXPECT_EQ(far.ahead, 99'998);
    EXPECT_NEAR(in_seconds(far.start.value() - now), 50'000 * 600, 1200);
}

TEST(Why, ExpectsAMalleableJobToEndAtItsPresentSize) {
    TestSite site{"cpum", {4}};
    site.submit("solver", malleable(1, 4), 10min);
    EXPECT_EQ(site.why(site.submit("wide", rigid(4))).start, site.now().utc + 10min);
}

TEST(Why, LeavesOutJobsThatHaveEnded) {
    TestSite site{"easy", {1}};
    const std::vector ids{site.submit("over", rigid(1)), JobId{99}};
    site.finish(ids.front());
    EXPECT_THAT(site.scheduler().why(ids, site.now()), IsEmpty());
}

}  // namespace
}  // namespace tercet

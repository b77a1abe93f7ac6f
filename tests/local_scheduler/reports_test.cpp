#include "tests/local_scheduler/test_site.h"

namespace tercet {
namespace {

TEST(Rejoining, ALaunchThatNeverArrivedIsSentAgainAsTheSameAttempt) {
    TestSite site{"cpum", {1}};
    site.cut_off("n1");
    const JobId job = site.submit("job", {});
    EXPECT_EQ(site.job(job).reason, "starting on n1");

    site.restart("n1", "first boot");
    EXPECT_THAT(site.started(), ElementsAre("job"));
    EXPECT_EQ(site.job(job).attempts.size(), 1);
}

TEST(Rejoining, AfterARebootNothingIsSentAgainAsItMayHaveRun) {
    TestSite site{"cpum", {1}};
    site.cut_off("n1");
    const JobId job = site.submit("job", {});
    site.restart("n1", "second boot");
    EXPECT_THAT(site.started(), IsEmpty());
    EXPECT_EQ(site.job(job).state, JobState::failed);
    EXPECT_EQ(site.job(job).reason, "node n1 was restarted");
}

TEST(Rejoining, AJobThatWasCancelledMeanwhileNeverStarts) {
    TestSite site{"cpum", {1}};
    site.cut_off("n1");
    const JobId job = site.submit("job", {});
    site.scheduler().on_node_down("n1", site.now());
    EXPECT_EQ(site.control(Verb::cancel, {job}).effect, Effect::deferred);

    site.restart("n1", "first boot");
    EXPECT_THAT(site.started(), IsEmpty());
    EXPECT_EQ(site.job(job).state, JobState::cancelled);
}

TEST(Reports, CountLaunchesThatTheNodeHasNotSeenYet) {
    TestSite site{"cpum", {3}};
    const JobId first = site.submit("first", {});
    site.cut_off("n1");
    site.submit("on its way", rigid(2));
    site.finish(first);
    EXPECT_EQ(site.job(site.submit("too many", rigid(2))).reason, "waiting for 2 cores");
}

TEST(Reports, OfAJobBeyondTheHooksReachTakeItsCoresOffTheTable) {
    TestSite site{"cpum", {4}};
    const JobId solver = site.submit("solver", malleable(1, 4));
    site.observe(
        {.attempt = {solver, 1}, .start_time = moment_at(0s).utc, .fixed_because = "static"});
    site.submit("waits", {});
    EXPECT_THAT(site.started(), ElementsAre("solver"));
    EXPECT_EQ(site.control(Verb::resize, {solver}).message, "Job 1 keeps its cores: static.");
}

TEST(Reports, OfATeamThatKeepsChangingDoNotFloodTheTrace) {
    TestSite site{"cpum", {2}};
    const JobId job = site.submit("job", rigid(2));
    const TimePoint start = site.now().utc;
    for (std::uint32_t second = 0; second <= 600; ++second) {
        site.observe({{job, 1}, site.now().utc, start, {{.pid = 9, .threads = 1 + second % 2}}});
        site.wait(1s);
    }
    EXPECT_EQ(std::ranges::count(site.events(), EventKind::observed, &Event::kind), 1 + 32 + 10);
    EXPECT_EQ(site.job(job).attempts[0].steps[0].processes[0].threads, 1);
}

}  // namespace
}  // namespace tercet

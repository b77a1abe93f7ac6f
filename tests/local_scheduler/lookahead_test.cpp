#include "common/text.h"
#include "tests/local_scheduler/test_site.h"

namespace tercet {
namespace {

/// A node of one core, which is getting through an array a task a millisecond.
class Lookahead : public testing::Test {
protected:
    void SetUp() override {
        site.let_launches_wait();
        JobSpec spec = spec_of("task");
        spec.array = ArraySpec::parse("0-99");
        running = site.submit(spec);
    }

    void finish_some(int count, Duration each = 1ms) {
        for (; count > 0; --count, running = running + 1) {
            site.wait(each);
            site.finish(running);
        }
    }
    std::size_t ahead() const { return site.status_of("n1").jobs.size() - 1; }

    TestSite site{"coordinated", {1}};
    JobId running;
};

TEST_F(Lookahead, SendsAboutAsManyAsHaveJustEndedAndTheyStartInOrder) {
    finish_some(3);
    EXPECT_EQ(ahead(), 0);
    finish_some(7);
    EXPECT_EQ(ahead(), 10);
    EXPECT_EQ(site.started().size(), 11);
    finish_some(90);
    ASSERT_EQ(site.started().size(), 100);
    for (int task = 0; task < 100; ++task)
        EXPECT_EQ(site.started()[task], fmt::format("task_{}", task));
}

TEST_F(Lookahead, IsNotForJobsThatTakeLonger) {
    finish_some(10, 40ms);
    EXPECT_EQ(ahead(), 0);
}

TEST_F(Lookahead, CanBeSwitchedOff) {
    site.reload("site.launch_ahead = false");
    finish_some(10);
    EXPECT_EQ(ahead(), 0);
}

TEST_F(Lookahead, JobsBehindOneThatTurnsOutLongGoBackToTheQueue) {
    finish_some(10);
    site.wait(Anteroom::patience);
    EXPECT_EQ(ahead(), 0);
    EXPECT_THAT(site.job(running + 1).attempts, IsEmpty());
    finish_some(90);
    EXPECT_EQ(site.started().size(), 100);
}

TEST_F(Lookahead, AFailureSendsThemAllBackBeforeAnotherCanMeetItsCause) {
    finish_some(10);
    site.end(running, {.state = JobState::completed, .node_fault = "the epilog failed"});
    EXPECT_EQ(site.started().size(), 11);
    EXPECT_THAT(site.status_of("n1").jobs, IsEmpty());
}

TEST_F(Lookahead, OneThatIsCancelledNeverStarts) {
    finish_some(10);
    site.control(Verb::cancel, {running + 2});
    EXPECT_EQ(site.job(running + 2).state, JobState::cancelled);
    finish_some(2);
    EXPECT_EQ(site.started().back(), "task_13");
}

TEST_F(Lookahead, NoneStartsOnceItHasWaitedTooLong) {
    ProcessorManager node{{{"n", 1_cores, 1024_mb}}, {{{{}, {0}, {0}}}}, {}, {}, moment_at(0s)};
    NodeOutbox out;
    const Launch launch{.attempt = {JobId{1}, 1}, .demand = {1_cores, 1_cores}, .may_wait = true};
    node.on_orders({.launches = {launch}}, moment_at(0s), out);
    node.settle(moment_at(Anteroom::patience), out);
    EXPECT_THAT(out.starts, IsEmpty());
    EXPECT_THAT(node.take_report().value().declined, ElementsAre(launch.attempt));
}

TEST_F(Lookahead, EndingTheRunningJobsLeavesThemPending) {
    finish_some(10);
    site.scheduler().on_clear(never, site.now(), site.outbox());
    site.settle();
    EXPECT_EQ(site.job(running).state, JobState::cancelled);
    EXPECT_EQ(site.job(running + 1).state, JobState::pending);
    EXPECT_FALSE(site.job(running + 1).is_dispatched());
}

TEST_F(Lookahead, ANewSiteLosesNoneAndRepeatsNone) {
    finish_some(10);
    site.restart_site();
    finish_some(90);
    EXPECT_EQ(site.started().size(), 100);
}

TEST(LongQueue, RunsWhatWasSubmittedThoughMostSubmissionsHaveLeftMemory) {
    TestSite site{"fifo", {1}};
    const std::size_t jobs = Families::submissions_kept + 100;
    for (std::size_t job = 0; job < jobs; ++job) site.submit(std::to_string(job), rigid(1));
    for (std::size_t job = 0; job < jobs; ++job) {
        ASSERT_EQ(site.started().back(), std::to_string(job));
        site.finish(JobId{job + 1});
    }
}

TEST(LongQueue, IsRankedAfreshInParts) {
    auto site = TestSite::with("site.policy = 'fifo'\n[priority]\nwait = 0\nexpansion = 1", {1});
    const JobId blocker = site.submit("blocker", rigid(1), 1000h);
    site.at_once([&] {
        for (int job = 0; job < 33'000; ++job) site.submit("long", rigid(1), 100h);
        site.submit("short", rigid(1), 1min);
    });
    site.wait(31s);
    site.finish(blocker);
    EXPECT_THAT(site.started(), ElementsAre("blocker", "short"));
}

}  // namespace
}  // namespace tercet

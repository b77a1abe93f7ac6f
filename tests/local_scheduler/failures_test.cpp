#include "tests/local_scheduler/test_site.h"

namespace tercet {
namespace {

const Outcome exit_1{.exit_code = 1, .reason = "exited with status 1"};

JobSpec job_that(bool may_be_requeued, int nodes = 1) {
    JobSpec spec = spec_of("job", rigid(1, nodes));
    spec.nodes = nodes;
    spec.requeue = may_be_requeued;
    spec.memory = 1_mb;
    return spec;
}

TEST(LostNode, HasItsJobsRequeuedOnlyWhenTheirLeasesMustHaveRunOut) {
    TestSite site{"easy", {1, 1}};
    const JobId job = site.submit(job_that(true));
    site.lose("n1");
    site.wait(SiteConfig{}.lease + SiteConfig{}.kill_grace);
    EXPECT_EQ(site.job(job).attempts.size(), 1);

    site.wait(10s);
    EXPECT_THAT(site.nodes_of(job), ElementsAre("n2"));
    site.rejoin("n1");
    EXPECT_EQ(site.status_of("n1").load.running_jobs, 0);
    EXPECT_EQ(site.job(job).state, JobState::running);
}

TEST(LostNode, KeepsOtherJobsUntilItIsGivenUpAndNeverRunsThemAgain) {
    TestSite site{"easy", {1, 1}};
    const JobId job = site.submit(job_that(false));
    site.lose("n1");
    EXPECT_EQ(site.control(Verb::requeue, {job}).effect, Effect::deferred);
    site.wait(59min);
    EXPECT_EQ(site.job(job).state, JobState::running);

    site.wait(2min);
    EXPECT_EQ(site.job(job).reason, "node n1 was lost");
    EXPECT_EQ(site.job(job).attempts.size(), 1);
}

TEST(LostNode, MayYetSayThatARequeuedJobHadCompleted) {
    TestSite site{"easy", {1}};
    const JobId job = site.submit(job_that(true));
    site.lose("n1");
    site.finish(job);
    site.wait(10min);
    EXPECT_EQ(site.job(job).state, JobState::pending);

    site.rejoin("n1");
    EXPECT_EQ(site.job(job).state, JobState::completed);
    EXPECT_EQ(site.started().size(), 1);
}

TEST(LostNode, MayYetSaySoWhileTheJobIsBeingEndedOnAnother) {
    TestSite site{"easy", {1, 1}};
    const JobId job = site.submit(job_that(true, 2));
    site.lose("n1");
    site.finish(job);
    site.cut_off("n2");
    site.wait(10min);
    site.rejoin("n1");
    site.rejoin("n2");
    EXPECT_EQ(site.job(job).state, JobState::completed);
    EXPECT_EQ(site.started().size(), 1);
}

TEST(LostNode, CannotDateALateCompletionBeforeTheStartOrAfterNow) {
    for (const Duration skew : {Duration{-14 * 24h}, Duration{14 * 24h}}) {
        for (const int nodes : {1, 2}) {
            TestSite site{"easy", std::vector(nodes, 1)};
            const TimePoint start = site.now().utc;
            const JobId id = site.submit(job_that(true, nodes));
            site.lose("n1");
            site.end(id, {.state = JobState::completed, .time = start + skew});
            if (nodes == 2) site.cut_off("n2");
            site.wait(10min);
            site.rejoin("n1");
            if (nodes == 2) site.rejoin("n2");

            const Job& job = site.job(id);
            ASSERT_EQ(job.state, JobState::completed);
            EXPECT_EQ(job.end_time, skew < 0s ? start : site.now().utc);
            EXPECT_EQ(job.attempts.back().end_time, job.end_time);
            EXPECT_LE(job.core_seconds(), nodes * in_seconds(10min));
        }
    }
}

TEST(LostNode, IsBlamedWhenTheLauncherOnAnotherFails) {
    TestSite site{"easy", {1, 1, 1}};
    const JobId job = site.submit(job_that(true, 2));
    site.wait(1min);
    site.lose("n2");
    site.end(job, exit_1);
    EXPECT_EQ(site.job(job).attempts.size(), 1);
    site.wait(10min);
    EXPECT_THAT(site.nodes_of(job), ElementsAre("n1", "n3"));
}

TEST(DrainedNode, FinishesItsJobsAndGetsNoMore) {
    TestSite site{"easy", {2}};
    const JobId running = site.submit(job_that(false));
    site.scheduler().drain("n1", "by root", site.outbox());
    const JobId next = site.submit(job_that(false));
    site.finish(running);
    EXPECT_EQ(site.why(next).cause, Cause::node_down);

    site.scheduler().resume("n1", site.outbox());
    site.settle();
    EXPECT_EQ(site.job(next).state, JobState::running);
}

TEST(Prolog, ThatFailsDrainsItsNodeAndCostsTheJobNothing) {
    TestSite site{"easy", {1, 1}};
    const JobId job = site.submit(job_that(false));
    site.end(job, {.mishap = Mishap::prolog, .node_fault = "the prolog exited with status 3"});
    EXPECT_THAT(site.status_of("n1").drained_because, HasSubstr("the prolog exited with status 3"));
    EXPECT_THAT(site.nodes_of(job), ElementsAre("n2"));
}

/// Four hosts, of which "a" fails every job at once.
class BlackHole : public testing::TestWithParam<int> {
protected:
    /// Returns how many attempts failed.
    int run(int jobs, int users) {
        std::vector<JobId> ids(jobs);
        site_.at_once([&] {
            for (int job = 0; job < jobs; ++job)
                ids[job] = site_.submit(job_that(true), job % users);
        });
        int failures = 0;
        for (int round = 0; round < 1000; ++round, site_.wait(100ms)) {
            for (const JobId id : site_.status_of("a").jobs) {
                site_.end(id, exit_1);
                ++failures;
            }
            for (const char* node : {"b", "c", "d"}) {
                for (const JobId id : site_.status_of(node).jobs) site_.finish(id);
            }
        }
        for (const JobId id : ids) EXPECT_EQ(site_.job(id).state, JobState::completed);
        return failures;
    }

    static NodeShape node(const char* name) { return {name, CoreCount{GetParam()}, 8192_mb}; }
    TestSite site_{{}, {node("a"), node("b"), node("c"), node("d")}, true};
};

TEST_P(BlackHole, IsDrainedWithTheEvidenceAfterAFewFailures) {
    site_.break_node("a", "/scratch is gone");
    EXPECT_LE(run(200, 1), 4);
    EXPECT_THAT(
        site_.status_of("a").drained_because,
        testing::AllOf(HasSubstr("job 1 exited with status 1"), HasSubstr("/scratch is gone")));
}

TEST_P(BlackHole, ThatPassesItsProbeIsAvoidedByItsOnlyVictim) {
    EXPECT_LE(run(200, 1), 12);
    EXPECT_EQ(site_.status_of("a").drained_because, "");
}

TEST_P(BlackHole, ThatPassesItsProbeIsDrainedOnTheWordOfTwoUsers) {
    EXPECT_LE(run(200, 2), 12);
    EXPECT_THAT(site_.status_of("a").drained_because, HasSubstr("two users"));
}

INSTANTIATE_TEST_SUITE_P(Cores, BlackHole, testing::Values(1, 2, 64));

TEST(SecondNode, ThatIsABlackHoleIsDrainedAndTheFirstIsNot) {
    TestSite site{"easy", {1, 1, 1}};
    site.break_node("n2", "/scratch is gone");
    const JobId job = site.submit(job_that(true, 2));
    while (std::ranges::count(site.nodes_of(job), "n2") > 0 && !site.job(job).end_time)
        site.end(job, exit_1);
    EXPECT_THAT(site.nodes_of(job), ElementsAre("n1", "n3"));
    site.finish(job);
    EXPECT_THAT(site.status_of("n2").drained_because, HasSubstr("/scratch is gone"));
    EXPECT_EQ(site.status_of("n1").drained_because, "");
}

TEST(Retry, GoesBackToTheSameNodeIfNoOtherIsLeft) {
    TestSite site{"easy", {1, 1}};
    const JobId job = site.submit(job_that(true));
    site.submit(job_that(false));
    site.end(job, exit_1);
    EXPECT_EQ(site.job(job).state, JobState::pending);
    site.lose("n2");
    EXPECT_THAT(site.nodes_of(job), ElementsAre("n1"));
}

TEST(LostNode, DoesNotCostAJobItsScriptsExitStatus) {
    TestSite site{"easy", {1, 1}};
    const JobId job = site.submit(job_that(true, 2));
    site.wait(1min);
    site.lose("n1");
    site.end(job, {.exit_code = 3});
    site.end(job, {.mishap = Mishap::node_lost}, "n2");
    site.rejoin("n1");
    EXPECT_EQ(site.job(job).attempts.at(0).outcome->exit_code, 3);
}

TEST(BrokenJobs, DrainNoNodeAndEndFailed) {
    TestSite site{"easy", {1, 1, 1, 1}};
    for (int count = 0; count < 20; ++count) {
        const JobId job = site.submit(job_that(count % 2 == 0));
        while (site.job(job).state == JobState::running) site.end(job, exit_1);
        EXPECT_EQ(site.job(job).exit_code, 1);
        EXPECT_EQ(site.job(job).attempts.size(), count % 2 == 0 ? 3 : 1);
    }
    for (const NodeStatus& node : site.scheduler().nodes())
        EXPECT_TRUE(node.drained_because.empty() && !node.is_suspect);
}

TEST(IdleHost, FillsUpWithinSeconds) {
    TestSite site{{}, {{"a", 128_cores, 8192_mb}}, true};
    JobSpec array = job_that(false);
    array.array = ArraySpec::parse("1-128");
    site.submit(array);
    EXPECT_EQ(site.started().size(), 2);
    site.wait(3001ms);
    EXPECT_EQ(site.started().size(), 128);
}

TEST(Requeueing, ThatALostNodeThwartsFailsTheJobAndDoesNotCancelIt) {
    TestSite site{"fifo", {1, 1}};
    const JobId job = site.submit("wide", rigid(1, 2));
    site.lose("n2");
    site.control(Verb::requeue, {job});
    site.wait(2h);
    EXPECT_EQ(site.job(job).state, JobState::failed);
    EXPECT_THAT(site.job(job).reason, HasSubstr("n2 was lost"));
}

}  // namespace
}  // namespace tercet

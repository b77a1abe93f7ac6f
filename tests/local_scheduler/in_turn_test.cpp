// Malleable jobs that are known to scale run one after another.
#include <fmt/format.h>

#include "common/parse.h"
#include "tests/local_scheduler/test_site.h"
#include "tests/support/property.h"

namespace tercet {
namespace {

/// Has a job so named run once, and tells the predictor that it takes `time`.
void teach(TestSite& site, const std::string& name, int cores, double serial_share,
           Duration time = 1h) {
    const JobId id = site.submit(name, malleable(1, cores));
    site.wait(1s);
    site.measure(id, serial_share);
    site.finish(id);
    site.predict(name, RunTimes::exactly(time));
}

bool is_running(const TestSite& site, JobId id) {
    return site.job(id).state == JobState::running;
}

Quote quote_for(TestSite& site, const Submission& job) {
    return site.scheduler().quote({&job, 1}, site.now()).quotes.at(0);
}

class InTurn : public testing::Test {
protected:
    InTurn() {
        teach(site, "solver", 4, 0);
        first = site.submit("solver", malleable(1, 4));
    }

    TestSite site{"coordinated", {4}};
    JobId first;
};

TEST_F(InTurn, AJobWaitsForAllTheCoresAndSaysSo) {
    const JobId second = site.submit("solver", malleable(1, 4));
    EXPECT_EQ(site.allocation(first).cores, 4_cores);
    const Prospect prospect = site.why(second);
    EXPECT_EQ(prospect.cause, Cause::behind);
    EXPECT_EQ(prospect.reason, "waiting for the cores of job 2: both scale, so they run in turn");
    EXPECT_EQ(site.job(second).reason, prospect.reason);
    EXPECT_EQ(prospect.start, site.now().utc + 1h);
    EXPECT_THAT(prospect.waits_for, ElementsAre(first));

    site.finish(first);
    EXPECT_EQ(site.allocation(second).cores, 4_cores);
}

TEST_F(InTurn, MeasuredSpeedupAloneEndsTheWait) {
    const JobId second = site.submit("solver", malleable(1, 4));
    EXPECT_FALSE(is_running(site, second));
    site.measure(first, 0.05);
    EXPECT_EQ(site.status_of("n1").load.underused, 0_cores);
    EXPECT_TRUE(is_running(site, second));
}

TEST_F(InTurn, TheWaitEndsWhenTheRunningJobOutrunsItsPrediction) {
    const JobId second = site.submit("solver", malleable(1, 4));
    site.wait(1h - 1s);
    EXPECT_FALSE(is_running(site, second));
    site.wait(2s);
    EXPECT_TRUE(is_running(site, second));
}

TEST_F(InTurn, TheWaitOutlastsARestartOfTheSite) {
    const JobId second = site.submit("solver", malleable(1, 4));
    site.restart_site();
    EXPECT_FALSE(is_running(site, second));
    site.finish(first);
    EXPECT_TRUE(is_running(site, second));
}

TEST_F(InTurn, LaterJobsAreToldOfTheTurnsBeforeTheirs) {
    site.submit("solver", malleable(1, 4));
    JobSpec spec = spec_of("solver", malleable(1, 4));
    spec.array = ArraySpec::parse("1-3");
    const JobId array = site.submit(spec);
    EXPECT_EQ(site.why(array).start, site.now().utc + 2h);
    EXPECT_EQ(site.why(array + 2).start, site.now().utc + 4h);

    EXPECT_EQ(quote_for(site, site.submission(array)).wait, 2h);
}

TEST(JobsThatScale, AreQuotedForTheirTurn) {
    TestSite site = TestSite::with("site.estimates = 'user'", {4});
    teach(site, "solver", 4, 0);
    site.submit("solver", malleable(1, 4), 1h);
    Submission draft = site.submission(site.submit("solver", malleable(1, 4), 1h));
    draft.id = {};
    const Quote quote = quote_for(site, draft);
    EXPECT_EQ(quote.wait, 2h);
    EXPECT_EQ(quote.cores, 4_cores);
}

TEST_F(InTurn, AFirstRunDoesNotWaitAndNorDoesTheJobThatItOvertakes) {
    const JobId second = site.submit("solver", malleable(1, 4));
    const JobId third = site.submit("solver", malleable(1, 4));
    EXPECT_TRUE(is_running(site, site.submit("first of its kind", malleable(1, 4))));
    EXPECT_TRUE(is_running(site, second));
    EXPECT_FALSE(is_running(site, third));
}

TEST_F(InTurn, OneNewcomerEndsOneWait) {
    teach(site, "shorter", 4, 0, 20min);
    const JobId second = site.submit("solver", malleable(1, 4));
    const JobId third = site.submit("shorter", malleable(1, 4));
    site.predict("brief", RunTimes::exactly(1min));
    site.finish(site.submit("brief", rigid(3)));
    EXPECT_TRUE(is_running(site, second));
    EXPECT_FALSE(is_running(site, third));
}

TEST_F(InTurn, AStreamOfBriefJobsDoesNotPutOffATurn) {
    const JobId second = site.submit("solver", malleable(1, 4));
    site.predict("brief", RunTimes::exactly(1min));
    const JobId brief = site.submit("brief", rigid(3));
    EXPECT_TRUE(is_running(site, brief));
    site.finish(brief);
    EXPECT_TRUE(is_running(site, second));
}

TEST_F(InTurn, TheJobBehindStillGetsAReservation) {
    site.submit("solver", malleable(1, 4));
    site.predict("wide", RunTimes::exactly(24h));
    EXPECT_TRUE(site.why(site.submit("wide", rigid(4))).has_reservation);
}

TEST_F(InTurn, CoresThatComeFreeGoToTheRunningJob) {
    const JobId other = site.submit("other", rigid(3));
    const JobId second = site.submit("solver", malleable(1, 4));
    site.finish(other);
    EXPECT_FALSE(is_running(site, second));
    EXPECT_EQ(site.why(second).start, site.now().utc + 1h);
}

TEST_F(InTurn, FillingOneCoreIsNoSignThatAJobScales) {
    const JobId other = site.submit("other", rigid(3));
    for (int seconds = 1; seconds <= 5; ++seconds) {
        site.wait(1s);
        site.observe({.attempt = {first, 1},
                      .start_time = site.job(first).attempts.at(0).start_time,
                      .reading = Reading{.cpu_time = seconds}});
    }
    const JobId second = site.submit("solver", malleable(1, 4));
    site.finish(other);
    EXPECT_TRUE(is_running(site, second));
}

TEST_F(InTurn, AVeryLongQueueFillsTheNode) {
    site.at_once([&] {
        for (int job = 0; job < 200; ++job) site.submit("solver", malleable(1, 4));
    });
    EXPECT_EQ(site.allocation(first).cores, 1_cores);
}

TEST_F(InTurn, AJobInTheForegroundDoesNotWait) {
    JobSpec spec = spec_of("solver", malleable(1, 4));
    spec.program.terminal = "socket";
    EXPECT_TRUE(is_running(site, site.submit(spec)));
}

/// Nothing like them has run.
class FirstRuns : public testing::Test {
protected:
    FirstRuns() {
        const JobId blocker = site.submit("blocker", rigid(4));
        first = site.submit("case 1", malleable(1, 4));
        second = site.submit("case 2", malleable(1, 4));
        third = site.submit("case 3", malleable(1, 4));
        site.finish(blocker);
    }

    TestSite site{"coordinated", {4}};
    JobId first;
    JobId second;
    JobId third;
};

TEST_F(FirstRuns, GoInTurnIfTheFirstScales) {
    EXPECT_EQ(site.why(second).reason, "waiting a moment to see how job 2 scales");
    site.measure(first, 0);
    site.wait(1h);
    EXPECT_EQ(site.allocation(first).cores, 4_cores);
    site.finish(first);
    EXPECT_EQ(site.allocation(second).cores, 4_cores);
    EXPECT_FALSE(is_running(site, third));
}

TEST_F(FirstRuns, AllStartIfItDoesNot) {
    site.measure(first, 0.1);
    EXPECT_TRUE(is_running(site, third));
}

TEST_F(FirstRuns, AllStartIfItIsNotMeasuredSoon) {
    site.wait(4s);
    EXPECT_FALSE(is_running(site, second));
    site.wait(2s);
    EXPECT_TRUE(is_running(site, third));
}

TEST_F(FirstRuns, AllStartIfItIsTooBriefToBeMeasured) {
    site.finish(first);
    EXPECT_TRUE(is_running(site, third));
}

TEST(FirstRunsOfAnArray, WaitHalfADayAtMostForATaskWithNoTimeLimit) {
    TestSite site{"coordinated", {4}};
    JobSpec spec = spec_of("coupled", malleable(1, 4));
    spec.time_limit = unlimited;
    spec.array = ArraySpec::parse("1-2");
    const JobId first = site.submit(spec);
    site.measure(first, 0);
    site.wait(11h);
    EXPECT_FALSE(is_running(site, first + 1));
    site.wait(1h + 1s);
    EXPECT_TRUE(is_running(site, first + 1));
}

TEST_F(FirstRuns, DoNotKeepOneThatCameLaterWaiting) {
    site.measure(first, 0);
    EXPECT_TRUE(is_running(site, site.submit("case 4", malleable(1, 4))));
}

TEST(StartsAtOnce, IfItIsAFirstRunAndUnlikeTheRunningJob) {
    TestSite site{"coordinated", {4}};
    const JobId blocker = site.submit("blocker", rigid(4));
    site.submit("ocean", malleable(1, 4));
    const JobId other = site.submit("protein", malleable(1, 4));
    site.finish(blocker);
    EXPECT_TRUE(is_running(site, other));
}

struct Kind {
    double serial_share = 0;
    Duration time = 1h;
    int top = 4;
};

bool starts_beside(const Kind& running, const Kind& newcomer, std::string_view settings = {}) {
    TestSite site = TestSite::with(settings, {4});
    teach(site, "running", 4, running.serial_share, running.time);
    teach(site, "newcomer", 4, newcomer.serial_share, newcomer.time);
    site.submit("running", malleable(1, running.top));
    return is_running(site, site.submit("newcomer", malleable(1, newcomer.top)));
}

TEST(StartsAtOnce, IfEitherJobScalesPoorly) {
    EXPECT_FALSE(starts_beside({}, {}));
    EXPECT_TRUE(starts_beside({.serial_share = 0.1}, {}));
    EXPECT_TRUE(starts_beside({}, {.serial_share = 0.1}));
}

TEST(StartsAtOnce, IfItWouldEndFirstOnItsMinimum) {
    EXPECT_TRUE(starts_beside({}, {.time = 14min}));
    EXPECT_FALSE(starts_beside({}, {.time = 16min}));
}

TEST(StartsAtOnce, IfACoreWouldStayIdleOrItCouldNotUseThemAll) {
    EXPECT_TRUE(starts_beside({.top = 3}, {}));
    EXPECT_TRUE(starts_beside({}, {.top = 3}));
}

TEST(StartsAtOnce, UnderOtherPolicies) {
    for (const char* settings : {"site.policy = 'cpum'", "site.backfill = 'conservative'"})
        EXPECT_TRUE(starts_beside({}, {}, settings)) << settings;
}

TEST(StartsAtOnce, IfAnyOfManyNodesIsIdle) {
    TestSite site{"coordinated", std::vector(300, 2)};
    teach(site, "solver", 2, 0);
    JobSpec spec = spec_of("solver", malleable(1, 2));
    spec.array = ArraySpec::parse("1-301");
    const JobId first = site.submit(spec);
    EXPECT_EQ(site.allocation(first + 299).cores, 2_cores);
    EXPECT_FALSE(is_running(site, first + 300));
}

TEST(JobsThatScale, HaveTheWholeNodeOneAfterAnother) {
    check_property([] {
        const int cores = pick(2, 128);
        const int count = pick(2, 8);
        TestSite site{"coordinated", {cores}};
        teach(site, "solver", cores, 0);
        JobSpec spec = spec_of("solver", malleable(1, cores));
        if (pick(0, 1) == 0) spec.array = ArraySpec::parse(fmt::format("1-{}", count));
        JobId job;
        site.at_once([&] {
            job = site.submit(spec);
            for (int more = 1; more < count && !spec.array; ++more) site.submit(spec);
        });
        for (int left = count; left > 0; --left, job = job + 1) {
            site.wait(1min * pick(1, 59));
            RC_ASSERT(site.allocation(job).cores.value() == cores);
            site.finish(job);
        }
    });
}

void check_waits(TestSite& site, const std::vector<JobId>& jobs) {
    for (const Prospect& prospect : site.scheduler().why(jobs, site.now())) {
        RC_ASSERT(prospect.cause != Cause::next);  // A pass has missed it.
        if (prospect.cause != Cause::behind) continue;
        const JobId awaited = prospect.waits_for.at(0);
        RC_ASSERT(is_running(site, awaited));
        RC_ASSERT(site.job(awaited).geometry.kind() == JobKind::malleable);
    }
}

TEST(JobsThatScale, WaitOnlyForARunningJobThatCanGrow) {
    check_property([] {
        TestSite site{"coordinated", std::vector(pick(1, 2), 4)};
        teach(site, "brief", 4, 0, 3min);
        teach(site, "long", 4, 0, 20min);
        std::vector<JobId> jobs;
        for (int step = 0; step < 15; ++step, site.wait(1min * pick(0, 4))) {
            const Geometry geometry = pick(0, 3) == 0 ? rigid(pick(1, 4)) : malleable(1, 4);
            if (pick(0, 2) > 0)
                jobs.push_back(site.submit(pick(0, 1) == 0 ? "brief" : "long", geometry));
            for (const JobId id : jobs) {
                if (is_running(site, id) && pick(0, 3) == 0) site.finish(id);
            }
            check_waits(site, jobs);
        }
    });
}

}  // namespace
}  // namespace tercet

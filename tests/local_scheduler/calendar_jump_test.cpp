#include "tests/local_scheduler/rules_support.h"

namespace tercet {
namespace {

constexpr const char* preempting_settings = R"(
    preemption.grace = '5m'
    queues.batch.automatic = true
    queues.urgent = {priority = '10d', preempts = true}
    queues.again = {preemptible = 'requeue'})";

void preempt_with_notice(TestSite& site) {
    JobSpec victim = job_of("victim", rigid(1), 9h, {"again"});
    victim.warning = {10, 5min};
    site.submit(victim);
    submit(site, "urgent", 1, 1h, {"urgent"});
}

TEST(CalendarJump, IsNotCharged) {
    for (const Duration jump : {24h, -24h}) {
        TestSite site{"easy", {4}};
        const JobId id = site.submit("job", rigid(2));
        site.wait(10s);
        site.set_calendar(jump);
        site.wait(20s);
        site.finish(id);
        EXPECT_EQ(site.charges().at(0).core_seconds, 60);
        EXPECT_EQ(*site.job(id).end_time - *site.job(id).attempts.at(0).start_time, 30s);
    }
}

TEST(CalendarJump, OfANodeCostsNoMoreThanTheTimeSinceTheLaunch) {
    TestSite site{"easy", {4}};
    site.cut_off("n1");
    const JobId id = site.submit("job", rigid(2));
    site.wait(30s);
    const TimePoint now = site.now().utc;
    const AttemptStatus status{.attempt = {id, 1},
                               .changed = now + 24h,
                               .start_time = now - 24h,
                               .cores = 2_cores,
                               .cpus = {0, 1},
                               .outcome = Outcome{JobState::completed, now + 24h}};
    site.scheduler().on_node_report("n1", {.attempts = {status}}, site.now(), site.outbox());
    site.settle();
    EXPECT_EQ(site.charges().at(0).core_seconds, 60);
}

TEST(CalendarJump, LetsNoJobIntoAReservation) {
    // It is 2027-01-15.
    TestSite site = TestSite::with(
        "reservations.upgrade = {from = 2027-03-01T00:00:00Z, until = 2027-03-10T00:00:00Z}", {4});
    site.set_calendar(24h * 48);
    submit(site, "job", 1, 1h);
    EXPECT_THAT(site.started(), IsEmpty());
    site.set_calendar(24h * 48);
    site.settle();
    EXPECT_THAT(site.started(), ElementsAre("job"));
}

TEST(CalendarJump, LeavesAPreemptedJobItsNotice) {
    for (const Duration jump : {24h, -24h}) {
        TestSite site = TestSite::with(preempting_settings, {1});
        preempt_with_notice(site);
        site.wait(1min);
        site.set_calendar(jump);
        site.settle();
        site.wait(239s);
        EXPECT_THAT(site.started(), ElementsAre("victim"));
        site.wait(1s);
        EXPECT_THAT(site.started(), ElementsAre("victim", "urgent"));
    }
}

TEST(CalendarJump, WhileTheSiteIsDownDelaysAPreemptionByItsGraceAtMost) {
    TestSite site = TestSite::with(preempting_settings, {1});
    preempt_with_notice(site);
    site.set_calendar(-24h);
    site.restart_site();
    site.wait(5min);
    EXPECT_THAT(site.started(), ElementsAre("victim", "urgent"));
}

TEST(CalendarJump, BackwardsTakesAJobOutOfLineUntilItsTimeToBegin) {
    TestSite site{"conservative", {1}};
    const JobId running = site.submit("running", rigid(1));
    JobSpec later = spec_of("later");
    later.begin = site.now().utc;
    site.submit(later);
    site.set_calendar(-1min);
    site.finish(running);
    site.wait(59s);
    EXPECT_THAT(site.started(), ElementsAre("running"));
    site.wait(1s);
    EXPECT_THAT(site.started(), ElementsAre("running", "later"));
}

TEST(CalendarJump, LeavesFairSharesAddingUpToTheWhole) {
    TestSite site = TestSite::with("fair_share.user.target = '50%'", {2});
    const JobId first = submit(site, "first", 1, 9h, {.user = 1});
    const JobId second = submit(site, "second", 1, 9h, {.user = 2});
    site.wait(1h);
    site.finish(first);
    site.scheduler().pause(never);
    site.set_calendar(24h * 7);
    site.finish(second);
    site.set_calendar(-24h * 7);
    double usage = 0;
    for (const ShareStatus& share : site.rules().shares) usage += share.usage;
    EXPECT_NEAR(usage, 1, 1e-9);
}

}  // namespace
}  // namespace tercet

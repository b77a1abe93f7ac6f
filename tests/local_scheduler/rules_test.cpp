// Limits, balances, fair share and reservations, one at a time.
#include "tests/local_scheduler/rules_support.h"

namespace tercet {
namespace {

constexpr const char* easy = "site.policy = 'easy'\nsite.kill_grace = '0s'\n";

TestSite easy_site(const std::string& rules, const std::vector<int>& nodes) {
    return TestSite::with(easy + rules, nodes);
}

TEST(Routing, TimeLimitsApplyAtAJobsMinimum) {
    TestSite site = easy_site("[queues.q]\nmax_time = '8h'", {8});
    EXPECT_THAT(error_of([&] { site.submit(job_of("", malleable(1, 4), 3h)); }),
                HasSubstr("on its minimum of 1 core the job may take 12:00:00"));
    EXPECT_EQ(site.submission(site.submit("", malleable(1, 4))).limits.time, 2h);
    EXPECT_THAT(error_of([&] { submit(site, "", 1, 0s); }), HasSubstr("no limit was asked for"));
}

TEST(Routing, AccountsAndClassesCanBeClosed) {
    TestSite site = easy_site(
        "accounts.mine.users = ['u1']\nqueues.all.automatic = true\nqueues.vip.accounts = ['mine']",
        {8});
    EXPECT_EQ(site.submission(submit(site, "", 1, 1h, {.queue = "vip", .user = 1})).terms.account,
              "mine");
    EXPECT_THAT(error_of([&] { submit(site, "", 1, 1h, {"vip"}); }),
                HasSubstr("queue vip is closed to u0"));
    EXPECT_THAT(error_of([&] { submit(site, "", 1, 1h, {"", "mine"}); }),
                HasSubstr("mine is closed to u0"));
    EXPECT_THAT(error_of([&] { submit(site, "", 1, 1h, {"", "mime"}); }),
                HasSubstr("Did you mean 'mine'?"));
}

TEST(Limits, CapAJobWithARangeAsWell) {
    for (const Geometry geometry : {moldable(1, 8), malleable(1, 8)}) {
        TestSite site = TestSite::with("[[limits]]\nper = 'user'\nmax_cores = 5", {8});
        submit(site, "first", 2, 1h);
        EXPECT_EQ(site.allocation(site.submit("second", geometry)).cores, 3_cores);
        EXPECT_EQ(site.why(submit(site, "third", 1, 1h)).cause, Cause::limit);
    }
}

TEST(Limits, AJobAtOneHoldsNobodyBack) {
    TestSite site =
        TestSite::with("site.policy = 'fifo'\n[[limits]]\nper = 'user'\nmax_running = 1", {8});
    submit(site, "first", 1, 1h);
    const JobId second = submit(site, "second", 8, 1h);
    submit(site, "another's", 1, 1h, {.user = 1});
    EXPECT_THAT(site.started(), ElementsAre("first", "another's"));
    EXPECT_EQ(site.job(second).reason, "at the limit of 1 running job for each user");
}

TEST(Limits, AReservationThatIsLostToOneKeepsNobodyWaiting) {
    auto site = TestSite::with(
        "site.policy = 'conservative'\n[[limits]]\nper = 'user'\nmax_eligible = 1", {2});
    const JobId running = site.submit("running", rigid(2), 1h);
    JobSpec held = spec_of("elder", rigid(2));
    held.held = true;
    const JobId elder = site.submit(held);
    ASSERT_TRUE(site.why(site.submit("younger", rigid(2), 1h)).has_reservation);
    site.at_once([&] {
        site.control(Verb::release, {elder});
        site.finish(running);
    });
    EXPECT_THAT(site.started(), ElementsAre("running", "elder"));
}

TEST(Limits, AUsersSmallJobsDoNotCostTheirLargeOneItsReservation) {
    TestSite site = easy_site("[[limits]]\nper = 'user'\nmax_running = 1", {4});
    submit(site, "running", 2, 2h, {.user = 1});
    const JobId large = submit(site, "large", 4, 1h);
    submit(site, "small", 1, 1h);
    submit(site, "too long", 1, 9h, {.user = 2});
    EXPECT_TRUE(site.why(large).has_reservation);
    EXPECT_THAT(site.started(), ElementsAre("running"));
}

TEST(Limits, SmallJobsDoNotKeepALargeOneFromItsRoom) {
    TestSite site = easy_site("[[limits]]\nmax_cores = 4", {8});
    const JobId first = submit(site, "first", 1, 1h);
    const JobId large = submit(site, "large", 4, 1h);
    submit(site, "small", 1, 1h);
    EXPECT_EQ(site.why(large).start, moment_at(1h).utc);
    site.finish(first);
    EXPECT_THAT(site.started(), ElementsAre("first", "large"));
}

TEST(Limits, ARangeDoesNotGrowIntoTheSizesOfOne) {
    TestSite site = easy_site("[[limits]]\nsize = '5-'\nmax_running = 0", {8});
    EXPECT_EQ(site.allocation(site.submit("", malleable(4, 8))).cores, 4_cores);
    const JobId barred = submit(site, "", 5, 1h);
    site.reload(easy);
    EXPECT_EQ(site.job(barred).reason, "waiting for 5 cores");
}

TEST(Priority, HeldJobsStoreUpNone) {
    TestSite site = easy_site("queues.q.priority = 1", {1});
    submit(site, "running", 1, 9h);
    const JobId job = submit(site, "held", 1, 1h);
    site.control(Verb::hold, {job});
    site.wait(1h);
    site.control(Verb::release, {job});
    EXPECT_EQ(site.factors_of(job).at("wait"), 0);
}

TEST(Priority, TheDefaultWeightsKeepThePolicysOrder) {
    std::vector<std::vector<std::string>> orders;
    for (const char* rules : {"", "queues.q.priority = 5"}) {
        TestSite site = TestSite::with(std::string{"site.policy = 'predictive'\n"} + rules, {4});
        const JobId first = submit(site, "first", 4, 1h);
        for (const auto limit : {600min, 1min, 60min}) submit(site, to_string(limit), 4, limit);
        for (const int next : {0, 2, 3}) site.finish(first + next);
        orders.push_back(site.started());
    }
    EXPECT_THAT(orders[0], ElementsAre("first", "1:00", "1:00:00", "10:00:00"));
    EXPECT_EQ(orders[1], orders[0]);
}

TEST(Priority, TheTimerStartsAJobThatHasOvertakenTheHead) {
    TestSite site = TestSite::with("site.policy = 'fifo'\npriority.expansion = 100", {2});
    submit(site, "running", 1, 9h);
    submit(site, "head", 2, 9h);
    site.wait(1h);
    submit(site, "short", 1, 10min);
    site.wait(6min);  // It gains 11 a minute, and the head 1.2 from 71 ahead.
    EXPECT_THAT(site.started(), ElementsAre("running"));
    site.wait(2min);
    EXPECT_THAT(site.started(), ElementsAre("running", "short"));
}

TEST(FairShare, UseHalvesInAHalfLifeAndSurvivesARestart) {
    TestSite site = easy_site(
        "fair_share.half_life = '1d'\naccounts.a.fair_share = '50%'\naccounts.b = {}", {1});
    for (const char* account : {"a", "b"}) {
        const JobId job = submit(site, "", 1, 1h, {.account = account});
        site.wait(1h);
        site.finish(job);
        site.wait(23h);
    }
    site.restart_site();
    const ShareStatus share = site.rules().shares.at(0);
    EXPECT_NEAR(share.usage, 1.0 / 3, 1e-9);
    EXPECT_NEAR(share.minutes, (50 - 100.0 / 3) * 7 * day, 1e-3);
}

TEST(Charges, AreForTheCoresThatAJobReallyHeld) {
    TestSite site = TestSite::with("accounts.a.grants = [{core_hours = 100}]", {4});
    const JobId job = site.submit(job_of("", malleable(1, 4), 9h, {.account = "a"}));
    site.wait(1h);
    site.control(Verb::resize, {job}, {2_cores, 2_cores});
    site.wait(1h);
    site.control(Verb::suspend, {job});
    site.wait(1h);
    site.control(Verb::requeue, {job});
    site.wait(30min);
    EXPECT_EQ(site.rules().accounts.at(0).balance, 100 - 4 - 2);
    site.finish(job);
    EXPECT_EQ(site.rules().accounts.at(0).balance, 100 - 4 - 2 - 0 - 1);
}

TEST(Charges, ComeFromTheGrantThatExpiresFirstAndANewOneLiftsWindfall) {
    const std::string grants = fmt::format(
        "accounts.a.grants = [{{core_hours = 5}}, {{core_hours = 3, until = {}}}, {{core_hours = "
        "9, from = {}}}]",
        date_at(10h), date_at(20h));
    TestSite site = easy_site(grants, {4});
    const auto spend = [&](int hours) {
        const JobId job = submit(site, "", hours, 1h, {.account = "a"});
        site.wait(1h);
        site.finish(job);
        return site.job(job).is_windfall;
    };
    spend(4);
    site.wait(10h);
    EXPECT_EQ(site.rules().accounts.at(0).balance, 4);
    EXPECT_FALSE(spend(4));
    EXPECT_TRUE(spend(2));
    site.restart_site();
    EXPECT_EQ(site.rules().accounts.at(0).balance, -2);
    site.wait(10h);
    EXPECT_FALSE(spend(1));
    EXPECT_EQ(site.rules().accounts.at(0).charged, 11);
}

std::string maintenance(Duration from, Duration until) {
    return fmt::format("[reservations.work]\nfrom = {}\nuntil = {}\n", date_at(from),
                       date_at(until));
}

TEST(Maintenance, LetsInOnlyWhatIsSureToEndBeforeIt) {
    TestSite site = TestSite::with("site.kill_grace = '1m'\n" + maintenance(2h, 3h), {4});
    site.predict("long", RunTimes::exactly(1min));
    const JobId late = submit(site, "long", 4, 2h);
    site.submit(job_of("might be shrunk", malleable(1, 2), 90min));
    const JobId moulded = site.submit(job_of("moulded", moldable(1, 2), 90min));
    const JobId transfer = submit(site, "transfer", 0, 2h);
    const JobId fits = submit(site, "fits", 2, 119min);
    EXPECT_THAT(site.started(), ElementsAre("moulded", "fits"));
    EXPECT_EQ(site.why(late).start, moment_at(3h).utc);
    EXPECT_EQ(site.job(transfer).state, JobState::pending);
    // It is sure of both cores, and so of its end.
    EXPECT_EQ(site.allocation(moulded).guaranteed, 2_cores);
    site.wait(1h);
    for (const JobId job : {fits, moulded}) site.finish(job);
    EXPECT_EQ(site.why(late).reason, "it could run into reservation work");
    site.wait(2h);
    EXPECT_EQ(site.job(late).attempts.at(0).start_time, moment_at(3h).utc);
}

TEST(Maintenance, AJobThatWaitsForItsEndLeavesTheNextItsTurn) {
    for (const std::string policy : {"easy", "fifo"}) {
        TestSite site =
            TestSite::with("site.policy = '" + policy + "'\n" + maintenance(9h, 10h), {2});
        submit(site, "running", 1, 1h);
        submit(site, "after it", 1, 20h);
        const JobId wide = submit(site, "wide", 2, 1h);
        submit(site, "would delay it", 1, 2h);
        site.finish(JobId{1});
        EXPECT_EQ(site.job(wide).state, JobState::running) << policy;
    }
}

TEST(StandingReservation, ServesItsUsersWithNoBackfillingToo) {
    TestSite site = TestSite::with(
        "site.policy = 'fifo'\n[reservations.debug]\ncores = 1\nusers = ['u1']", {4});
    submit(site, "running", 2, 1h);
    submit(site, "head", 2, 1h);
    submit(site, "outsider", 1, 1h);
    submit(site, "insider", 1, 1h, {.user = 1});
    EXPECT_THAT(site.started(), ElementsAre("running", "insider"));
}

TEST(Maintenance, DelaysAResumptionThatWouldRunIntoIt) {
    TestSite site = easy_site(maintenance(2h, 3h), {4});
    const JobId job = submit(site, "", 4, 1h);
    site.control(Verb::suspend, {job});
    site.wait(90min);
    site.control(Verb::resume, {job});
    site.wait(89min);
    EXPECT_EQ(site.job(job).state, JobState::suspended);
    site.wait(1min);
    EXPECT_EQ(site.job(job).state, JobState::running);
}

TEST(Maintenance, ThatIsAddedLaterNamesTheJobsInItsWayAndLeavesThem) {
    TestSite site = easy_site("", {4});
    const JobId job = submit(site, "long", 2, 9h);
    submit(site, "short", 1, 1h);
    site.reload(easy + maintenance(2h, 3h));
    submit(site, "new", 1, 9h);
    EXPECT_THAT(site.started(), ElementsAre("long", "short"));
    EXPECT_THAT(site.rules().reservations.at(0).intruders, ElementsAre(job));
}

TEST(StandingReservation, IsNoRoomForBackfillingThatWouldStarveTheHead) {
    TestSite site = easy_site("[reservations.debug]\ncores = 2\nusers = ['u1']", {10});
    submit(site, "running", 4, 1h);
    const JobId head = submit(site, "head", 8, 1h);
    submit(site, "too long", 2, 9h);
    submit(site, "insider", 2, 9h, {.user = 1});
    EXPECT_THAT(site.started(), ElementsAre("running", "insider"));
    EXPECT_EQ(site.why(head).start, moment_at(1h).utc);
    EXPECT_THAT(error_of([&] { submit(site, "", 9, 1h); }),
                HasSubstr("reservation debug leaves it 8"));
}

TEST(StandingReservation, DoesNotLetAJobThatNeverFitsHoldUpTheQueue) {
    TestSite site =
        TestSite::with("site.policy = 'fifo'\n[reservations.nightly]\nhours = '23:00-23:01'", {4});
    const JobId job = submit(site, "two days", 1, 48h);
    submit(site, "brief", 1, 1s);
    EXPECT_THAT(site.started(), ElementsAre("brief"));
    EXPECT_THAT(site.why(job).reason, HasSubstr("would always run into reservation nightly"));
    EXPECT_EQ(site.why(job).start, std::nullopt);
}

TEST(Begin, KeepsAJobOutOfTheQueueUntilThen) {
    TestSite site{"fifo", {1}};
    JobSpec spec = spec_of("later");
    spec.begin = site.now().utc + 1h;
    const JobId later = site.submit(spec);
    site.finish(site.submit("now", rigid(1)));
    EXPECT_EQ(site.why(later).cause, Cause::begin_time);
    site.restart_site();
    site.wait(2h);
    EXPECT_EQ(site.job(later).attempts.at(0).start_time, spec.begin);
}

TEST(Transfers, ThatRunThroughAReloadCountOnlyOnceAgainstTheirLimit) {
    TestSite site = TestSite::with("staging.max_transfers = 1", {1});
    JobSpec transfer = job_of("transfer", rigid(0), 1h);
    transfer.type = JobType::transfer;
    const JobId first = site.submit(transfer);
    const JobId second = site.submit(transfer);
    site.reload("staging.max_transfers = 1");
    EXPECT_EQ(site.job(second).state, JobState::pending);
    site.finish(first);
    EXPECT_EQ(site.job(second).state, JobState::running);
}

TEST(RevokedNode, LeavesNoDrainToTheNextOfItsName) {
    TestSite site{{}, {{"n1", 1_cores, 8192_mb}}, true};
    site.scheduler().drain("n1", "its disk is dying", site.outbox());
    site.lose("n1");
    site.scheduler().retire("n1", site.now());
    site.scheduler().enrol("n1", site.now());
    site.restart("n1", "another host");
    EXPECT_EQ(site.job(submit(site, "job", 1, 1h)).state, JobState::running);
}

TEST(SizeZero, StartsOnAFullSiteAheadOfTheQueueAndCostsNothing) {
    TestSite site{"fifo", {1}};
    submit(site, "running", 1, 1h);
    submit(site, "waiting", 1, 1h);
    const JobId transfer = submit(site, "transfer", 0, 1h);
    EXPECT_EQ(site.job(transfer).state, JobState::running);
    EXPECT_EQ(site.control(Verb::suspend, {transfer}).effect, Effect::refused);
    for (int count = 0; count < 16; ++count) submit(site, "more", 0, 1h);
    EXPECT_EQ(std::ranges::count(site.started(), "more"), 15);
    site.wait(1min);
    site.finish(transfer);
    EXPECT_EQ(std::ranges::count(site.started(), "more"), 16);
    EXPECT_THAT(site.charges(), IsEmpty());
}

}  // namespace
}  // namespace tercet

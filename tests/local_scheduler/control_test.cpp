#include "tests/local_scheduler/test_site.h"

namespace tercet {
namespace {

CoreRange exactly(int cores) {
    return rigid(cores).cores_per_task;
}

TEST(Hold, TakesAJobOutOfTheWayAndReleaseGivesItsPlaceBack) {
    TestSite site{"cpum", {1}};
    const JobId running = site.submit("running", {});
    const JobId held = site.submit("held", {});
    const JobId second = site.submit("second", {});
    site.submit("third", {});

    EXPECT_EQ(site.control(Verb::hold, {running}).effect, Effect::refused);
    EXPECT_EQ(site.control(Verb::hold, {held}).effect, Effect::done);
    site.finish(running);
    site.control(Verb::release, {held});
    site.finish(second);
    EXPECT_THAT(site.started(), ElementsAre("running", "second", "held"));
}

TEST(Cancel, OfOneTaskLeavesItsNeighbours) {
    TestSite site{"cpum", {1}};
    const JobId array = site.submit(array_of({}, "0-2").spec);
    site.control(Verb::cancel, {array + 1});
    site.finish(array);
    EXPECT_THAT(site.started(), ElementsAre("array_0", "array_2"));
    EXPECT_EQ(site.job(array + 1).state, JobState::cancelled);
}

TEST(Cancel, OfAHugeArrayTouchesFewRecords) {
    TestSite site{"cpum", {2}};
    const JobId array = site.submit(array_of({}, "1-5000000").spec);
    site.control(Verb::cancel, {array, 5'000'000});
    EXPECT_EQ(site.job(array).state, JobState::cancelled);
    EXPECT_EQ(site.job(array + 4'999'999).state, JobState::cancelled);
    EXPECT_EQ(site.records(), 3);
}

TEST(Cancel, OfAnEndedJobChangesNothing) {
    TestSite site{"cpum", {1}};
    const JobId job = site.submit("job", {});
    site.finish(job);
    EXPECT_EQ(site.control(Verb::cancel, {job}).message, "Job 1 has already ended.");
    EXPECT_EQ(site.job(job).state, JobState::completed);
}

TEST(Resize, CapsAMalleableJobInsideItsRange) {
    for (const char* policy : {"cpum", "fifo"}) {
        TestSite site{policy, {8}};
        const JobId solver = site.submit("solver", malleable(1, 4, 2));
        site.control(Verb::resize, {solver}, exactly(2));
        EXPECT_EQ(site.allocation(solver).cores, 4_cores) << policy;
        site.control(Verb::resize, {solver}, exactly(3));
        EXPECT_EQ(site.allocation(solver).cores, 6_cores) << policy;
        EXPECT_EQ(site.control(Verb::resize, {solver}, exactly(5)).effect, Effect::invalid);
    }
}

TEST(Resize, ChangesAnyJobBeforeItStartsButNoRigidOneAfter) {
    TestSite site{"cpum", {4}};
    const JobId running = site.submit("running", rigid(3));
    const JobId waiting = site.submit("waiting", rigid(4));
    EXPECT_EQ(site.control(Verb::resize, {running}, exactly(2)).effect, Effect::refused);
    EXPECT_THAT(site.control(Verb::resize, {waiting}, exactly(9)).message, HasSubstr("never fit"));

    site.control(Verb::resize, {waiting}, {1_cores, 4_cores});
    EXPECT_EQ(site.allocation(waiting).cores, 1_cores);
}

}  // namespace
}  // namespace tercet

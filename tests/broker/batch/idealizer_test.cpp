#include <gmock/gmock.h>

#include "broker/batch/outlook.h"
#include "tests/broker/batch/world.h"

namespace tercet::batch {
namespace {

using testing::HasSubstr;

constexpr Faults hostile{.failure = 0.2,
                         .omission = 0.2,
                         .duplicate = 0.1,
                         .amnesia = 0.0005,
                         .crash = 0.002,
                         .stale = 0.3};

std::uint32_t seeds() {
    const char* asked = std::getenv("TERCET_SEEDS");
    return asked ? static_cast<std::uint32_t>(std::stoul(asked)) : 40;
}

auto as_array(const char* text) {
    return [=](Submission& job) { job.spec.array = ArraySpec::parse(text); };
}

TEST(Idealizer, RunsEachJobExactlyOnceWhateverTheSystemSays) {
    for (std::uint32_t seed = 1; seed <= seeds() && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        World world{seed};
        world.faults = hostile;
        world.memory = 1s * world.pick(0, 3);
        world.run_time = 100ms * world.pick(0, 30);
        world.submit(as_array("1-15%3"));
        for (int count = 0; count < 15; ++count) {
            world.submit();
            world.run_for(100ms * world.pick(0, 5));
        }
        ASSERT_TRUE(world.settle());
        for (JobId id{1}; id <= JobId{30}; id = id + 1) {
            EXPECT_EQ(world.starts[id], 1);
            EXPECT_EQ(world.job(id).state, JobState::completed) << world.job(id).reason;
            EXPECT_NE(world.job(id).batch_id, "");
        }
    }
}

// The world itself checks that no job starts that is on record as held, recalled or ended.
TEST(Idealizer, KeepsItsWordOnEveryOrder) {
    constexpr std::array verbs{Verb::cancel, Verb::hold,      Verb::release,  Verb::requeue,
                               Verb::recall, Verb::reinstate, Verb::surrender};
    for (std::uint32_t seed = 1; seed <= seeds() && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        World world{seed};
        world.faults = hostile;
        world.run_time = 1s * world.pick(1, 8);
        std::map<JobId, int> requeues;
        for (int count = 0; count < 20; ++count) world.submit();
        for (int count = 0; count < 40; ++count) {
            world.run_for(100ms * world.pick(0, 8));
            const JobId id{static_cast<std::uint64_t>(world.pick(1, 20))};
            const Verb verb = verbs.at(world.pick(0, verbs.size() - 1));
            world.control({.verb = verb, .jobs = {id}, .recall = 7});
            requeues[id] += verb == Verb::requeue ? 1 : 0;
        }
        for (JobId id{1}; id <= JobId{20}; id = id + 1) {
            world.control(Verb::release, id);
            world.control({.verb = Verb::reinstate, .jobs = {id}, .recall = 7});
        }
        ASSERT_TRUE(world.settle());
        for (JobId id{1}; id <= JobId{20}; id = id + 1) {
            const Job& job = world.job(id);
            EXPECT_EQ(world.starts[id], std::ssize(job.attempts));
            EXPECT_LE(world.starts[id], job.recall != 0 ? 0 : 1 + requeues[id]);
            EXPECT_TRUE(job.state == JobState::completed || job.state == JobState::cancelled)
                << job.reason;
        }
    }
}

TEST(Idealizer, PollsOnceForAllJobs) {
    World world;
    world.run_time = 1min;
    world.submit(as_array("1-100"));
    world.run_for(30s);
    EXPECT_LE(world.polls, 30);
    EXPECT_EQ(world.alive(), 10);
}

TEST(Idealizer, FindsASubmissionThatSeemedToFailInsteadOfRepeatingIt) {
    World world;
    world.cores = 0;
    world.submit_delay = 500ms;
    const JobId id = world.submit();
    world.run_for(1min);
    EXPECT_EQ(world.submit_times.size(), 1);
    EXPECT_EQ(world.job(id).batch_id, "1");
}

TEST(Idealizer, CancelsASubmissionThatLandsAfterItsRepeat) {
    World world;
    world.cores = 0;
    world.submit_delay = 20s;
    const JobId id = world.submit();
    world.run_for(1s);
    world.submit_delay.reset();
    world.run_for(30s);
    EXPECT_EQ(world.submit_times.size(), 2);
    EXPECT_EQ(world.alive(), 1);
    world.cores = 2;
    ASSERT_TRUE(world.settle());
    EXPECT_EQ(world.starts[id], 1);
}

TEST(Idealizer, BacksOffFromASystemThatFails) {
    World world;
    world.submit_delay = 24h;
    const JobId id = world.submit();
    world.run_for(10min);
    const std::vector<Instant>& times = world.submit_times;
    ASSERT_THAT(times.size(), testing::AllOf(testing::Gt(8), testing::Lt(25)));
    EXPECT_GT(times[8] - times[7], 4 * (times[1] - times[0]));
    World other{2};
    other.submit_delay = 24h;
    other.submit();
    other.run_for(10min);
    EXPECT_GT(std::chrono::abs(other.submit_times.at(8) - times[8]), 1s);
    EXPECT_EQ(world.job(id).reason, "to be tried again: it failed");
}

TEST(Idealizer, GivesUpARunningJobOnlyWhenItHasLongBeenMissing) {
    World world;
    world.run_time = 30min;
    const JobId id = world.submit();
    world.run_for(5s);
    world.faults.failure = 1;
    world.run_for(5min);
    world.faults = {.omission = 1};
    world.run_for(15s);
    EXPECT_EQ(world.job(id).state, JobState::running);
    world.run_for(2min);
    EXPECT_EQ(world.job(id).reason, "it left no exit status, and Model has lost it");
    world.faults = {};
    world.run_for(5s);
    EXPECT_EQ(world.alive(), 0);
    EXPECT_EQ(world.starts[id], 1);
}

TEST(Idealizer, SaysWhyTheSystemEndedAJob) {
    for (const auto& [said, state] : {std::pair{BatchState::timeout, JobState::timeout},
                                      {BatchState::cancelled, JobState::cancelled},
                                      {BatchState::out_of_memory, JobState::failed},
                                      {BatchState::interrupted, JobState::failed}}) {
        for (const bool is_killed : {false, true}) {
            World world;
            world.run_time = 1min;
            const JobId id = world.submit();
            world.run_for(5s);
            world.end(world.system.at(0), said, is_killed);
            ASSERT_TRUE(world.settle());
            EXPECT_EQ(world.job(id).state, state);
            EXPECT_EQ(world.starts[id], 1);
        }
    }
}

TEST(Idealizer, RepeatsAJobWhoseNodeFailedOnlyIfItAsks) {
    World world;
    world.run_time = 10s;
    const JobId id = world.submit([](Submission& job) { job.spec.requeue = true; });
    world.run_for(5s);
    world.end(world.system.at(0), BatchState::interrupted, true);
    ASSERT_TRUE(world.settle());
    EXPECT_EQ(world.job(id).state, JobState::completed);
    EXPECT_EQ(world.job(id).attempts.size(), 2);
}

TEST(Idealizer, DoesNotRepeatAJobThatEndedWithNoStatus) {
    World world;
    world.run_time = 10s;
    const JobId id = world.submit([](Submission& job) { job.spec.requeue = true; });
    world.run_for(5s);
    world.end(world.system.at(0), BatchState::ended, true);
    ASSERT_TRUE(world.settle());
    EXPECT_EQ(world.job(id).reason, "it left no exit status, and Model says X");
    EXPECT_EQ(world.starts[id], 1);
}

TEST(Idealizer, FollowsAndCancelsAJobThatWasRenamed) {
    World world;
    world.run_time = 30min;
    const JobId id = world.submit([](Submission& job) { job.spec.requeue = true; });
    world.run_for(5s);
    world.system.at(0).is_renamed = true;
    world.restart();
    world.run_for(2min);
    EXPECT_EQ(world.starts[id], 1);
    world.control(Verb::cancel, id);
    world.run_for(5s);
    EXPECT_EQ(world.alive(), 0);
    EXPECT_EQ(world.job(id).state, JobState::cancelled);
}

TEST(Idealizer, TakesNoOtherUsersJobForOneThatWasRenamed) {
    World world;
    world.run_time = 30min;
    const JobId id = world.submit();
    world.run_for(5s);
    world.foreign = {{.id = world.system.at(0).id, .state = BatchState::running, .uid = 7}};
    world.system.clear();
    world.run_for(1min);
    EXPECT_EQ(world.job(id).state, JobState::failed);
}

TEST(Idealizer, ServesOthersWhileAnArrayIsTurnedAway) {
    World world;
    const JobId array = world.submit(as_array("1-50"));
    world.deferred = array;
    world.run_for(5min);
    EXPECT_LT(world.submit_times.size(), 60);
    for (int count = 0; count < 10; ++count) {
        const JobId other = world.submit();
        world.run_for(10s);
        EXPECT_EQ(world.job(other).state, JobState::completed);
    }
    world.deferred.reset();
    ASSERT_TRUE(world.settle());
    EXPECT_EQ(world.starts.size(), 60);
}

TEST(Idealizer, ShunsForAWhileANodeThatLeftATicketUnclaimed) {
    World world;
    world.sees_spool = false;
    const JobId id = world.submit();
    ASSERT_TRUE(world.settle());
    EXPECT_THAT(world.job(id).reason, HasSubstr("ended it as X on n1"));
    world.cores = 0;
    world.submit();
    world.run_for(11min);
    world.submit();
    world.run_for(2s);
    EXPECT_THAT(world.system.at(0).ticket.shunned, testing::ElementsAre("n1"));
    EXPECT_THAT(world.system.at(1).ticket.shunned, testing::IsEmpty());
}

TEST(Idealizer, EndsAJobAtItsLimitButNotForTimeSuspended) {
    World world;
    world.run_time = 10min;
    const JobId id = world.submit([](Submission& job) { job.limits.time = 10s; });
    world.run_for(5s);
    world.system.at(0).state = BatchState::suspended;
    world.run_for(1min);
    EXPECT_EQ(world.job(id).state, JobState::suspended);
    world.system.at(0).state = BatchState::running;
    ASSERT_TRUE(world.settle());
    EXPECT_EQ(world.job(id).state, JobState::timeout);
    EXPECT_NEAR(world.job(id).core_seconds(), 12, 3);
}

TEST(Idealizer, TakesNoJumpOfTheCalendarForTimeThatAJobHasUsed) {
    World world;
    world.run_time = 20s;
    const JobId id = world.submit();
    world.run_for(5s);
    world.set_calendar(24h);
    ASSERT_TRUE(world.settle());
    EXPECT_EQ(world.job(id).state, JobState::completed);
    EXPECT_NEAR(world.job(id).core_seconds(), 20, 1);
}

TEST(Idealizer, FailsAWholeArrayThatIsRejected) {
    World world;
    world.rejection = "no such account";
    const JobId id = world.submit(as_array("1-1000000"));
    ASSERT_TRUE(world.settle());
    EXPECT_EQ(world.job(id + 999'999).reason, "Model refused it: no such account");
    EXPECT_LE(world.submit_times.size(), 4);
}

TEST(Idealizer, FailsAJobThatCannotSeeTheSpool) {
    World world;
    world.sees_spool = false;
    const JobId id = world.submit();
    ASSERT_TRUE(world.settle());
    EXPECT_THAT(world.job(id).reason, HasSubstr("batch.spool"));
}

TEST(Idealizer, NeverRepeatsAJobWhoseFolderWasRemoved) {
    World world;
    world.cores = 0;
    const JobId id = world.submit();
    world.run_for(3s);
    world.folders.clear();
    world.system.clear();
    ASSERT_TRUE(world.settle());
    EXPECT_THAT(world.job(id).reason, HasSubstr("was removed"));
    EXPECT_EQ(world.submit_times.size(), 1);
}

TEST(Idealizer, KeepsBackWhatMayNotStartYet) {
    World world;
    const JobId blocked = world.submit([](Submission& job) { job.dependency = "afterok:9"; });
    const JobId late =
        world.submit([&](Submission& job) { job.spec.begin = world.now().utc + 5min; });
    const JobId misfit = world.submit([](Submission& job) { job.spec.name = "misfit"; });
    world.run_for(4min);
    EXPECT_TRUE(world.submit_times.empty());
    EXPECT_TRUE(world.job(misfit).is_refused);
    world.control(Verb::unblock, blocked);
    ASSERT_TRUE(world.settle());
    EXPECT_EQ(world.starts, (std::map<JobId, int>{{blocked, 1}, {late, 1}}));
}

TEST(Idealizer, ServesJobsByAgeAndNotById) {
    World world{1, {.poll_interval = 1s, .max_jobs = 1}};
    const JobId local = world.submit([](Submission& job) { job.id = JobId{ids_per_issuer + 1}; });
    world.submit([](Submission& job) {
        job.id = JobId{1};
        job.submit_time += 1s;
    });
    world.run_for(2s);
    EXPECT_EQ(world.system.at(0).ticket.job, local);
}

TEST(Idealizer, TakesBackTasksBeyondALoweredThrottle) {
    World world;
    world.cores = 0;
    const JobId id = world.submit(as_array("1-6"));
    world.run_for(3s);
    EXPECT_EQ(world.control({.verb = Verb::update, .jobs = {id, 6}, .throttle = 2}).effect,
              Effect::done);
    world.run_for(5s);
    EXPECT_EQ(world.alive(), 2);
    world.cores = 4;
    ASSERT_TRUE(world.settle());
    EXPECT_EQ(world.starts.size(), 6);
}

TEST(Outlook, CountsEverybodysJobsInTheWait) {
    World world;
    world.cores = 0;
    world.foreign = {
        {.id = "a", .state = BatchState::running, .cores = 3_cores, .time_left = 10min}};
    world.run_for(2s);
    const auto wait_for = [&](CoreCount cores) {
        Submission job;
        job.spec.geometry.cores_per_task = {cores, cores};
        return Outlook{world.idealizer(), 1h, world.now()}.quote(job).wait;
    };
    EXPECT_EQ(wait_for(1_cores), 0s);
    EXPECT_EQ(wait_for(2_cores), 10min);
    EXPECT_EQ(wait_for(5_cores), std::nullopt);

    world.foreign.push_back({.id = "b", .cores = 4_cores, .time_left = 5min, .copies = 2});
    world.foreign.push_back({.id = "c", .state = BatchState::held, .cores = 4_cores});
    world.run_for(2s);
    EXPECT_EQ(wait_for(1_cores), 20min);
    const JobId id = world.submit();
    EXPECT_EQ(wait_for(4_cores), 80min);

    const Outlook outlook{world.idealizer(), 1h, world.now()};
    EXPECT_EQ(outlook.why(id)->cause, Cause::batch);
    EXPECT_EQ(outlook.why(id)->start, world.now().utc + 20min);
    EXPECT_EQ(outlook.status().free, 1_cores);
    EXPECT_EQ(outlook.status().cores_wanted, 9);
}

}  // namespace
}  // namespace tercet::batch

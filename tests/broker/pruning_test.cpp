#include "common/store/site_pruner.h"
#include "common/text.h"
#include "tests/broker/rig.h"

namespace tercet {
namespace {

std::uint64_t number_from(Database& store, const char* sql) {
    Rows row = store.read(sql);
    return row.next() ? row.number(0) : 0;
}

/// The model's jobs end in 1970.
class Pruning : public testing::Test {
protected:
    void let_time_pass() {
        for (int turn = 0; turn < 100; ++turn) rig.turn(turn < 10 ? 1s : 20ms);
    }
    JobId ended(JobSpec spec, JobState state = JobState::completed) {
        const JobId id = rig.submit(std::move(spec));
        rig.settle();
        for (JobId task = id; task < rig.site.submissions.at(id).span().end(); task = task + 1)
            rig.site.end(task, state);
        rig.settle();
        return id;
    }
    bool has(JobId id) { return JobStore{rig.store}.has(id); }

    Rig rig{{.history = {.max_age = 8s}}};
};

TEST_F(Pruning, LeavesNothingOfAnEndedJobButNeverReusesItsId) {
    SubmitCall call = rig.submission(spec_of("old"));
    call.environment = "A=1";
    const JobId old = std::get<SubmitReply>(rig.call(call)).submission.id;
    rig.settle();
    rig.site.end(old, JobState::completed);
    const JobId last = ended(spec_of("last"));
    EXPECT_TRUE(has(old));

    let_time_pass();
    EXPECT_FALSE(has(old));
    for (const char* sql :
         {"SELECT count(*) FROM submissions", "SELECT count(*) FROM jobs",
          "SELECT count(*) FROM keys", "SELECT count(*) FROM owners", "SELECT count(*) FROM names",
          "SELECT count(*) FROM holdings", "SELECT count(*) FROM contents"})
        EXPECT_EQ(number_from(rig.store, sql), 1) << sql;
    EXPECT_THAT(std::get<Refusal>(rig.call(JobsCall{.name = JobName{old}})).message,
                HasSubstr("pruned"));
    rig.crash();
    rig.settle();
    EXPECT_EQ(rig.submit(spec_of("next")), last + 1);
}

TEST_F(Pruning, KeepsAJobThatWaitsAndTheContentsThatItShares) {
    const JobId old = ended(spec_of("old"));
    const JobId waiting = rig.submit(spec_of("waiting"));
    ended(spec_of("last"));
    let_time_pass();
    EXPECT_FALSE(has(old));
    EXPECT_TRUE(has(waiting));
    EXPECT_EQ(number_from(rig.store, "SELECT count(*) FROM contents"), 1);
}

TEST_F(Pruning, AnArrayGoesInPartsAndIsWholeMeanwhile) {
    JobSpec spec = spec_of("array");
    spec.array = ArraySpec::parse("1-700");
    const JobId array = ended(spec);
    ended(spec_of("last"));
    std::set<std::uint64_t> sizes;
    for (int turn = 0; has(array); ++turn) {
        ASSERT_LT(turn, 2000);
        sizes.insert(number_from(rig.store, "SELECT count(*) FROM jobs"));
        ASSERT_EQ(number_from(rig.store, "SELECT sum(count) FROM jobs"), 701);
        rig.turn(20ms);
    }
    EXPECT_GT(sizes.size(), 2);
}

TEST_F(Pruning, ADependantOutlivesTheRecordsOfConditionsThatAreSettled) {
    const JobId good = ended(spec_of("good"));
    const JobId bad = ended(spec_of("bad"), JobState::failed);
    const JobId slow = rig.submit(spec_of("slow"));
    const JobId both =
        rig.submit(waiting_for(fmt::format("afterok:{}:{}", good.value(), slow.value())));
    const JobId either =
        rig.submit(waiting_for(fmt::format("afterok:{}?afterok:{}", bad.value(), slow.value())));
    let_time_pass();
    ASSERT_FALSE(has(good) || has(bad));
    rig.crash();
    rig.settle();
    EXPECT_TRUE(rig.site.tasks.at(both).is_blocked && rig.site.tasks.at(either).is_blocked);

    rig.site.end(slow, JobState::completed);
    rig.settle();
    EXPECT_FALSE(rig.site.tasks.at(both).is_blocked || rig.site.tasks.at(either).is_blocked);
}

TEST_F(Pruning, WaitsWhileASiteHasYetToTakeAnOrder) {
    const JobId old = ended(spec_of("old"), JobState::failed);
    const JobId waiting = rig.submit(spec_of("waiting"));
    rig.settle();
    rig.site_is_away = true;
    rig.send(ControlCall{.verb = Verb::hold, .names = {{waiting}}});
    let_time_pass();
    EXPECT_TRUE(has(old));
}

TEST_F(Pruning, LateNewsOfAPrunedJobIsDropped) {
    const JobId old = ended(spec_of("old"), JobState::failed);
    ended(spec_of("last"));
    let_time_pass();
    rig.site.end(old, JobState::completed);
    rig.settle();
    EXPECT_EQ(std::get<JobsReply>(rig.call(JobsCall{.all = true})).jobs.size(), 1);
}

class SitePruning : public testing::Test {
protected:
    void SetUp() override {
        for (std::uint64_t id = 1; id <= 10; ++id) {
            const Submission submission{.id = JobId{id}, .submit_time = moment_at(0s).utc};
            Job job = Job::of(submission);
            job.finish({JobState::completed, submission.submit_time});
            jobs.add(submission);
            jobs.put(job, id);
            store.write("INSERT INTO charges VALUES (?, ?, ?, '', '', '', 1000)", id,
                        moment_at(20min * id).utc.time_since_epoch().count(), id % 2 ? "a" : "b");
        }
    }
    std::uint64_t left_after(const HistoryConfig& config, Duration age,
                             std::uint64_t reported = 10) {
        SitePruner pruner{store};
        pruner.prune(config, reported, moment_at(age - 1min));
        pruner.prune(config, reported, moment_at(age));
        return number_from(store, "SELECT count(*) FROM jobs");
    }

    Database store{":memory:", site_migrations()};
    JobStore jobs{store};
};

TEST_F(SitePruning, KeepsWhatTheBrokerHasYetToHearOf) {
    EXPECT_EQ(left_after({.max_age = 1h}, 2h, 4), 6);
    EXPECT_EQ(left_after({.max_age = 1h}, 2h), 1);
    EXPECT_EQ(jobs.last_revision(), 10);
}

TEST_F(SitePruning, KeepsNoMoreJobsThanItMayOnceTheyAreSomeMinutesOld) {
    EXPECT_EQ(left_after({.max_jobs = 3}, Pruner::least_age), 10);
    EXPECT_EQ(left_after({.max_jobs = 3}, Pruner::least_age + 1s), 3);
}

TEST_F(SitePruning, CountsALargeStoreOverSeveralTurns) {
    for (std::uint64_t id = 11; id <= 3000; ++id) {
        const Submission submission{.id = JobId{id}, .submit_time = moment_at(0s).utc};
        Job job = Job::of(submission);
        if (id % 3 != 0) job.finish({JobState::completed, submission.submit_time});
        jobs.add(submission);
        jobs.put(job, id);
    }
    const auto ended = [&] {
        return number_from(store, "SELECT count(*) FROM jobs WHERE state >= 4");
    };
    const std::uint64_t at_first = ended();
    SitePruner pruner{store};
    pruner.prune({.max_jobs = 1500}, 3000, moment_at(1h));
    for (int turn = 0; turn < 30; ++turn) {
        pruner.prune({.max_jobs = 1500}, 3000, moment_at(2h + 20ms * turn));
        EXPECT_EQ(ended() == at_first, turn < 3);
    }
    EXPECT_EQ(ended(), 1500);
}

TEST_F(SitePruning, TakesNeitherAHugeArrayNorSkippedIdsForManyJobs) {
    const Submission array = array_of(JobId{100'000'000}, "1-10000000");
    jobs.add(array);
    jobs.put(Job::of(array), 11);
    EXPECT_EQ(left_after({.max_jobs = 10}, 2h, 11), 11);
}

TEST_F(SitePruning, SumsOldChargesAndLosesNone) {
    left_after({.max_age = 1h}, 100h);
    EXPECT_EQ(number_from(store, "SELECT count(*) FROM charges"), 8);
    EXPECT_EQ(number_from(store, "SELECT sum(core_ms) FROM charges WHERE user = x'61'"), 5000);
    EXPECT_EQ(number_from(store, "SELECT sum(core_ms) FROM charges"), 10'000);
    EXPECT_EQ(number_from(store,
                          "SELECT count(*) FROM charges one JOIN charges later "
                          "ON later.rowid > one.rowid AND later.time < one.time"),
              0);
}

}  // namespace
}  // namespace tercet

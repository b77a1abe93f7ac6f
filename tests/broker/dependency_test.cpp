#include "common/dependency.h"

#include <sqlite3.h>

#include "common/text.h"
#include "tests/broker/rig.h"
#include "tests/simulation/dice.h"

namespace tercet {
namespace {

using Kind = Condition::Kind;
using simulation::Dice;

JobId job_id(int number) {
    return JobId{static_cast<std::uint64_t>(number)};
}

TEST(DependencySyntax, IsSlurms) {
    const auto read = [](const char* text) { return to_string(Dependency::parse(text)); };
    EXPECT_EQ(read("afterok:3,afterok:4_2,5,AFTER:3d"), "afterok:3:4_2,afterany:5,after:3d");
    EXPECT_EQ(read("afterok:3:4?singleton"), "afterok:3?afterok:4?singleton");
    EXPECT_EQ(read("1 :2?afterok: a :b"), "afterany:1?afterany:2?afterok:a?afterok:b");
    const auto problem = [&](const char* text) { return error_of([&] { read(text); }); };
    EXPECT_THAT(problem("afterok:1,after:2?after:3"), HasSubstr("both"));
    EXPECT_THAT(problem("afterok:"), HasSubstr("lacks a job"));
    EXPECT_THAT(problem("afterok:1,"), HasSubstr("empty part"));
    EXPECT_THAT(problem("aftrok:1"), HasSubstr("Did you mean 'afterok'?"));
    EXPECT_THAT(problem("aftercorr:1"), HasSubstr("does not have aftercorr"));
    EXPECT_THAT(problem("after:1+5"), HasSubstr("+MINUTES"));
    EXPECT_THAT(problem("after:99999999999999999999"), HasSubstr("not a job id"));
}

TEST(Dependency, ANameMeansTheOwnersLatestJobAndThoseThatHaveNotEnded) {
    Rig rig;
    for (int i = 0; i < 4; ++i) rig.submit(spec_of("prep"));
    rig.submit(spec_of("prep"), 2);
    rig.settle();
    for (const int id : {1, 3, 4}) rig.site.end(job_id(id), JobState::completed);
    rig.settle();
    const JobId id = rig.submit(waiting_for("afterok:prep"));
    EXPECT_EQ(rig.site.submissions.at(id).dependency, "afterok:2:4");
    EXPECT_THAT(error_of([&] { rig.submit(waiting_for("afterok:prep?after:1")); }),
                HasSubstr("stands for 2 jobs"));
    EXPECT_THAT(error_of([&] { rig.submit(waiting_for("afterok:prep"), 3); }),
                HasSubstr("no job named 'prep'"));
    EXPECT_THAT(error_of([&] { rig.submit(waiting_for("afterok:7")); }),
                HasSubstr("There is no job 7"));
}

TEST(Dependency, ASingletonStopsWaitingForAJobThatIsRenamed) {
    Rig rig;
    const JobId first = rig.submit(spec_of("job"));
    const JobId second = rig.submit(waiting_for("singleton"));
    rig.settle();
    EXPECT_TRUE(rig.site.tasks.at(second).is_blocked);
    rig.call(UpdateCall{{first}, spec_of("other"), {"job-name"}, {}, "key"});
    rig.settle();
    EXPECT_FALSE(rig.site.tasks.at(second).is_blocked);
}

TEST(Dependency, OneUserCannotFillTheBrokerWithConditions) {
    Rig rig;
    const JobId first = rig.submit(spec_of("job"));
    std::string longest = "afterok";
    for (std::size_t i = 0; i < max_conditions; ++i) longest += ":1";
    rig.submit(waiting_for(longest));
    EXPECT_THAT(error_of([&] { rig.submit(waiting_for("1")); }), HasSubstr("can have no more"));
    EXPECT_THAT(error_of([&] { rig.submit(waiting_for(longest + ":1"), 2); }),
                HasSubstr("at most"));
    rig.submit(waiting_for("1"), 2);
    rig.site.end(first, JobState::failed);
    rig.settle();
    rig.submit(waiting_for("1"));
}

/// In thousands of SQLite's instructions, which no other load can change.
std::uint64_t work_for(const std::function<void(Rig&, int)>& scenario, int size) {
    Rig rig;
    std::uint64_t work = 0;
    const auto count = [](void* total) { return ++*static_cast<std::uint64_t*>(total), 0; };
    ::sqlite3_progress_handler(rig.store.handle(), 1000, count, &work);
    scenario(rig, size);
    ::sqlite3_progress_handler(rig.store.handle(), 0, nullptr, nullptr);
    return work;
}

void expect_linear(const std::function<void(Rig&, int)>& scenario) {
    EXPECT_LT(work_for(scenario, 1000), 5 * work_for(scenario, 250));
}

void run_in_turn(Rig& rig, int first, int end, int step = 1) {
    for (int number = first; number < end; number += step) {
        rig.settle();
        ASSERT_FALSE(rig.site.tasks.at(job_id(number)).is_blocked) << number;
        rig.site.start(job_id(number));
        rig.site.end(job_id(number), JobState::completed);
    }
    rig.settle();
}

TEST(DependencyCost, IsLinearForAChainByName) {
    expect_linear([](Rig& rig, int size) {
        for (int i = 0; i < size; ++i) rig.submit(waiting_for(i == 0 ? "" : "afterok:job"));
        run_in_turn(rig, 1, size + 1);
    });
}

TEST(DependencyCost, IsLinearForSingletonsAmongOthersThatWait) {
    expect_linear([](Rig& rig, int size) {
        for (int i = 0; i < size; ++i) rig.submit(waiting_for("singleton", i % 2 == 0 ? "a" : "b"));
        run_in_turn(rig, 1, size + 1, 2);
    });
}

TEST(DependencyCost, IsLinearForManyThatWaitForOneArray) {
    expect_linear([](Rig& rig, int size) {
        rig.submit(array_of({}, fmt::format("1-{}", size)).spec);
        for (int i = 0; i < size; ++i)
            rig.submit(waiting_for(i % 2 == 0 ? "afterok:1" : "after:1"));
        run_in_turn(rig, 1, size + 3);
    });
}

/// Random jobs, updates and outcomes, with the broker killed at random. The site's own records
/// are the truth that each order is checked against.
class Trial {
public:
    explicit Trial(std::uint64_t seed) : dice_(seed) {
        rig_.site.on_control = [this](const Control& control) {
            if (control.verb == Verb::update) return;
            EXPECT_EQ(truth_of(site_.submissions.at(control.jobs.first)),
                      control.verb == Verb::unblock)
                << "job " << control.label;
            ++(control.verb == Verb::unblock ? unblocked : abandoned);
        };
    }

    void run() {
        for (int step = 0; step < 150; ++step) {
            if (dice_.percent(25)) submit();
            if (dice_.percent(8) && !site_.tasks.empty()) update();
            if (!site_.tasks.empty()) advance(any_task());
            if (dice_.percent(70)) rig_.turn(dice_.up_to(40ms));
            if (dice_.percent(8)) rig_.crash();
        }
        for (bool has_work = true; has_work;) {
            rig_.settle();
            has_work = false;
            for (const auto& [id, job] : site_.tasks) {
                if (is_final(job.state)) continue;
                has_work = true;
                ASSERT_TRUE(!job.is_blocked || !truth_of(site_.submissions.at(job.submission)))
                    << "job " << id << " was forgotten";
            }
            for (const auto& [id, job] : site_.tasks) advance(id);
        }
        EXPECT_FALSE(rig_.store.read("SELECT 1 FROM blocked").next());
    }

    int unblocked = 0;
    int abandoned = 0;

private:
    JobId any_task() { return job_id(dice_.between(1, static_cast<int>(site_.tasks.size()))); }
    std::string any_name() { return fmt::format("n{}", dice_.between(1, 4)); }

    std::string any_dependency() {
        Dependency dependency{.needs_only_one = dice_.percent(30)};
        for (int left = dice_.between(0, 3); left > 0 && !site_.tasks.empty(); --left) {
            Condition condition{static_cast<Kind>(dice_.between(0, 4)), {any_task()}};
            if (dice_.percent(20)) condition.name = any_name();
            dependency.conditions.push_back(condition);
        }
        return to_string(dependency);
    }

    void submit() {
        JobSpec spec = waiting_for(any_dependency(), any_name());
        if (dice_.percent(20)) spec.array = ArraySpec::parse("1-3");
        rig_.send(rig_.submission(spec), dice_.between(1, 2));
    }

    void update() {
        UpdateCall call{{site_.tasks.at(any_task()).submission},
                        waiting_for(any_dependency()),
                        {dice_.percent(60) ? "dependency" : "requeue"},
                        {},
                        std::to_string(dice_.number())};
        if (dice_.percent(30)) call.options.clear(), call.throttle = 2;
        rig_.send(call, 0);
    }

    void advance(JobId id) {
        const Job& job = site_.tasks.at(id);
        if (is_final(job.state)) return;
        if (dice_.percent(5)) return site_.end(id, JobState::cancelled);
        if (job.is_blocked) return;
        if (job.state == JobState::pending) return site_.start(id);
        if (dice_.percent(15)) return site_.requeue(id);
        site_.end(id, dice_.percent(75) ? JobState::completed : JobState::failed);
    }

    std::optional<bool> truth_of(const Condition& condition, const Submission& dependant) const {
        bool all_began = true;
        bool all_ended = true;
        bool one_failed = false;
        for (const auto& [id, job] : site_.tasks) {
            const Submission& other = site_.submissions.at(job.submission);
            const bool counts = condition.kind == Kind::singleton
                                    ? id < dependant.id && other.spec.name == dependant.spec.name &&
                                          other.owner.uid == dependant.owner.uid
                                    : id == condition.job.id || other.id == condition.job.id;
            if (!counts) continue;
            all_began &= is_final(job.state) || !job.attempts.empty();
            all_ended &= is_final(job.state);
            one_failed |= job.state > JobState::completed;
        }
        if (condition.kind == Kind::afterok && one_failed) return false;
        if (!(condition.kind == Kind::after ? all_began : all_ended)) return std::nullopt;
        return condition.kind != Kind::afternotok || one_failed;
    }

    /// Absent while it is open.
    std::optional<bool> truth_of(const Submission& job) const {
        const Dependency dependency = Dependency::parse(job.dependency);
        std::optional<bool> whole = !dependency.needs_only_one;
        for (const Condition& condition : dependency.conditions) {
            const std::optional<bool> part = truth_of(condition, job);
            if (part == dependency.needs_only_one) return part;
            if (!part) whole.reset();
        }
        return whole;
    }

    Dice dice_;
    Rig rig_;
    ModelSite& site_ = rig_.site;
};

TEST(DependencyProperty, EachIsDecidedRightlyAndNoneIsForgottenAcrossCrashes) {
    int unblocked = 0;
    int abandoned = 0;
    for (std::uint64_t seed = 1; seed <= 100 && !HasFailure(); ++seed) {
        SCOPED_TRACE(fmt::format("seed {}", seed));
        Trial trial{seed};
        trial.run();
        unblocked += trial.unblocked;
        abandoned += trial.abandoned;
    }
    EXPECT_GT(unblocked, 500);
    EXPECT_GT(abandoned, 200);
}

}  // namespace
}  // namespace tercet

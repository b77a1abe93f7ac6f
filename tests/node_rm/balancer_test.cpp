#include <random>

#include "node_rm/host/hardware.h"
#include "tests/node_rm/test_node.h"

namespace tercet {
namespace {

constexpr NodePolicy without_lending{.lending = false};

class OnTopology : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Balancer, OnTopology,
                         testing::Values("package:1 core:8 pu:1", "package:2 core:4 pu:2",
                                         "package:2 numa:2 core:8 pu:2",
                                         "package:2 numa:4 l3:2 core:8 pu:2"));

TEST_P(OnTopology, RanksLoadedThreeToOneSettleAtSixAndTwoAndStayThereThroughNoise) {
    for (std::uint32_t seed = 0; seed < 20; ++seed) {
        TestNode node{discover_hardware(GetParam()).topology};
        const AttemptId attempt = node.launch(malleable(1, 4, 2));
        Cores pool = node.grants[attempt].pool;
        std::minstd_rand dice{seed + 1};
        ModelJob job{{3, 1}, 0.01};
        job.slowdown = [&](const Grant&, double) {
            // Once in a while something else has the core.
            return dice() % 20 == 0 ? 3 : 1 + static_cast<double>(dice() % 100) / 1000;
        };

        node.run(attempt, job, 10);
        ASSERT_THAT(node.shares(attempt), ElementsAre(6_cores, 2_cores)) << seed;
        const int moves = node.regrants;
        node.run(attempt, job, 200);
        EXPECT_EQ(node.regrants, moves) << seed;
        EXPECT_THAT(node.grants[attempt].pool, testing::UnorderedElementsAreArray(pool));
    }
}

TEST(Balancer, BalancesAWholeLargeNode) {
    TestNode node{discover_hardware("package:2 core:64 pu:2").topology};
    const AttemptId attempt = node.launch(malleable(1, 32, 4));
    ModelJob job{{3, 1, 3, 1}};
    node.run(attempt, job, 10);
    EXPECT_THAT(node.shares(attempt), ElementsAre(48_cores, 16_cores, 48_cores, 16_cores));
}

TEST(Balancer, KeepsTheProportionsThroughAResize) {
    TestNode node{8};
    const AttemptId attempt = node.launch(malleable(1, 4, 2));
    ModelJob job{{3, 1}};
    node.run(attempt, job, 10);
    node.launch(rigid(4));
    EXPECT_THAT(node.shares(attempt), ElementsAre(3_cores, 1_cores));
}

TEST(Balancer, LeavesAloneWhatItMayNotOrCannotHelp) {
    const auto moves = [](NodePolicy policy, Geometry geometry, std::int32_t most_threads) {
        TestNode node{8, policy};
        ModelJob job{{3, 1}};
        job.most_threads = most_threads;
        node.run(node.launch(geometry), job, 20);
        return node.regrants;
    };
    EXPECT_EQ(moves({}, rigid(4, 2), 7), 0);
    EXPECT_EQ(moves({.balancing = Balancing::equal, .lending = false}, malleable(1, 4, 2), 7), 0);
    EXPECT_EQ(moves({}, malleable(1, 4, 2), 4), 0);
    EXPECT_EQ(moves({}, malleable(1, 4, 2), 7), 1);
}

TEST(Balancer, UndoesAChangeThatSlowsIterationsAndTriesItEverMoreRarely) {
    TestNode node{8, without_lending};
    const AttemptId attempt = node.launch(malleable(1, 4, 2));
    ModelJob job{{3, 1}};
    job.slowdown = [](const Grant&, double team) { return team > 4 ? 2 : 1; };
    node.run(attempt, job, 3);
    EXPECT_THAT(node.shares(attempt), ElementsAre(6_cores, 2_cores));
    node.run(attempt, job, 6);
    EXPECT_THAT(node.shares(attempt), ElementsAre(4_cores, 4_cores));
    node.run(attempt, job, 1000);
    EXPECT_LE(node.regrants, 10);
}

/// A job on trial with 6 and 2 cores, on which it is slower than on 4 and 4.
class BadChange : public testing::Test {
protected:
    void SetUp() override {
        job_.slowdown = [](const Grant& grant, double) {
            return grant.division.shares.empty() ? 1 : 2;
        };
        node_.run(attempt_, job_, 3);
        ASSERT_THAT(node_.shares(attempt_), ElementsAre(6_cores, 2_cores));
    }
    /// The undoing is then decided, but not carried out.
    void fail_trial() {
        node_.run(attempt_, job_, 5);
        node_.run_unsettled(attempt_, job_);
        ASSERT_THAT(node_.shares(attempt_), ElementsAre(6_cores, 2_cores));
    }

    TestNode node_{8, without_lending};
    AttemptId attempt_ = node_.launch(malleable(1, 4, 2));
    ModelJob job_{{3, 1}};
};

TEST_F(BadChange, IsJudgedAgainAfterAResize) {
    node_.launch(rigid(4));
    EXPECT_THAT(node_.shares(attempt_), ElementsAre(2_cores, 2_cores));
    node_.run(attempt_, job_, 3);
    EXPECT_THAT(node_.shares(attempt_), ElementsAre(3_cores, 1_cores));
    node_.run(attempt_, job_, 6);
    EXPECT_THAT(node_.shares(attempt_), ElementsAre(2_cores, 2_cores));
}

TEST_F(BadChange, IsJudgedAgainInAnotherLoop) {
    job_.pattern = 2;
    node_.run(attempt_, job_, 3 + 3 + 6);
    EXPECT_THAT(node_.shares(attempt_), ElementsAre(4_cores, 4_cores));
}

TEST_F(BadChange, StaysUndoneIfAResizeComesFirst) {
    fail_trial();
    node_.launch(rigid(4));
    EXPECT_THAT(node_.shares(attempt_), ElementsAre(2_cores, 2_cores));
}

TEST_F(BadChange, StaysUndoneIfASuspensionComesFirst) {
    fail_trial();
    node_.suspend(attempt_);
    node_.wait(1s);
    node_.resume(attempt_);
    EXPECT_THAT(node_.shares(attempt_), ElementsAre(4_cores, 4_cores));
}

TEST(Balancer, StartsTheJobsNextProgramOnEqualShares) {
    TestNode node{8};
    const AttemptId attempt = node.launch(malleable(1, 4, 2));
    ModelJob first{{3, 1}};
    node.run(attempt, first, 10);
    ModelJob second{{1, 1}};
    second.launch = 2;
    node.run(attempt, second, 1);
    EXPECT_THAT(node.shares(attempt), ElementsAre(4_cores, 4_cores));
}

TEST(Lending, StartsOnlyWhereRanksWaitAndRegionsAreLong) {
    const auto lends = [](std::vector<double> work, double region) {
        TestNode node{2};
        const AttemptId attempt = node.launch(malleable(1, 1, 2));
        ModelJob job{std::move(work)};
        job.regions = job.work[0] / region;
        node.run(attempt, job, 4);
        return node.grants[attempt].division.lending;
    };
    EXPECT_TRUE(lends({3, 1}, 2e-3));
    EXPECT_FALSE(lends({3, 1}, 30e-6));
    EXPECT_FALSE(lends({3, 2.9}, 2e-3));
}

/// A job on which lending has passed its trial.
class GoodLending : public testing::Test {
protected:
    void SetUp() override {
        job_.slowdown = [this](const Grant& grant, double) {
            return growth_ * (grant.division.lending ? with_lending_ : 1);
        };
        node_.run(attempt_, job_, 12);
        ASSERT_TRUE(lends());
    }
    bool lends() { return node_.grants[attempt_].division.lending; }
    /// In how many of the next iterations it is on.
    int lent_in(int iterations) {
        int count = 0;
        for (int iteration = 0; iteration < iterations; ++iteration) {
            count += lends() ? 1 : 0;
            node_.run(attempt_, job_, 1);
        }
        return count;
    }

    double with_lending_ = 0.7;
    double growth_ = 1;
    TestNode node_{2};
    AttemptId attempt_ = node_.launch(malleable(1, 1, 2));
    ModelJob job_{{3, 1}};
};

TEST_F(GoodLending, IsUndoneIfItTurnsSlowerLater) {
    with_lending_ = 1.8;
    EXPECT_LE(lent_in(300), 40);
}

TEST_F(GoodLending, StaysWhileItIsNoWorseThanWithout) {
    with_lending_ = 1.03;
    EXPECT_EQ(lent_in(100), 100);
}

TEST_F(GoodLending, SoonReturnsEachTimeThatIterationsGrowByThemselves) {
    for (int time = 0; time < 5; ++time) {
        growth_ *= 1.7;
        EXPECT_GE(lent_in(60), 45) << time;
    }
}

TEST(Lending, OutlastsAResizeOnlyOnceItHasPassedItsTrial) {
    for (const int iterations : {3, 12}) {
        TestNode node{4, {.balancing = Balancing::equal}};
        const AttemptId attempt = node.launch(malleable(1, 2, 2));
        ModelJob job{{3, 1}};
        job.slowdown = [](const Grant& grant, double) { return grant.division.lending ? 0.7 : 1; };
        node.run(attempt, job, iterations);
        ASSERT_TRUE(node.grants[attempt].division.lending);
        node.launch(rigid(2));
        EXPECT_EQ(node.grants[attempt].division.lending, iterations > 3);
    }
}

TEST(Lending, IsKeptOnlyIfItPays) {
    for (const double effect : {0.7, 1.1}) {
        TestNode node{2};
        const AttemptId attempt = node.launch(malleable(1, 1, 2));
        ModelJob job{{3, 1}};
        job.slowdown = [&](const Grant& grant, double) {
            return grant.division.lending ? effect : 1;
        };
        node.run(attempt, job, 12);
        EXPECT_EQ(node.grants[attempt].division.lending, effect < 1);
    }
}

}  // namespace
}  // namespace tercet

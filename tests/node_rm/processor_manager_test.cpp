#include "node_rm/processor_manager.h"

#include "node_rm/host/hardware.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace tercet {
namespace {

/// A processor manager, and the grants as its actions leave them, one action at a time.
class TestNode {
public:
    explicit TestNode(const Topology& topology)
        : manager_({{"n01", topology.size(), 1024_mb}}, topology, {}, now) {}
    explicit TestNode(int cores)
        : TestNode(carve_node({.allowed = {0}}, {.cpus = CoreCount{cores}}, 0).topology) {}

    AttemptId launch(Geometry geometry, std::optional<Duration> limit = {}) {
        const AttemptId attempt{JobId{++jobs_}, 1};
        const Submission submission{.spec = spec_of("job", geometry), .limits = {limit}};
        const CoreCount least = geometry.min_cores();
        order({.launches = {{attempt,
                             submission,
                             geometry,
                             {least, geometry.malleable ? geometry.max_cores() : least}}}});
        return attempt;
    }

    void end(AttemptId attempt) {
        grants.erase(attempt);
        manager_.on_observation({.attempt = attempt, .outcome = Outcome{}}, now);
    }

    void order(NodeOrders orders) {
        NodeOutbox out;
        manager_.on_orders(std::move(orders), now, out);
        apply(out);
    }

    void wait(Duration duration) {
        now = {now.utc + duration, now.steady + duration};
        NodeOutbox out;
        manager_.settle(now, out);
        apply(out);
    }

    ProcessorManager& manager() { return manager_; }
    CoreCount cores(AttemptId attempt) const { return grants.at(attempt).cores(); }

    Moment now = moment_at(0s);
    std::map<AttemptId, Grant> grants;
    bool has_owned_a_core_twice = false;

private:
    void apply(const NodeOutbox& out) {
        for (const Grant& grant : out.regrants) put(grant);
        for (const auto& [launch, grant] : out.starts) put(grant);
    }

    void put(const Grant& grant) {
        grants[grant.attempt] = grant;
        std::set<CoreIndex> owned;
        for (const auto& [attempt, held] : grants) {
            for (const CoreIndex core : held.pool)
                has_owned_a_core_twice |= !owned.insert(core).second;
        }
    }

    ProcessorManager manager_;
    std::uint64_t jobs_ = 0;
};

TEST(ProcessorManager, ShrinksTheYoungestFirstAndRegrowsTheOldestFirst) {
    TestNode node{8};
    const AttemptId older = node.launch(malleable(1, 5));
    const AttemptId younger = node.launch(malleable(1, 5));
    const AttemptId small = node.launch(rigid(1));
    EXPECT_EQ(node.cores(younger), 2_cores);
    node.launch(rigid(3));
    EXPECT_EQ(node.cores(older), 3_cores);
    EXPECT_EQ(node.cores(younger), 1_cores);

    node.end(small);
    node.order({.forgets = {small}});
    EXPECT_EQ(node.cores(older), 4_cores);
    EXPECT_EQ(node.cores(younger), 1_cores);
}

TEST(ProcessorManager, RegrowsWithoutItsSiteAfterAShortWait) {
    TestNode node{2};
    const AttemptId solver = node.launch(malleable(1, 2));
    node.end(node.launch(rigid(1)));
    node.wait(ProcessorManager::regrowth_delay - 1us);
    EXPECT_EQ(node.cores(solver), 1_cores);
    node.wait(1us);
    EXPECT_EQ(node.cores(solver), 2_cores);
}

TEST(ProcessorManager, DeclinesALaunchWhoseRoomHasGone) {
    TestNode node{2};
    const AttemptId solver = node.launch(malleable(1, 2));
    node.manager().on_observation({.attempt = solver, .fixed_because = "static"}, node.now);
    const AttemptId late = node.launch(rigid(1));
    EXPECT_EQ(node.cores(solver), 2_cores);
    EXPECT_THAT(node.manager().take_report()->declined, ElementsAre(late));
}

TEST(ProcessorManager, ReclaimsNothingFromAJobUntilItsRanksHaveBeenSeen) {
    TestNode node{4};
    const AttemptId solver = node.launch(malleable(1, 4));
    node.manager().on_observation({.attempt = solver, .awaits_ranks = true}, node.now);
    EXPECT_EQ(node.manager().take_report()->load.reclaimable, 0_cores);

    node.order({.resizes = {{solver, {1_cores, 3_cores}}}});
    EXPECT_EQ(node.cores(solver), 3_cores);
    node.manager().on_observation({.attempt = solver}, node.now);
    EXPECT_EQ(node.manager().take_report()->load.reclaimable, 2_cores);
}

TEST(ProcessorManager, ChargesTimeOnFewerCoresProRata) {
    TestNode node{4};
    const Instant start = node.now.steady;
    const AttemptId solver = node.launch(malleable(1, 4), 60min);
    EXPECT_EQ(node.grants[solver].deadline, start + 60min);

    node.wait(20min);
    const AttemptId other = node.launch(moldable(3, 6), 10min);
    EXPECT_EQ(node.grants[solver].deadline, start + 20min + 4 * 40min);
    EXPECT_EQ(node.grants[other].deadline, start + 20min + 2 * 10min);

    node.wait(8min);
    node.end(other);
    node.order({.forgets = {other}});
    EXPECT_EQ(node.grants[solver].deadline, start + 28min + 38min);
}

void do_something(TestNode& node) {
    const int action = pick(0, 3);
    if (action < 2 || node.grants.empty()) {
        const int least = pick(1, 4);
        node.launch(
            {pick(1, 4), {CoreCount{least}, CoreCount{least + pick(0, 12)}}, pick(0, 2) > 0});
        return;
    }
    const Grant grant =
        std::next(node.grants.begin(), pick(0, static_cast<int>(node.grants.size()) - 1))->second;
    if (action == 2) {
        node.end(grant.attempt);
        if (pick(0, 1) == 0) node.order({.forgets = {grant.attempt}});
    } else if (grant.malleable) {
        node.order(
            {.resizes = {{grant.attempt,
                          {grant.demand.least, grant.demand.least + CoreCount{pick(0, 20)}}}}});
    }
}

TEST(ProcessorManager, NeverOwnsACoreTwiceGoesBelowAMinimumOrLeavesAWantedCoreIdle) {
    const Topology topology = discover_hardware("package:2 numa:2 core:8 pu:2").topology;
    check_property([&] {
        TestNode node{topology};
        for (int steps = pick(1, 40); steps > 0; --steps) {
            do_something(node);
            RC_ASSERT(!node.has_owned_a_core_twice);
            for (const auto& [attempt, grant] : node.grants) {
                RC_ASSERT(grant.cores() >= grant.demand.least);
                RC_ASSERT(grant.cores() <= grant.demand.most);
            }
        }
        node.wait(ProcessorManager::regrowth_delay);
        CoreCount wanted;
        for (const auto& [attempt, grant] : node.grants) wanted += grant.demand.most;
        RC_ASSERT(node.manager().load().free == std::max(topology.size() - wanted, 0_cores));
    });
}

}  // namespace
}  // namespace tercet

// What the agent learns of a job's processes, and when it is woken to look.
#include <chrono>

#include <unistd.h>

#include "tests/runtime_hooks/fake_agent.h"

namespace tercet::hooks::test {
namespace {

TEST(Slots, ARankTakesOneAsItStarts) {
    const FakeAgent agent(JobKind::rigid, cores(2));
    for (const page::RankVariables& names : page::launchers) {
        const Process app =
            agent.start({probe("plain")},
                        {{names.rank, "7"}, {names.local_rank, "1"}, {names.local_ranks, "2"}});
        const page::Slot* slot = agent.slot_of(app.pid());
        ASSERT_NE(slot, nullptr);
        EXPECT_EQ(slot->rank, 7);
        EXPECT_EQ(slot->local_rank, 1);
        EXPECT_EQ(slot->local_ranks, 2);
        EXPECT_EQ(slot->team, 0);
        EXPECT_TRUE(FakeAgent::doorbell_rang());
    }
}

TEST(Slots, NonsenseFromALauncherMakesNoRank) {
    FakeAgent agent(JobKind::rigid, cores(2));
    for (const char* size : {"0", "1", "", "-2", "two", "99999999999"}) {
        agent.start({probe("plain")}, rank(1, 2) + Variables{{"OMPI_COMM_WORLD_LOCAL_SIZE", size}});
        EXPECT_EQ(agent.page().tickets, 0) << size;
    }
}

TEST(Slots, AnyOtherProcessTakesOneAtItsFirstRegion) {
    const FakeAgent agent(JobKind::rigid, cores(2));
    Process app = agent.start({probe("c")});
    EXPECT_EQ(agent.slot_of(app.pid()), nullptr);
    app.ask("team");
    const page::Slot* slot = agent.slot_of(app.pid());
    ASSERT_NE(slot, nullptr);
    EXPECT_EQ(slot->local_ranks, 0);
    EXPECT_EQ(slot->team, 4);
    EXPECT_TRUE(FakeAgent::doorbell_rang());
}

TEST(Slots, OnlyAChangeOfTeamRingsTheDoorbell) {
    const FakeAgent agent(JobKind::rigid, cores(2));
    Process app = agent.start({probe("c")}, {{"OMP_THREAD_LIMIT", "3"}});
    EXPECT_EQ(app.ask("team"), "3");
    EXPECT_EQ(agent.slot_of(app.pid())->team, 3);
    EXPECT_TRUE(FakeAgent::doorbell_rang());
    app.ask("team");
    EXPECT_FALSE(FakeAgent::doorbell_rang());
    app.ask("clause 2");
    EXPECT_EQ(agent.slot_of(app.pid())->team, 2);
    EXPECT_TRUE(FakeAgent::doorbell_rang());
}

TEST(Slots, AlternatingTeamsAreAllPublishedButRingTenTimesASecond) {
    const FakeAgent agent(JobKind::rigid, cores(2));
    Process app = agent.start({probe("c")});
    const auto start = std::chrono::steady_clock::now();
    int rings = 0;
    for (int region = 0; region < 200; ++region) {
        const int team = 1 + region % 2;
        app.ask("clause " + std::to_string(team));
        ASSERT_EQ(agent.slot_of(app.pid())->team, team);
        rings += FakeAgent::doorbell_rang() ? 1 : 0;
    }
    const int burst = 11;  // With the ring for the slot, and rounding.
    EXPECT_LE(rings,
              burst + (std::chrono::steady_clock::now() - start) / std::chrono::milliseconds{100});
}

TEST(Slots, AnExecKeepsItsSlot) {
    FakeAgent agent(JobKind::rigid, cores(2));
    Process app = agent.start({probe("c")}, rank(0, 1));
    app.ask("team");
    ASSERT_EQ(app.ask("exec"), "ready");
    EXPECT_EQ(agent.page().tickets, 1);
    EXPECT_EQ(agent.slot_of(app.pid())->team, 0);
    app.ask("clause 2");
    EXPECT_EQ(agent.slot_of(app.pid())->team, 2);
}

TEST(Slots, AForkedChildGetsItsOwnAndIsResized) {
    FakeAgent agent(JobKind::malleable, cores(1));
    Process app = agent.start({probe("c")}, rank(0, 1));
    // libgomp itself hangs in a child whose parent has had a larger team.
    ASSERT_EQ(app.ask("team"), "1");
    const pid_t child = std::stoi(app.ask("fork"));
    EXPECT_EQ(agent.slot_of(child), nullptr);
    agent.publish(cores(3));
    EXPECT_EQ(app.ask("team"), "3");
    ASSERT_NE(agent.slot_of(child), nullptr);
    EXPECT_EQ(agent.slot_of(child)->team, 3);
    EXPECT_EQ(agent.slot_of(app.pid())->team, 1);
    EXPECT_GT(agent.slot_of(child)->ticket, agent.slot_of(app.pid())->ticket);
    EXPECT_EQ(app.finish().status, 0);
}

TEST(Slots, WhenTheyRunOutOnlyThoseOfTheDeadAreReused) {
    FakeAgent agent(JobKind::malleable, cores(2));
    for (page::Slot& slot : agent.page().slots) slot.pid = getpid();
    agent.page().tickets = page::max_slots + 100;

    Process unlucky = agent.start({probe("c")});
    EXPECT_EQ(unlucky.ask("team"), "2");
    const pid_t dead = unlucky.pid();
    EXPECT_EQ(agent.slot_of(dead), nullptr);
    unlucky.finish();

    for (const pid_t holder : {dead, -dead}) {
        agent.page().slots[5].pid = holder;
        const Process app = agent.start({probe("plain")}, rank(0, 1));
        EXPECT_EQ(agent.slot_of(app.pid()), &agent.page().slots[5]);
    }
}

}  // namespace
}  // namespace tercet::hooks::test

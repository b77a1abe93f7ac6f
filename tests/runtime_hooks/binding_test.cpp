// Where threads may run, as they themselves see it.
#include "tests/runtime_hooks/fake_agent.h"

namespace tercet::hooks::test {
namespace {

using Binding = TwoCpus;

constexpr std::array ways_to_pin{"pin sched ", "pin pthread ", "pin attr "};

/// Starts `command` on `cpus`, as a launcher does that sets the rank's variables last.
Command launch_as_rank(const Cpus& cpus, const Variables& place, const Command& command) {
    Command all{"taskset", "-c", list(cpus), "env"};
    for (const auto& [name, value] : place) all.emplace_back(name).append("=").append(value);
    all.insert(all.end(), command.begin(), command.end());
    return all;
}

TEST_F(Binding, ARankStartsOnExactlyItsShareWhateverTheLauncherDid) {
    const FakeAgent agent(JobKind::rigid, {a, b}, {{1, 1}, {0, 1}});
    const auto mask_of = [&](const Variables& place) {
        return agent.start(launch_as_rank({a}, place, {probe("plain")})).ask("mask");
    };
    EXPECT_EQ(mask_of(rank(0, 2)), list({b}));
    EXPECT_EQ(mask_of(rank(1, 2)), list({a}));
    EXPECT_EQ(mask_of(rank(0, 1)), list({a, b}));
}

TEST_F(Binding, AShareHasEveryHardwareThreadOfItsCoresButOneThreadACore) {
    FakeAgent agent(JobKind::malleable, {a});
    agent.plan().cores[0] = {2, {static_cast<std::uint16_t>(a), static_cast<std::uint16_t>(b)}};
    EXPECT_EQ(agent.start({probe("c")}, rank(0, 1)).ask("masks"), list({a, b}));
}

TEST_F(Binding, LibgompsConstructorSeesTheShare) {
    const FakeAgent agent(JobKind::rigid, {a, b});
    for (const char* name : {"c", "asan", "overtaken"}) {
        Command launch = launch_as_rank({a}, rank(0, 1), {probe(name)});
        launch.insert(launch.begin(), {"env", "-u", "OMP_NUM_THREADS"});
        EXPECT_EQ(agent.start(launch).ask("max"), "2") << name;
    }
}

TEST_F(Binding, AProcessThatIsNoRankInheritsItsMask) {
    const FakeAgent agent(JobKind::rigid, {a, b});
    EXPECT_EQ(agent.start({"taskset", "-c", list({b}), probe("c")}).ask("mask"), list({b}));
}

TEST_F(Binding, ARigidJobMayPinWithinItsShare) {
    const FakeAgent agent(JobKind::rigid, {a, b});
    Process app = agent.start({probe("plain")}, rank(0, 1));
    for (const char* pin : ways_to_pin) {
        EXPECT_EQ(app.ask(pin + list({b})), list({b})) << pin;
        EXPECT_EQ(app.ask(pin + list({a, 1023})), list({a})) << pin;
        EXPECT_EQ(app.ask(pin + list({1023})), list({a, b})) << pin;
    }
}

TEST_F(Binding, ARequestForAnotherRanksCoreSucceedsButIsCut) {
    const FakeAgent agent(JobKind::rigid, {a, b});
    Process app = agent.start({probe("plain")}, rank(1, 2));
    for (const char* pin : ways_to_pin) {
        EXPECT_EQ(app.ask(pin + list({a})), list({b})) << pin;
        EXPECT_EQ(app.ask(pin + list({a, b})), list({b})) << pin;
    }
}

TEST_F(Binding, OtherErrorsAreStillReported) {
    const FakeAgent agent(JobKind::rigid, {a, b});
    EXPECT_EQ(agent.start({probe("plain")}).ask("pin nobody " + list({a})), "ESRCH");
}

TEST_F(Binding, ARanksOwnTasksetSurvivesExecAndAWrapperScript) {
    const FakeAgent agent(JobKind::rigid, {a, b});
    const auto mask_under = [&](Command command) {
        command.insert(command.begin(), {"taskset", "-c", list({b})});
        return agent.start(command, rank(0, 1)).ask("mask");
    };
    EXPECT_EQ(mask_under({probe("plain")}), list({b}));
    EXPECT_EQ(mask_under({"sh", "-c", "\"$0\"; true", probe("plain")}), list({b}));
}

TEST_F(Binding, InAMalleableJobEveryThreadFloats) {
    const FakeAgent agent(JobKind::malleable, {a, b});
    Process app = agent.start({probe("plain")}, rank(0, 1));
    for (const char* pin : ways_to_pin) EXPECT_EQ(app.ask(pin + list({b})), list({a, b})) << pin;
}

TEST_F(Binding, ProcBindIsHonouredInARigidJob) {
    const FakeAgent agent(JobKind::rigid, {a, b});
    Process app = agent.start(
        {probe("c")}, rank(0, 1) + Variables{{"OMP_PROC_BIND", "true"}, {"OMP_NUM_THREADS", "2"}});
    EXPECT_EQ(app.ask("masks"), list({a}) + " " + list({b}));
}

TEST_F(Binding, ProcBindPutsNoNewThreadOnACoreThatWasGivenAway) {
    FakeAgent agent(JobKind::malleable, {a, b});
    Process app = agent.start({probe("c")}, rank(0, 1) + Variables{{"OMP_PROC_BIND", "true"}});
    agent.publish({a, a});
    repin(app.pid(), {a});
    EXPECT_EQ(app.ask("masks"), list({a}) + " " + list({a}));
}

TEST_F(Binding, AJobThatStartsSmallGrowsOntoBothCoresWithLibgompExpectingThem) {
    for (const char* proc_bind : {"false", "true"}) {
        SCOPED_TRACE(proc_bind);
        FakeAgent agent(JobKind::malleable, {b});
        Process app = agent.start({probe("c")}, rank(0, 1) + Variables{{"OMP_PROC_BIND", proc_bind},
                                                                       {"OMP_NUM_THREADS", "2"}});
        EXPECT_EQ(app.ask("masks"), list({b}));
        EXPECT_EQ(app.ask("procs"), "2");
        agent.publish({a, b});
        repin(app.pid(), {a, b});
        EXPECT_EQ(app.ask("masks"), list({a, b}) + " " + list({a, b}));
    }
}

TEST_F(Binding, ARigidJobsLibgompIsShownNoMoreThanItHas) {
    const FakeAgent agent(JobKind::rigid, {b});
    EXPECT_EQ(agent.start({probe("c")}, rank(0, 1)).ask("procs"), "1");
}

TEST_F(Binding, APlanThatOvertakesARequestWins) {
    FakeAgent agent(JobKind::malleable, {a, b});
    Process app =
        agent.start({probe("plain")}, {{"LD_PRELOAD", preload({HOOKS_LIBRARY, plugin("tool")})}});
    ASSERT_EQ(app.ask("pin sched " + list({b})), "paused");
    agent.publish({a});
    repin(app.pid(), {a});
    EXPECT_EQ(app.ask(""), list({a}));
}

}  // namespace
}  // namespace tercet::hooks::test

// Which regions are resized, and to what. The cores are virtual, so one CPU is enough.
#include <functional>

#include <sys/mman.h>
#include <unistd.h>

#include "tests/runtime_hooks/fake_agent.h"

namespace tercet::hooks::test {
namespace {

std::string parameter_as_name(const testing::TestParamInfo<const char*>& info) {
    return info.param;
}

using EveryCompiler = testing::TestWithParam<const char*>;

TEST_P(EveryCompiler, FollowsTheShareFromTheNextRegionUpToTheLaunchTeam) {
    FakeAgent agent(JobKind::malleable, cores(3));
    Process app = agent.start({probe(GetParam())});
    EXPECT_EQ(app.ask("team"), "3");
    agent.publish(cores(1));
    EXPECT_EQ(app.ask("team"), "1");
    agent.publish(cores(8));
    EXPECT_EQ(app.ask("team"), "4");
    EXPECT_EQ(app.finish().status, 0);
}

INSTANTIATE_TEST_SUITE_P(Teams, EveryCompiler, testing::Values("c", "cxx", "fortran", "asan"),
                         parameter_as_name);

using EveryEntry = testing::TestWithParam<const char*>;

TEST_P(EveryEntry, IsResizedAndDoesAllItsWork) {
    const std::string command = std::string("entry GOMP_") + GetParam();
    FakeAgent agent(JobKind::malleable, cores(2));
    Process app = agent.start({probe("c")});
    EXPECT_EQ(app.ask(command), "2");
    agent.publish(cores(4));
    EXPECT_EQ(app.ask(command), "4");
}

INSTANTIATE_TEST_SUITE_P(
    Teams, EveryEntry,
    testing::Values("parallel", "parallel_start", "parallel_reductions", "parallel_sections",
                    "parallel_sections_start", "parallel_loop_static", "parallel_loop_static_start",
                    "parallel_loop_dynamic", "parallel_loop_dynamic_start", "parallel_loop_guided",
                    "parallel_loop_guided_start", "parallel_loop_runtime",
                    "parallel_loop_runtime_start", "parallel_loop_nonmonotonic_dynamic",
                    "parallel_loop_nonmonotonic_guided", "parallel_loop_nonmonotonic_runtime",
                    "parallel_loop_maybe_nonmonotonic_runtime"),
    parameter_as_name);

TEST(Teams, ARigidJobIsNeverResized) {
    const FakeAgent agent(JobKind::rigid, cores(1));
    EXPECT_EQ(agent.start({probe("c")}).ask("team"), "4");
}

TEST(Teams, ARankGetsItsPlannedShareOrElseAnEqualOne) {
    const FakeAgent agent(JobKind::malleable, cores(4), {{0, 1}, {1, 3}});
    EXPECT_EQ(agent.start({probe("c")}, rank(0, 2)).ask("team"), "1");
    EXPECT_EQ(agent.start({probe("c")}, rank(1, 2)).ask("team"), "3");
    EXPECT_EQ(agent.start({probe("c")}, rank(0, 3)).ask("team"), "2");
    EXPECT_EQ(agent.start({probe("c")}, rank(5, 6)).ask("team"), "1");
}

TEST(Teams, TheApplicationsOwnNumbersStand) {
    const FakeAgent agent(JobKind::malleable, cores(2));
    Process app = agent.start({probe("c")});
    EXPECT_EQ(app.ask("clause 3"), "3");
    EXPECT_EQ(app.ask("team"), "2");
    EXPECT_EQ(app.ask("max"), "4");
    EXPECT_EQ(app.ask("set 1"), "1");
    EXPECT_EQ(app.ask("team"), "1");
    EXPECT_EQ(app.ask("set 3"), "3");
    EXPECT_EQ(app.ask("team"), "2");
}

TEST(Teams, NestedRegionsAreLeftAlone) {
    FakeAgent agent(JobKind::malleable, cores(2));
    Process app = agent.start({probe("c")});
    EXPECT_EQ(app.ask("nested"), "2 4");
    EXPECT_EQ(agent.slot_of(app.pid())->team, 2);
    agent.publish(cores(1));
    EXPECT_EQ(app.ask("nested"), "1 4");
}

TEST(Teams, OpenBlasAloneIsToldTheShareAndHoldsNobodyDown) {
    for (const char* name : {"openblas", "blas"}) {
        SCOPED_TRACE(name);
        FakeAgent agent(JobKind::malleable, cores(2));
        Process app = agent.start({probe("c")});
        ASSERT_EQ(app.ask("open " + plugin(name)), "ok");
        EXPECT_EQ(app.ask("@0 multiply"), "2 2");
        EXPECT_EQ(app.ask("@0 multiply"), "2 2");
        EXPECT_EQ(app.ask("max"), "4");
        agent.publish(cores(4));
        EXPECT_EQ(app.ask("team"), "4");
        EXPECT_EQ(app.ask("@0 multiply"), "4 4");
    }
}

TEST(Teams, ALibraryWithOpenBlasInsideIsNeitherResizedNorToldLess) {
    const FakeAgent agent(JobKind::malleable, cores(2));
    Process app = agent.start({probe("c")});
    ASSERT_EQ(app.ask("open " + plugin("solver")), "ok");
    EXPECT_EQ(app.ask("@0 multiply"), "4 4");
}

TEST(Teams, OpenBlasInARigidJobIsToldTheTruth) {
    const FakeAgent agent(JobKind::rigid, cores(2));
    Process app = agent.start({probe("c")});
    ASSERT_EQ(app.ask("open " + plugin("openblas")), "ok");
    EXPECT_EQ(app.ask("@0 multiply"), "4 4");
}

TEST(Teams, ADamagedPageChangesNothing) {
    const std::map<std::string, std::function<void(FakeAgent&)>> damages{
        {"magic", [](FakeAgent& agent) { ++agent.page().magic; }},
        {"version", [](FakeAgent& agent) { ++agent.page().version; }},
        {"no cores", [](FakeAgent& agent) { agent.plan().core_count = 0; }},
        {"too many cores", [](FakeAgent& agent) { agent.plan().core_count = ~0U; }},
        {"too many ranks", [](FakeAgent& agent) { agent.plan().rank_count = ~0U; }},
        {"empty share", [](FakeAgent& agent) { agent.plan().shares[0].count = 0; }},
        {"share outside", [](FakeAgent& agent) { agent.plan().shares[0].first = 0xffff; }},
        {"empty core", [](FakeAgent& agent) { agent.plan().cores[0].cpu_count = 0; }},
        {"huge core", [](FakeAgent& agent) { agent.plan().cores[0].cpu_count = 9; }},
        {"no such CPU", [](FakeAgent& agent) { agent.plan().cores[0].cpus[0] = 0xffff; }}};
    const std::string last_cpu = list({allowed_cpus().back()});
    for (const auto& [name, damage] : damages) {
        SCOPED_TRACE(name);
        FakeAgent agent(JobKind::malleable, cores(1), {{0, 1}});
        damage(agent);
        Process app = agent.start({probe("c")}, rank(0, 1));
        EXPECT_EQ(app.ask("team"), "4");
        EXPECT_EQ(app.ask("mask"), list(allowed_cpus()));
        EXPECT_EQ(app.ask("pin sched " + last_cpu), last_cpu);
    }
}

TEST(Teams, AMissingOrShortPageChangesNothingNotEvenErrno) {
    FakeAgent agent(JobKind::malleable, cores(1));
    const int file = memfd_create("short", MFD_CLOEXEC);
    ASSERT_EQ(write(file, &agent.page(), sizeof(page::Page) - 1), sizeof(page::Page) - 1);
    const std::string cut_short =
        "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file);
    for (const std::string& path : std::vector<std::string>{"", "/no/such/page", "/dev/null",
                                                            cut_short, std::string(999, 'x')}) {
        SCOPED_TRACE(path);
        Process app = agent.start({probe("c")}, {{page::path_variable, path}});
        EXPECT_EQ(app.ask("errno"), "EDOM");
        EXPECT_EQ(app.ask("team"), "4");
    }
    close(file);
}

}  // namespace
}  // namespace tercet::hooks::test

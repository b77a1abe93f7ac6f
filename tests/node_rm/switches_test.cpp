#include "node_rm/recording/switches.h"

#include <set>

#include <sched.h>
#include <sys/wait.h>

#include "tests/support/support.h"

namespace tercet {
namespace {

/// The kernel then switches straight from a parent to its child.
class OnOneCpu {
public:
    OnOneCpu() {
        ::sched_getaffinity(0, sizeof usual_, &usual_);
        cpu_set_t one{};
        CPU_SET(::sched_getcpu(), &one);
        ::sched_setaffinity(0, sizeof one, &one);
    }
    OnOneCpu(const OnOneCpu&) = delete;
    OnOneCpu& operator=(const OnOneCpu&) = delete;
    ~OnOneCpu() { ::sched_setaffinity(0, sizeof usual_, &usual_); }

private:
    cpu_set_t usual_{};
};

pid_t run_a_program() {
    const pid_t pid = ::fork();
    if (pid == 0) ::_exit(::execl("/bin/true", "true", nullptr));
    EXPECT_EQ(::waitpid(pid, nullptr, 0), pid);
    return pid;
}

// A shepherd starts a steward first, and the job after it.
TEST(Switches, ShowEveryProgramThatIsStartedAndNotOnlyTheFirst) {
    const OnOneCpu pinned;
    const auto switches = Switches::open();
    if (!switches) GTEST_SKIP() << "needs perf_event_open";
    const std::set<pid_t> started{run_a_program(), run_a_program(), run_a_program()};

    std::set<pid_t> seen;
    for (const ThreadEvent& event : switches->harvest(Moment::now().steady, true).events) {
        if (event.state == ThreadState::running) seen.insert(event.thread.pid);
    }
    EXPECT_EQ(seen, started);
}

}  // namespace
}  // namespace tercet

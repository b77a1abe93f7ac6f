// Watches, from inside the parallel regions, how many threads there are and where they may run.
#pragma once

#include <chrono>
#include <mutex>

#include <sched.h>

namespace multizone {

class TeamReport {
public:
    explicit TeamReport(int rank) : rank_(rank) {}

    void before_region();
    /// Every thread of the team calls this once.
    void count_this_thread();
    /// Prints a line if the team differed from that of the region before.
    void after_region();

private:
    struct Region {
        std::chrono::system_clock::time_point start;
        int threads = 0;
        cpu_set_t cpus{};
    };

    int rank_;
    std::mutex mutex_;
    Region current_;
    Region previous_;
};

}  // namespace multizone

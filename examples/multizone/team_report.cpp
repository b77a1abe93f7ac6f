// Scripts read these lines while the program runs, so each is flushed whole.
#include "examples/multizone/team_report.h"

#include <cstdio>
#include <string>

namespace multizone {
namespace {

std::string list(const cpu_set_t& cpus) {
    std::string text;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (!CPU_ISSET(cpu, &cpus)) continue;
        if (!text.empty()) text += ',';
        text += std::to_string(cpu);
    }
    return text;
}

std::string unix_seconds(std::chrono::system_clock::time_point time) {
    const std::chrono::duration<double> seconds = time.time_since_epoch();
    return seconds.count() == 0 ? "0" : std::to_string(seconds.count());
}

}  // namespace

void TeamReport::before_region() {
    previous_ = current_;
    current_ = {.start = std::chrono::system_clock::now()};
}

void TeamReport::count_this_thread() {
    cpu_set_t own{};
    sched_getaffinity(0, sizeof own, &own);
    const std::lock_guard lock(mutex_);
    ++current_.threads;
    CPU_OR(&current_.cpus, &current_.cpus, &own);
}

void TeamReport::after_region() {
    if (current_.threads == previous_.threads && CPU_EQUAL(&current_.cpus, &previous_.cpus)) return;
    std::printf("team rank=%d threads=%d cpus=%s at=%s previous=%s\n", rank_, current_.threads,
                list(current_.cpus).c_str(), unix_seconds(current_.start).c_str(),
                unix_seconds(previous_.start).c_str());
    std::fflush(stdout);
}

}  // namespace multizone

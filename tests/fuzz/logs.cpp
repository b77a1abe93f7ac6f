// Other schedulers' logs.
#include <algorithm>

#include "simulator/logs/job_log.h"
#include "tests/fuzz/target.h"

namespace tercet::fuzz {
namespace {

void fuzz_log(std::string_view text) {
    const auto log = accepted([&] { return read_job_log(scratch_file("jobs.log", text)); });
    if (!log) return;
    expect(std::ranges::is_sorted(log->jobs, {}, &LoggedJob::submitted), "jobs are in order");
    for (const LoggedJob& job : log->jobs) {
        expect(job.run > 0s && job.run <= job.limit.value_or(job.run), "a run is within its limit");
        expect(job.wait >= 0s && job.submitted >= TimePoint{}, "its times are not negative");
        expect(job.cores > 0_cores && job.cores <= log->processors.value_or(job.cores), "it fits");
        expect(job.memory.value_or(0_mb) >= 0_mb, "its memory is not negative");
    }
    most_in_use(log->jobs);
}

}  // namespace

/// The reader tells the formats apart, so these differ only in their seeds.
Targets log_targets() {
    return {{"swf", fuzz_log}, {"sacct", fuzz_log}};
}

}  // namespace tercet::fuzz

#include "tests/simulation/world.h"

#include "common/text.h"

namespace tercet::simulation {

void Run::add_cores(CoreCount more, Instant now) {
    if (more == 0_cores) return;
    core_time += (now - std::exchange(counted_until, now)) * cores.value();
    cores += more;
    ++changes_of_cores;
}

void World::violate(const std::string& what) {
    tell("VIOLATION: " + what);
    violations.push_back(what);
}

void World::violate(JobId job, std::string_view what) {
    violate(fmt::format("job {} {}", job.value(), what));
}

void World::saw(Sight sight, JobId job) {
    ++sightings.at(sight.index);
    if (!tells_story) return;
    const std::string_view name = sight_names.at(sight.index);
    tell(job == JobId{} ? std::string{name} : fmt::format("job {}: {}", job.value(), name));
}

bool World::strikes(int chance, Sight sight) {
    if (!dice.percent(chance)) return false;
    saw(sight);
    return true;
}

void World::tell(std::string_view line) const {
    if (tells_story)
        fmt::print("{:11.6f} {:12} {}\n", in_seconds(now.steady.time_since_epoch()), scene, line);
}

Instant World::completion_of(JobId job) const {
    for (const auto& [attempt, run] : runs_of({job})) {
        if (run.has_completed()) return run.ended;
    }
    return never;
}

Instant World::beginning_of(JobSpan jobs) const {
    Instant first = never;
    for (const auto& [attempt, run] : runs_of(jobs)) first = std::min(first, run.began);
    return first;
}

std::int32_t exit_code_of(JobId job) {
    return static_cast<std::int32_t>(job.value() % 3 == 0 ? job.value() % 100 : 0);
}

std::string script_of(const std::string& name) {
    return "echo " + name;
}

}  // namespace tercet::simulation

#include "tests/simulation/dependencies.h"

#include "common/dependency.h"

namespace tercet::simulation {
namespace {

bool has_had_end(const Job& job) {
    return is_final(job.state) || was_revived(job);
}

bool has_had_bad_end(const Job& job) {
    return job.state > JobState::completed || was_revived(job);
}

std::vector<Job> jobs_meant_by(const Condition& condition, const JobStore& broker) {
    return broker.jobs(broker.resolve(condition.job).second, SIZE_MAX);
}

bool is_only_one_of_its_name(const Submission& job, const JobStore& broker) {
    return std::ranges::all_of(broker.unfinished_jobs({}, SIZE_MAX), [&](const Job& other) {
        return other.submission >= job.id || was_revived(other) ||
               broker.submission_of(other.id())->spec.name != job.spec.name;
    });
}

bool is_met(const Condition& condition, const Submission& job, const JobStore& broker,
            const World& world) {
    using Kind = Condition::Kind;
    if (condition.kind == Kind::singleton) return is_only_one_of_its_name(job, broker);
    const std::vector<Job> others = jobs_meant_by(condition, broker);
    if (condition.kind == Kind::afternotok && std::ranges::none_of(others, has_had_bad_end))
        return false;
    const bool is_workflow = broker.submission_of(condition.job.id)->is_workflow();
    return std::ranges::all_of(others, [&](const Job& other) {
        if (condition.kind == Kind::after) return has_started(other) || has_had_end(other);
        if (condition.kind != Kind::afterok) return has_had_end(other);
        return other.state == JobState::completed &&
               (is_workflow || world.completion_of(other.id()) != never);
    });
}

}  // namespace

bool was_revived(const Job& job) {
    if (job.attempts.empty()) return false;
    const std::optional<Outcome>& late = job.attempts.back().outcome;
    return job.attempts.back().end_time && late && late->state == JobState::completed;
}

bool dependency_holds(const Submission& job, const JobStore& broker, const World& world) {
    const auto [conditions, needs_only_one] = Dependency::parse(job.dependency);
    const auto met = [&](const Condition& each) { return is_met(each, job, broker, world); };
    return needs_only_one ? std::ranges::any_of(conditions, met)
                          : std::ranges::all_of(conditions, met);
}

bool dependency_is_hopeless(const Submission& job, const JobStore& broker) {
    const auto [conditions, needs_only_one] = Dependency::parse(job.dependency);
    const auto fails = [&](const Condition& each) {
        if (each.kind == Condition::Kind::afterok)
            return std::ranges::any_of(jobs_meant_by(each, broker), has_had_bad_end);
        return each.kind == Condition::Kind::afternotok &&
               std::ranges::all_of(jobs_meant_by(each, broker), [](const Job& other) {
                   return other.state == JobState::completed;
               });
    };
    return needs_only_one ? std::ranges::all_of(conditions, fails)
                          : std::ranges::any_of(conditions, fails);
}

}  // namespace tercet::simulation

#include "broker/dependency_watch.h"

#include "common/error.h"
#include "common/text.h"

namespace tercet {
namespace {

using Kind = Condition::Kind;

std::string_view what_happened(JobState state) {
    if (state == JobState::cancelled) return "was cancelled";
    return state == JobState::timeout ? "ran out of time" : "failed";
}

}  // namespace

DependencyWatch::DependencyWatch(Database& database, Namesakes& namesakes, std::size_t allowance)
    : database_(database), jobs_(database), namesakes_(namesakes), allowance_(allowance) {
    Rows rows = database_.read("SELECT submission FROM blocked");
    while (rows.next()) newcomers_.insert(JobId{rows.number(0)});
}

void DependencyWatch::require_room_for(const Submission& job) const {
    const auto found = conditions_by_user_.find(job.owner.uid);
    if (job.dependency.empty() || found == conditions_by_user_.end() || found->second < allowance_)
        return;
    throw InputError{
        fmt::format("The waiting jobs of {} have {} conditions in all, and can have no more.",
                    job.owner.name, found->second),
        "A name counts once for each job that it stands for. Chain jobs by their ids, "
        "or with singleton."}
        .about("dependency");
}

void DependencyWatch::watch(JobId submission) {
    if (dependants_.contains(submission) || !newcomers_.insert(submission).second) return;
    database_.write("INSERT INTO blocked VALUES (?)", submission);
}

void DependencyWatch::forget(JobId submission) {
    newcomers_.erase(submission);
    database_.write("DELETE FROM blocked WHERE submission = ?", submission);
    const auto entry = dependants_.extract(submission);
    if (!entry) return;
    conditions_by_user_.at(entry.mapped().uid) -= entry.mapped().conditions;
    for (const Target& target : entry.mapped().open) {
        const auto found = targets_.find(target);
        if (found == targets_.end()) continue;
        found->second.erase(submission);
        if (found->second.empty()) targets_.erase(found);
    }
}

void DependencyWatch::on_change(const Job& job) {
    if (dependants_.empty() || (job.attempts.empty() && !is_final(job.state))) return;
    if (is_final(job.state) && dependants_.contains(job.submission)) ending_.insert(job.submission);
    mark(job.submission, job.submission + 1);
    mark(job.id(), job.span.end());
}

void DependencyWatch::mark(JobId from, JobId end) {
    for (auto each = targets_.lower_bound({from, 0});
         each != targets_.end() && each->first.first < end; ++each)
        stale_.insert(each->first);
}

void DependencyWatch::on_rename(JobSpan jobs) {
    const auto found = targets_.find({jobs.first, jobs.count, Kind::singleton});
    if (found == targets_.end()) return;
    for (const JobId id : std::set{found->second}) {
        forget(id);
        watch(id);
    }
}

std::vector<Broker::Order> DependencyWatch::decide() {
    for (const JobId id : std::exchange(ending_, {})) {
        if (!jobs_.has_unfinished(jobs_.submission_of(id).value().span())) forget(id);
    }
    for (const JobId id : std::exchange(newcomers_, {})) begin(id);
    while (!stale_.empty()) {
        const Target target = stale_.extract(stale_.begin()).value();
        const auto finding = targets_.contains(target) ? examine(target) : std::nullopt;
        if (!finding) continue;
        const auto entry = targets_.extract(target);
        for (const JobId id : entry.mapped()) on_finding(id, target, *finding);
    }
    return std::exchange(orders_, {});
}

void DependencyWatch::begin(JobId id) {
    const Submission job = jobs_.submission_of(id).value();
    if (!jobs_.has_unfinished(job.span())) return forget(id);
    const Dependency dependency = Dependency::parse(job.dependency);
    dependants_[id] = {job.owner.uid, dependency.conditions.size(), dependency.needs_only_one};
    conditions_by_user_[job.owner.uid] += dependency.conditions.size();
    bool one_holds = false;
    for (const Condition& condition : dependency.conditions) {
        if (condition.kind == Kind::singleton) {
            one_holds |= !await_namesake(job);
        } else if (jobs_.has(condition.job.id)) {
            // Had one that is pruned decided the matter, this job would no longer be waiting.
            const JobSpan span = jobs_.resolve(condition.job).second;
            await(id, {span.first, span.count, condition.kind});
        }
    }
    if (dependants_.at(id).open.empty() || (one_holds && dependency.needs_only_one))
        conclude(id, {.holds = true});
}

void DependencyWatch::await(JobId id, const Target& target) {
    dependants_.at(id).open.insert(target);
    targets_[target].insert(id);
    stale_.insert(target);
}

bool DependencyWatch::await_namesake(const Submission& job) {
    // Only the nearest, so that the end of one singleton wakes one other.
    const auto nearest = namesakes_.unfinished(job.owner.uid, job.spec.name, job.id);
    if (nearest) await(job.id, {nearest->first, nearest->count, Kind::singleton});
    return nearest.has_value();
}

std::optional<DependencyWatch::Finding> DependencyWatch::examine(const Target& target) const {
    const JobSpan span = target.span();
    if (target.kind == Kind::after)
        return jobs_.has_unstarted(span) ? std::nullopt : std::optional{Finding{true}};

    const std::optional<Job> unsuccessful = jobs_.last_unsuccessful(span);
    if (target.kind == Kind::afterok && unsuccessful) {
        return Finding{false, fmt::format("job {} {}", label_of(unsuccessful->span),
                                          what_happened(unsuccessful->state))};
    }
    if (jobs_.has_unfinished(span)) return std::nullopt;
    if (target.kind == Kind::afternotok && !unsuccessful)
        return Finding{false, fmt::format("job {} completed", label_of(span))};
    return Finding{true};
}

std::string DependencyWatch::label_of(JobSpan jobs) const {
    const Submission submission = jobs_.submission_of(jobs.first).value();
    return jobs == submission.span() ? std::to_string(submission.id.value())
                                     : label(submission, {jobs.first});
}

void DependencyWatch::on_finding(JobId id, const Target& target, const Finding& finding) {
    Dependant& dependant = dependants_.at(id);
    dependant.open.erase(target);
    if (target.kind == Kind::singleton && await_namesake(jobs_.submission_of(id).value())) return;
    if (finding.holds == dependant.needs_only_one || dependant.open.empty()) conclude(id, finding);
}

void DependencyWatch::conclude(JobId id, const Finding& finding) {
    const Submission job = jobs_.submission_of(id).value();
    Control control{.verb = finding.holds ? Verb::unblock : Verb::abandon,
                    .jobs = job.span(),
                    .label = std::to_string(id.value()),
                    .edition = job.edition};
    if (!finding.holds) control.reason = fmt::format("{}: {}", never_holds, finding.obstacle);
    orders_.push_back({job.site, std::move(control)});
    forget(id);
}

}  // namespace tercet

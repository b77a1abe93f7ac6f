// The part of BrokerService that takes sites' reports into its records.
#include <algorithm>
#include <set>

#include "broker/broker_service.h"
#include "bus/bounds.h"
#include "common/log.h"
#include "common/store/codec.h"
#include "common/text.h"

namespace tercet {
namespace {

bool is_part_of(const Job& job, const Submission& submission) {
    return job.submission == submission.id && job.span.count > 0 &&
           job.span.end() <= submission.span().end();
}

/// What a site has made of a job, under the names that we know it by.
Submission merged(Submission own, const Submission& reported) {
    const JobSpec old = std::exchange(own.spec, reported.spec);
    own.spec.site = old.site;
    own.spec.type = old.type;
    own.spec.lineage = old.lineage;
    own.spec.program.stage_in = old.program.stage_in;
    own.spec.program.stage_out = old.program.stage_out;
    own.spec.program.script = old.program.script;
    own.spec.program.environment = old.program.environment;
    own.spec.program.secret = old.program.secret;
    own.limits = reported.limits;
    own.terms = reported.terms;
    own.edition = reported.edition;
    own.dependency = reported.dependency;
    return own;
}

/// A member's word is not to be followed blindly.
bool is_plausible(const Submission& job, const JobStore& store) try {
    validate_at_door(job.spec);
    return std::ranges::all_of(Dependency::parse(job.dependency).conditions, [&](const auto& each) {
        if (each.kind == Condition::Kind::singleton) return true;
        // It may have been pruned since the job began to wait.
        return (store.has(each.job.id) ? store.resolve(each.job).first.id : each.job.id) < job.id;
    });
} catch (const InputError&) {
    return false;
}

}  // namespace

void BrokerService::on_report(const std::string& site, SiteReport report, Moment now) {
    if (broker_.site(site)->is_member()) bound(report);
    const std::vector<Submission> revised = std::exchange(report.revised, {});
    if (report.status) market_.set_status(site, report.status);
    store_.record(out_);
    try {
        broker_.on_report(site, std::move(report), out_);
        if (broker_.is_up(site)) discords_.erase(site);
    } catch (const Error& error) {
        log::error(discords_[site] = error.what());
        return broker_.on_site_down(site);
    }
    // There are none if the report was not taken.
    if (out_.jobs.empty()) return;
    std::vector<Job> jobs = sift(site, std::exchange(out_.jobs, {}), revised, now);
    // A node that was given up may say how a job ended when its record is long gone.
    std::erase_if(
        jobs, [&](const Job& job) { return is_final(job.state) && !store_.jobs().has(job.id()); });
    for (const Job& job : jobs) {
        if (!job.batch_id.empty()) store_.add_batch_id(site, job);
    }
    mirror(std::move(jobs), revised);
}

std::vector<Job> BrokerService::sift(const std::string& site, std::vector<Job> jobs,
                                     const std::vector<Submission>& revised, Moment now) {
    const SiteRecord& record = *broker_.site(site);
    std::erase_if(jobs, [&](const Job& job) {
        if (!broker_.is_grid() && job.recall == 0) return false;
        if (record.is_member() && job.id().value() >= ids_per_issuer) {
            add_members_job(record, job, revised);
            return true;
        }
        // A site speaks only for the jobs that are its own now.
        const auto submission = store_.jobs().submission_of(job.id());
        if (!submission || submission->site != site || !is_part_of(job, *submission)) return true;
        if (job.recall != 0) on_recalled(site, job, now);
        return job.recall != 0 || (job.is_refused && on_refused(job, now));
    });
    return jobs;
}

void BrokerService::add_members_job(const SiteRecord& site, const Job& job,
                                    const std::vector<Submission>& revised) {
    const auto found = std::ranges::find(revised, job.submission, &Submission::id);
    if (found == revised.end() || job.id().value() / ids_per_issuer != site.number ||
        !is_part_of(job, *found) || job.span.count != 1)
        return;
    Submission submission = *found;
    submission.site = site.name;
    submission.owner = {UINT32_MAX, UINT32_MAX, submission.owner.name + "@" + site.name};
    store_.add_members_job(submission, job);
}

void BrokerService::mirror(std::vector<Job> jobs, const std::vector<Submission>& revised) {
    waiters_are_stale_ |= !jobs.empty();
    std::map<JobId, bool> is_blocked;
    if (!revised.empty()) {
        for (const Job& job : jobs) {
            if (!job.is_refused)
                is_blocked[job.submission] |= job.is_blocked && !is_final(job.state);
        }
    }
    for (const Submission& job : revised) {
        if (is_blocked.contains(job.id)) on_revised(job, is_blocked.at(job.id));
    }
    for (Job& job : jobs) {
        if (conductor_.stages_out(job)) store_.record(out_);
        conductor_.on_change(job);
        dependencies_.on_change(job);
        notices_.on_change(job);
        out_.jobs.push_back(std::move(job));
    }
    store_.record(out_);
    for (const Notice& notice : notices_.collect()) notify(notice);
}

void BrokerService::notify(const Notice& notice) {
    if (!settings_.site.notify.empty()) courier_.add(notice);
}

void BrokerService::on_revised(const Submission& reported, bool is_blocked) {
    const Submission old = store_.jobs().submission_of(reported.id).value();
    if (reported.edition < old.edition || reported.span() != old.span()) return;
    const Submission job = merged(old, reported);
    if (encode(job) != encode(old)) {
        if (broker_.site(old.site)->is_member() && !is_plausible(job, store_.jobs())) return;
        store_.jobs().add(job);
    }
    if (is_adopted(job)) return;
    if (job.spec.name != old.spec.name) {
        namesakes_.rename(old, job);
        dependencies_.on_rename(job.span());
    }
    if (job.edition > old.edition) {
        notices_.follow(job);
        dependencies_.forget(job.id);
    }
    // An array's records may come in several reports, so any of them can be the first to say so.
    if (is_blocked && job.begins_blocked()) dependencies_.watch(job.id);
}

}  // namespace tercet

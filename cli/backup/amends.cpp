#include "cli/backup/amends.h"

#include <functional>

#include "common/control.h"
#include "common/store/codec.h"
#include "common/store/job_store.h"

namespace tercet::backup {
namespace {

constexpr const char* reason_for_hold = "held: restored from a backup, and may have run since";

/// `change` returns whether it has changed the job. The broker will then hear of that.
void change_unfinished(Database& site, const std::function<bool(Job&)>& change) {
    constexpr std::size_t page_size = 1000;
    JobStore store{site};
    std::uint64_t revision = store.last_revision();
    for (auto page = store.unfinished_jobs({}, page_size); !page.empty();
         page = store.unfinished_jobs(page.back().span.end(), page_size)) {
        for (Job& job : page) {
            if (change(job)) store.put(job, ++revision);
        }
    }
}

}  // namespace

std::uint64_t hold_waiting_jobs(Database& site) {
    std::uint64_t count = 0;
    change_unfinished(site, [&](Job& job) {
        const bool is_in_batch_system =
            site.read("SELECT 1 FROM tickets WHERE job = ?", job.id()).next();
        if (job.state != JobState::pending || job.cancelling || is_in_batch_system) return false;
        // A node that knows nothing of a launch may have run it and let it go.
        if (job.is_dispatched()) job.attempts.pop_back();
        job.requeueing = false;
        job.state = JobState::held;
        job.reason = reason_for_hold;
        job.by_operator = false;
        count += job.span.count;
        return true;
    });
    return count;
}

std::uint64_t hold_unsent_jobs(Database& broker, const std::string& site_name, Database& site) {
    std::uint64_t applied = 0;
    if (Rows row = site.read("SELECT applied FROM progress"); row.next()) applied = row.number(0);
    std::vector<JobId> unsent;
    for (Rows rows = broker.read("SELECT submission FROM directives WHERE site = ? AND number > ? "
                                 "AND submission IS NOT NULL",
                                 site_name, applied);
         rows.next();)
        unsent.emplace_back(rows.number(0));

    std::uint64_t count = 0;
    for (const JobId id : unsent) {
        const Control hold{.verb = Verb::hold,
                           .jobs = JobStore{broker}.submission_of(id).value().span(),
                           .label = std::to_string(id.value()),
                           .reason = reason_for_hold};
        broker.write("UPDATE sites SET issued = issued + 1 WHERE name = ?", site_name);
        broker.write(
            "INSERT INTO directives SELECT name, issued, NULL, ? FROM sites WHERE name = ?",
            encode(hold), site_name);
        count += hold.jobs.count;
    }
    return count;
}

std::uint64_t hold_workflows(Database& broker) {
    std::vector<JobId> flows;
    for (Rows rows = broker.read("SELECT id FROM flows WHERE is_over = 0 AND is_held = 0");
         rows.next();)
        flows.emplace_back(rows.number(0));
    // The others stage one job's files, which does no harm twice.
    std::erase_if(
        flows, [&](JobId id) { return !JobStore{broker}.submission_of(id).value().is_workflow(); });
    for (const JobId id : flows) broker.write("UPDATE flows SET is_held = 1 WHERE id = ?", id);
    return flows.size();
}

void skip_ids(Database& broker, JobId next) {
    broker.write("UPDATE sites SET first_free_id = max(first_free_id, ?)", next);
}

}  // namespace tercet::backup

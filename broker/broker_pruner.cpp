#include "broker/broker_pruner.h"

#include "common/store/codec.h"

namespace tercet {

/// An order that a site has yet to take may have a dependency judged again, on any job.
bool BrokerPruner::may_prune() const {
    return !database_.read("SELECT 1 FROM directives WHERE control IS NOT NULL").next();
}

/// A flow lists its jobs for as long as it is on record, and has the lower id, so it goes first.
bool BrokerPruner::is_needed(const Submission& submission) const {
    const Lineage& lineage = submission.spec.lineage;
    return jobs_.has(lineage.workflow) || jobs_.has(lineage.served) ||
           database_
               .read(
                   "SELECT 1 FROM flows WHERE id = ?1 AND is_over = 0 UNION ALL "
                   "SELECT 1 FROM followed WHERE submission = ?1 UNION ALL "
                   "SELECT 1 FROM blocked WHERE submission = ?1 UNION ALL "
                   "SELECT 1 FROM directives WHERE submission = ?1",
                   submission.id)
               .next();
}

void BrokerPruner::forget(JobSpan jobs) {
    for (const char* sql : {"DELETE FROM step_accounts WHERE job >= ? AND job < ?",
                            "DELETE FROM batch_ids WHERE job >= ? AND job < ?"})
        database_.write(sql, jobs.first, jobs.end());
}

void BrokerPruner::forget(const Submission& submission) {
    const std::uint32_t uid = submission.owner.uid;
    database_.write("DELETE FROM owners WHERE uid = ? AND submission = ?", uid, submission.id);
    database_.write("DELETE FROM names WHERE uid = ? AND name = ? AND submission = ?", uid,
                    submission.spec.name, submission.id);
    for (const char* sql :
         {"DELETE FROM keys WHERE submission = ?", "DELETE FROM updates WHERE submission = ?",
          "DELETE FROM placements WHERE submission = ?",
          "DELETE FROM stopped_here WHERE submission = ?", "DELETE FROM flows WHERE id = ?",
          "DELETE FROM flow_plans WHERE id = ?", "DELETE FROM flow_tasks WHERE flow = ?",
          "DELETE FROM flow_tries WHERE flow = ?"})
        database_.write(sql, submission.id);
}

/// The jobs that members' own users ran, in each member's order of ids.
bool BrokerPruner::tidy(TimePoint before) {
    constexpr int records_at_once = 200;
    for (int read = 0; read < records_at_once; ++read) {
        std::optional<Job> job;
        if (Rows row = database_.read("SELECT record FROM members_jobs WHERE id >= ? ORDER BY id",
                                      next_of_members_);
            row.next())
            job = decode<Job>(row.bytes(0));
        if (!job) {
            next_of_members_ = {};
            return true;
        }
        if (job->end_time < before) {
            database_.write("DELETE FROM members_jobs WHERE id = ?", job->id());
        } else {
            next_of_members_ = JobId{(job->id().value() / ids_per_issuer + 1) * ids_per_issuer};
        }
    }
    return false;
}

}  // namespace tercet

// Makes stores from a backup safe to run on. They know nothing of what has happened since: which
// jobs have run, and which ids have been given out.
#pragma once

#include "common/store/database.h"

namespace tercet::backup {

/// Keeps the jobs that were waiting from starting until somebody releases them. Returns how many.
std::uint64_t hold_waiting_jobs(Database& site);
/// Likewise, for those that the broker had yet to hand to a site.
std::uint64_t hold_unsent_jobs(Database& broker, const std::string& site_name, Database& site);
/// Likewise, for the steps that workflows had yet to submit. Counts the workflows.
std::uint64_t hold_workflows(Database& broker);
/// The broker's next id is then `next` at least.
void skip_ids(Database& broker, JobId next);

}  // namespace tercet::backup

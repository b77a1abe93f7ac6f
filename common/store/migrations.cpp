// A `record` is a Cap'n Proto message of records.capnp or the predictor's lessons.capnp, and a
// `state` a position in JobState.
#include "common/store/migrations.h"

#include <array>

namespace tercet {

Migrations broker_migrations() {
    static constexpr std::array steps{R"(
        CREATE TABLE submissions (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
        CREATE TABLE contents (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE,
                               bytes BLOB NOT NULL);
        CREATE TABLE holdings (submission INTEGER, content INTEGER,
                               PRIMARY KEY (submission, content)) WITHOUT ROWID;
        CREATE INDEX holders ON holdings (content);
        CREATE TABLE jobs (id INTEGER PRIMARY KEY, count INTEGER NOT NULL, state INTEGER NOT NULL,
                           revision INTEGER NOT NULL, record BLOB NOT NULL);
        CREATE INDEX started_jobs ON jobs (id) WHERE state IN (2, 3);
        CREATE INDEX unfinished_jobs ON jobs (id, count, state) WHERE state < 4;
        CREATE TABLE keys (key BLOB PRIMARY KEY, submission INTEGER NOT NULL) WITHOUT ROWID;
        CREATE INDEX keys_by_job ON keys (submission);
        CREATE TABLE owners (uid INTEGER, submission INTEGER, count INTEGER NOT NULL,
                             PRIMARY KEY (uid, submission)) WITHOUT ROWID;
        CREATE TABLE sites (name BLOB PRIMARY KEY, issued INTEGER NOT NULL,
                            applied INTEGER NOT NULL, mirrored INTEGER NOT NULL,
                            first_free_id INTEGER NOT NULL) WITHOUT ROWID;
        CREATE TABLE offers (site BLOB NOT NULL UNIQUE, record BLOB NOT NULL);
        CREATE TABLE directives (site BLOB, number INTEGER, submission INTEGER, control BLOB,
                                 PRIMARY KEY (site, number)) WITHOUT ROWID;
        CREATE INDEX directives_by_job ON directives (submission) WHERE submission IS NOT NULL;
        CREATE INDEX unsuccessful_jobs ON jobs (id, count) WHERE state > 4;
        CREATE TABLE names (uid INTEGER, name BLOB, submission INTEGER, count INTEGER NOT NULL,
                            PRIMARY KEY (uid, name, submission)) WITHOUT ROWID;
        CREATE TABLE blocked (submission INTEGER PRIMARY KEY);
        CREATE TABLE updates (key BLOB PRIMARY KEY, submission INTEGER NOT NULL,
                              edition INTEGER NOT NULL, directive INTEGER NOT NULL) WITHOUT ROWID;
        CREATE INDEX updates_by_job ON updates (submission, directive);
        CREATE TABLE followed (submission INTEGER PRIMARY KEY, has_begun INTEGER NOT NULL,
                               requeues INTEGER NOT NULL);
        CREATE TABLE notices (serial INTEGER PRIMARY KEY, submission INTEGER NOT NULL,
                              tries INTEGER NOT NULL, due INTEGER NOT NULL, json BLOB NOT NULL);
        CREATE INDEX notices_by_due ON notices (due);
        CREATE TABLE members (name BLOB PRIMARY KEY, record BLOB NOT NULL) WITHOUT ROWID;
        CREATE TABLE issuers (number INTEGER PRIMARY KEY, key BLOB NOT NULL);
        CREATE TABLE credentials (name BLOB PRIMARY KEY, record BLOB NOT NULL,
                                  renewable_for INTEGER NOT NULL) WITHOUT ROWID;
        CREATE TABLE stopped_here (submission INTEGER PRIMARY KEY);
        CREATE TABLE placements (submission INTEGER PRIMARY KEY, choice BLOB NOT NULL,
                                 original BLOB NOT NULL, is_ordered INTEGER NOT NULL);
        CREATE TABLE batch_ids (batch_id BLOB, site BLOB, job INTEGER,
                                PRIMARY KEY (batch_id, site, job)) WITHOUT ROWID;
        CREATE INDEX batch_sites ON batch_ids (site);
        CREATE INDEX batch_ids_by_job ON batch_ids (job);
        CREATE TABLE members_jobs (id INTEGER PRIMARY KEY, submission BLOB NOT NULL,
                                   record BLOB NOT NULL);
        CREATE TABLE membership (zero INTEGER PRIMARY KEY, epoch INTEGER NOT NULL,
                                 applied INTEGER NOT NULL, first_free_id INTEGER NOT NULL);
        CREATE INDEX jobs_by_revision ON jobs (revision) WHERE revision > 0;
        CREATE TABLE flows (id INTEGER PRIMARY KEY, open INTEGER NOT NULL, is_held INTEGER NOT NULL,
                            by_operator INTEGER NOT NULL, is_cancelled INTEGER NOT NULL,
                            is_over INTEGER NOT NULL, ending BLOB);
        CREATE INDEX unfinished_flows ON flows (id) WHERE is_over = 0;
        CREATE TABLE flow_plans (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
        CREATE TABLE flow_tasks (flow INTEGER, task INTEGER, stage INTEGER NOT NULL,
                                 job INTEGER NOT NULL, failures INTEGER NOT NULL,
                                 setbacks INTEGER NOT NULL, due INTEGER NOT NULL, reason BLOB,
                                 PRIMARY KEY (flow, task)) WITHOUT ROWID;
        CREATE TABLE flow_tries (flow INTEGER, task INTEGER, job INTEGER,
                                 PRIMARY KEY (flow, task, job)) WITHOUT ROWID;
        CREATE TABLE step_accounts (job INTEGER, attempt INTEGER, number INTEGER,
                                    record BLOB NOT NULL,
                                    PRIMARY KEY (job, attempt, number)) WITHOUT ROWID;
    )"};
    return steps;
}

Migrations site_migrations() {
    static constexpr std::array steps{R"(
        CREATE TABLE submissions (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
        CREATE TABLE contents (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE,
                               bytes BLOB NOT NULL);
        CREATE TABLE holdings (submission INTEGER, content INTEGER,
                               PRIMARY KEY (submission, content)) WITHOUT ROWID;
        CREATE INDEX holders ON holdings (content);
        CREATE TABLE jobs (id INTEGER PRIMARY KEY, count INTEGER NOT NULL, state INTEGER NOT NULL,
                           revision INTEGER NOT NULL, record BLOB NOT NULL);
        CREATE INDEX started_jobs ON jobs (id) WHERE state IN (2, 3);
        CREATE INDEX unfinished_jobs ON jobs (id, count) WHERE state < 4;
        CREATE INDEX jobs_by_revision ON jobs (revision);
        CREATE TABLE sketches (submission INTEGER PRIMARY KEY, record BLOB NOT NULL);
        CREATE TABLE nodes (name BLOB PRIMARY KEY, record BLOB NOT NULL) WITHOUT ROWID;
        CREATE TABLE enrolments (name BLOB PRIMARY KEY, record BLOB NOT NULL) WITHOUT ROWID;
        CREATE TABLE drains (node BLOB PRIMARY KEY, reason BLOB NOT NULL) WITHOUT ROWID;
        CREATE TABLE charges (job INTEGER NOT NULL, time INTEGER NOT NULL, user BLOB, account BLOB,
                              queue BLOB, level BLOB, core_ms INTEGER NOT NULL);
        CREATE TABLE progress (applied INTEGER NOT NULL);
        INSERT INTO progress VALUES (0);
        CREATE TABLE events (anchor INTEGER, number INTEGER, record BLOB NOT NULL,
                             PRIMARY KEY (anchor, number)) WITHOUT ROWID;
        CREATE TABLE past_runs (job INTEGER NOT NULL UNIQUE, record BLOB NOT NULL);
        CREATE TABLE user_runs (serial INTEGER PRIMARY KEY, record BLOB NOT NULL);
        CREATE TABLE user_records (user INTEGER PRIMARY KEY, record BLOB NOT NULL);
        CREATE TABLE first_answers (submission INTEGER PRIMARY KEY, record BLOB NOT NULL);
        CREATE TABLE batch (stamp BLOB NOT NULL, serial INTEGER NOT NULL);
        CREATE TABLE batch_nodes (record BLOB NOT NULL);
        CREATE TABLE tickets (job INTEGER PRIMARY KEY, tag BLOB NOT NULL, folder BLOB NOT NULL,
                              issued INTEGER NOT NULL, cores_per_task INTEGER NOT NULL,
                              batch_id BLOB);
        CREATE TABLE site_record (zero INTEGER PRIMARY KEY, record BLOB NOT NULL);
    )"};
    return steps;
}

}  // namespace tercet

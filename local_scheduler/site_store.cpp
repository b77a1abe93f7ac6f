#include "local_scheduler/site_store.h"

#include "common/store/codec.h"

namespace tercet {

SiteStore::SiteStore(Database& database) : database_(database), jobs_(database) {
    Rows row = database_.read("SELECT applied, (SELECT max(revision) FROM jobs) FROM progress");
    row.next();
    applied_ = row.number(0);
    revision_ = row.number(1);
}

SiteState SiteStore::state(const std::vector<std::string>& node_names) const {
    SiteState state{.jobs = jobs_.unfinished_jobs({}, SIZE_MAX)};
    state.submissions = jobs_.submissions_of(state.jobs);
    for (const std::string& name : node_names) {
        Rows row = database_.read("SELECT record FROM nodes WHERE name = ?", name);
        state.nodes.push_back(row.next() ? decode<NodeShape>(row.bytes(0)) : NodeShape{name});
    }
    return state;
}

void SiteStore::record(SiteOutbox& out) {
    for (const Submission& submission : std::exchange(out.submissions, {})) jobs_.add(submission);
    for (const Job& job : std::exchange(out.jobs, {})) jobs_.put(job, ++revision_);
    for (const NodeShape& node : std::exchange(out.nodes, {})) {
        database_.write("INSERT OR REPLACE INTO nodes VALUES (?, ?)", node.name, encode(node));
    }
}

void SiteStore::set_applied(std::uint64_t directive) {
    if (directive == applied_) return;
    database_.write("UPDATE progress SET applied = ?", directive);
    applied_ = directive;
}

SiteStore::Changes SiteStore::changes_after(std::uint64_t revision, std::size_t limit) const {
    Changes changes{.revision = revision};
    Rows rows = database_.read(
        "SELECT record, revision FROM jobs WHERE revision > ? ORDER BY revision LIMIT ?", revision,
        limit);
    while (rows.next()) {
        changes.jobs.push_back(decode<Job>(rows.bytes(0)));
        changes.revision = rows.number(1);
    }
    return changes;
}

}  // namespace tercet

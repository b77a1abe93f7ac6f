#include "local_scheduler/site_store.h"

#include <algorithm>
#include <cmath>

#include "common/store/codec.h"

namespace tercet {

SiteStore::SiteStore(Database& database) : database_(database), jobs_(database) {
    Rows row = database_.read("SELECT applied, (SELECT max(revision) FROM jobs) FROM progress");
    row.next();
    applied_ = row.number(0);
    revision_ = row.number(1);
}

SiteState SiteStore::state(std::vector<std::string> local_nodes, Estimates source) const {
    SiteState state{.do_launches_wait = true};
    state.charges = std::bind_front(&SiteStore::recall_charges, this);
    state.recall = [this](JobId id) { return jobs_.submission_of(id).value(); };
    state.read_more = [this, source, from = JobId{}, last = JobId{}](SiteState& into) mutable {
        read_page(from, last, source, into);
        if (into.jobs.empty()) return false;
        from = into.jobs.back().span.end();
        last = into.jobs.back().submission;
        return true;
    };
    std::vector<std::string> names = std::move(local_nodes);
    for (const Enrolment& host : enrolments()) {
        if (std::ranges::count(names, host.name) > 0) {
            throw Error{"Node " + host.name + " is enrolled, but local.nodes takes the same name.",
                        "Lower local.nodes, and then revoke the node."};
        }
        if (host.takes_jobs) state.enrolled.insert(host.name);
    }
    names.insert(names.end(), state.enrolled.begin(), state.enrolled.end());
    for (Rows rows = database_.read("SELECT node, reason FROM drains"); rows.next();)
        state.drained.emplace(rows.bytes(0), rows.bytes(1));
    for (const std::string& name : names) {
        Rows row = database_.read("SELECT record FROM nodes WHERE name = ?", name);
        state.nodes.push_back(row.next() ? decode<NodeShape>(row.bytes(0)) : NodeShape{name});
    }
    return state;
}

void SiteStore::read_page(JobId from, JobId last, Estimates source, SiteState& into) const {
    constexpr std::size_t page_size = 256;
    into.jobs = jobs_.unfinished_jobs(from, page_size);
    if (into.jobs.empty()) return;
    into.sketches = sketches_.find(into.jobs, source);
    std::erase_if(into.sketches, [&](const Sketch& each) { return each.gist.span.first == last; });
    auto sketch = into.sketches.begin();
    for (const Job& job : into.jobs) {
        if (std::exchange(last, job.submission) == job.submission) continue;
        if (sketch != into.sketches.end() && sketch->gist.span.first == job.submission) {
            ++sketch;
        } else {
            into.submissions.push_back(jobs_.submission_of(job.submission).value());
        }
    }
}

std::vector<Enrolment> SiteStore::enrolments() const {
    std::vector<Enrolment> hosts;
    for (Rows rows = database_.read("SELECT record FROM enrolments"); rows.next();)
        hosts.push_back(decode<Enrolment>(rows.bytes(0)));
    return hosts;
}

void SiteStore::enrol(const Enrolment& host) {
    database_.write("INSERT OR REPLACE INTO enrolments VALUES (?, ?)", host.name, encode(host));
}

void SiteStore::revoke(const std::string& name) {
    database_.write("DELETE FROM enrolments WHERE name = ?", name);
    database_.write("DELETE FROM nodes WHERE name = ?", name);
    database_.write("DELETE FROM drains WHERE node = ?", name);
}

void SiteStore::record(SiteOutbox& out, Estimates source) {
    for (const Submission& submission : std::exchange(out.submissions, {})) jobs_.add(submission);
    for (const Sketch& sketch : std::exchange(out.sketches, {})) sketches_.put(sketch, source);
    for (const Job& job : std::exchange(out.jobs, {})) {
        jobs_.put(job, ++revision_);
        if (is_final(job.state) && job.id() == job.submission) sketches_.drop(job.submission);
    }
    for (const auto& [job, time, payer, core_seconds] : std::exchange(out.charges, {})) {
        const auto& [user, account, queue, level] = payer;
        database_.write("INSERT INTO charges VALUES (?, ?, ?, ?, ?, ?, ?)", job,
                        time.time_since_epoch().count(), user, account, queue, level,
                        std::llround(core_seconds * 1000));
    }
    for (const NodeShape& node : std::exchange(out.nodes, {})) {
        database_.write("INSERT OR REPLACE INTO nodes VALUES (?, ?)", node.name, encode(node));
    }
    for (const auto& [node, reason] : std::exchange(out.drains, {})) {
        database_.write("DELETE FROM drains WHERE node = ?", node);
        if (!reason.empty()) database_.write("INSERT INTO drains VALUES (?, ?)", node, reason);
    }
    for (const auto& [attempt, node, outcome] : std::exchange(out.late_outcomes, {})) {
        for (Job& job : jobs_.jobs({attempt.job}, 1)) {
            if (is_final(job.state) && job.correct(attempt.number, node, outcome))
                jobs_.put(job, ++revision_);
        }
    }
}

void SiteStore::recall_charges(TimePoint since,
                               const std::function<void(const Charge&)>& visit) const {
    Rows rows = database_.read(
        "SELECT job, time, core_ms, user, account, queue, level FROM charges WHERE time >= ? "
        "ORDER BY rowid",
        since.time_since_epoch().count());
    for (Charge charge; rows.next(); visit(charge)) {
        charge.job = JobId{rows.number(0)};
        charge.time = TimePoint{Duration{rows.number(1)}};
        charge.core_seconds = static_cast<double>(rows.number(2)) / 1000;
        int column = 3;
        for (std::string& name : charge.payer) name = rows.bytes(column++);
    }
}

void SiteStore::set_applied(std::uint64_t directive) {
    if (directive == applied_) return;
    database_.write("UPDATE progress SET applied = ?", directive);
    applied_ = directive;
}

}  // namespace tercet

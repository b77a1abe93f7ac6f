// A site's records. Each change to a job gets the next revision, so "all that the broker has not
// seen" is a query, and a broker that stays away costs the site no memory.
#pragma once

#include <string>
#include <vector>

#include "common/enrolment.h"
#include "common/store/job_store.h"
#include "local_scheduler/scheduler.h"
#include "local_scheduler/sketchbook.h"

namespace tercet {

class SiteStore {
public:
    explicit SiteStore(Database& database);

    JobStore& jobs() { return jobs_; }
    SiteState state(std::vector<std::string> local_nodes, Estimates source) const;

    std::vector<Enrolment> enrolments() const;
    void enrol(const Enrolment& host);
    /// And forgets all else about the host.
    void revoke(const std::string& name);

    /// Writes all in `out` but its events and orders, and takes that out of it.
    void record(SiteOutbox& out, Estimates source);

    /// The latest of the broker's directives that has been carried out.
    std::uint64_t applied() const { return applied_; }
    void set_applied(std::uint64_t directive);

    std::uint64_t revision() const { return revision_; }

private:
    /// `last` is the submission with which the page before ended.
    void read_page(JobId from, JobId last, Estimates source, SiteState& into) const;
    void recall_charges(TimePoint since, const std::function<void(const Charge&)>& visit) const;

    Database& database_;
    JobStore jobs_;
    Sketchbook sketches_{database_};
    std::uint64_t applied_ = 0;
    std::uint64_t revision_ = 0;
};

}  // namespace tercet

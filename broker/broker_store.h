// The broker's records: every job as its site last reported it, and the directives that sites have
// yet to commit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "broker/broker.h"
#include "common/store/job_store.h"

namespace tercet {

class BrokerStore {
public:
    struct Update {
        JobId submission;
        std::uint32_t edition = 0;  ///< That it is to replace.
        std::uint64_t directive = 0;
    };

    /// How a job came to its site. A broker with one site keeps this only for credentials' jobs.
    struct Placement {
        SiteChoice choice;
        JobSpec original;         ///< Before any site had shaped it.
        bool is_ordered = false;  ///< A user has given an order about it since it went there.
    };

    explicit BrokerStore(Database& database);

    JobStore& jobs() { return jobs_; }
    const JobStore& jobs() const { return jobs_; }
    /// Its record, or a blank one.
    SiteRecord site(const std::string& name) const;
    /// With the directives that it has yet to commit.
    void forget_site(const std::string& name);

    /// For one that goes to no site. `record` adds the others.
    void add_submission(const Submission& job);
    /// Writes what `out` has to record, and takes that out of it.
    void record(BrokerOutbox& out);
    /// From now on, and ever after, changes that a grid's broker should hear of get revisions.
    void number_changes();
    std::uint64_t revision() const { return revision_.value_or(0); }

    void place(JobId submission, const SiteChoice& choice, const JobSpec& original);
    /// Turns a directive that was never sent into one that does nothing.
    void void_directive(const std::string& site, std::uint64_t number);
    void note_order(JobId submission);
    std::optional<Placement> placement_of(JobId submission) const;
    void add_batch_id(const std::string& site, const Job& job);
    /// One that a member's own user ran. A later report of it takes the place of the first.
    void add_members_job(const Submission& submission, const Job& job);

    void add_key(const std::string& key, JobId submission);
    std::optional<Submission> submission_with_key(const std::string& key) const;

    void add_update(const std::string& key, const Update& update);
    std::optional<Update> update_with_key(const std::string& key) const;
    /// One that its site has yet to commit.
    bool has_update_under_way(const Submission& job) const;

    /// Whether its site has yet to commit it.
    bool is_on_its_way(JobId submission) const;
    /// The orders for a dispatch, in as many parts as their scripts' sizes call for.
    std::vector<SiteOrders> orders(const BrokerOutbox::Dispatch& dispatch) const;

private:
    /// As its site is to have it.
    Submission for_site(Submission job) const;

    Database& database_;
    JobStore jobs_;
    std::optional<std::uint64_t> revision_;
};

}  // namespace tercet

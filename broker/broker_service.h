// The broker as a daemon: its decider, joined to its store, its sites and its callers.
#pragma once

#include <functional>
#include <list>
#include <map>

#include "broker/broker.h"
#include "broker/broker_pruner.h"
#include "broker/broker_store.h"
#include "broker/courier.h"
#include "broker/dependency_watch.h"
#include "broker/filter.h"
#include "broker/flows/conductor.h"
#include "broker/guests.h"
#include "broker/headcount.h"
#include "broker/job_queries.h"
#include "broker/market.h"
#include "broker/registry.h"
#include "bus/link.h"
#include "bus/service.h"

namespace tercet {

class BrokerService : public Service {
public:
    struct Settings {
        std::vector<std::string> sites;  ///< Its own.
        std::uint64_t seed = 0;
        AccessConfig access;
        /// Makes a job's secret.
        std::function<std::string()> secret;
        SiteConfig site;  ///< For its rules and its commands.
        StartCommand start_command;
        /// For a job that an operator updates.
        std::function<std::vector<std::string>(const User&)> groups_of;
        std::size_t conditions_for_user = 500'000;
        BrokerConfig broker;
        GridConfig grid;
        FindAccount find_account;
        std::uint32_t owner = 0;
        std::string key;                ///< Public. Empty if it is on no network.
        bool has_batch_system = false;  ///< Its own site hands its jobs to one.
    };

    BrokerService(Settings settings, Database& database, Post& post);

    const Enrolment* enrolment_with(const std::string& key) const override;
    const GridCredential* credential_with(const std::string& key) const override;
    void on_call(const Viewer& caller, const ReturnAddress& sender, Body&& call,
                 Moment now) override;
    bool on_call_for(const std::string& site, const Viewer& caller, const ReturnAddress& sender,
                     Body& call, Moment now) override;
    void on_frame_from_below(const Route& route, Frame&& frame, Moment now) override;
    void on_unreachable(const Route& route, Moment now) override;
    void reconfigure(const Config& config, Moment now) override;
    Instant end_turn(Moment now) override;

protected:
    /// Whether a job came from a grid's broker above, which keeps its dependency and its mail.
    virtual bool is_adopted(const Submission& /*job*/) const { return false; }
    /// No record with a later revision may be pruned. Absent while none at all may.
    virtual std::optional<std::uint64_t> prunable_through() const { return INT64_MAX; }
    virtual void on_report(const std::string& site, SiteReport report, Moment now);
    /// Those of a report's jobs that the mirror is to take. It sees to the others.
    virtual std::vector<Job> sift(const std::string& site, std::vector<Job> jobs,
                                  const std::vector<Submission>& revised, Moment now);
    virtual void on_ruling(Filter::Ruled& ruled, Moment now);
    virtual void on_answer(BrokerOutbox::Answer& answer);

    /// A grid's user may ask only what changes nothing.
    static void require_question(const Body& call);
    /// `guest` is the name of a grid's user, who may share the account of `asker` with others.
    void forward(const std::string& site, const User& asker, const std::string& guest,
                 const ReturnAddress& sender, Body call, Moment now);

    Settings settings_;
    Post& post_;
    Database& database_;
    BrokerStore store_;
    Registry registry_;
    Broker broker_;
    BrokerOutbox out_;
    Downlinks links_;
    Inquiries inquiries_;
    Market market_;
    Guests guests_;
    Filter filter_;

private:
    struct SyncingCall {
        ReturnAddress sender;
        Viewer caller;
        Body call;
        /// For a control: a verdict for each name that was refused here, and a gap for each other.
        std::vector<std::optional<Verdict>> verdicts;
        std::string remark;  ///< Goes with a verdict of done.
    };
    struct Waiter {
        ReturnAddress sender;
        Viewer caller;
        Instant expires;
        bool wants_all = false;  ///< Of the caller's jobs, even those that come meanwhile.
        std::vector<JobSpan> spans;
        std::vector<JobSpan> unfinished;
    };
    /// A job that its site has been asked to give up. None of this is on record: a site that
    /// reports a recall of which we know nothing is told to undo it.
    struct Move {
        std::uint64_t recall = 0;
        Submission job;  ///< As its next site would take it.
        SiteChoice choice;
        Instant expires;
    };

    // door.cpp
    void submit(const Viewer& caller, const ReturnAddress& sender, SubmitCall& call, Moment now);
    void update(const Viewer& caller, const ReturnAddress& sender, const UpdateCall& call,
                Moment now);
    void propose(Proposal proposal, Moment now);
    /// Throws an InputError before it changes anything, or else sees to the reply.
    void accept(Proposal& proposal, Moment now);
    void accept_job(Proposal& proposal, Submission job, std::optional<SiteChoice> choice);
    /// For one that is new, and has its id.
    void follow(const Submission& job);
    void turn_down(const Proposal& proposal, Refusal refusal, Moment now);
    void accept_revision(Proposal& proposal, Moment now);
    Submission next_edition(Proposal& proposal, Moment now);
    void reply_with(Submission job, std::optional<SiteChoice> choice, const Viewer& caller,
                    const ReturnAddress& sender);
    /// False if no job has the key.
    bool repeat_reply(const std::string& key, const Viewer& caller, const ReturnAddress& sender);
    ControlReply reply_to_repeat(const UpdateCall& call) const;

    // workflows.cpp
    void submit_workflow(const Viewer& caller, const ReturnAddress& sender, SubmitCall& call,
                         const std::string& key, Moment now);
    Workflow plan_staging(const Proposal& proposal, const Submission& job) const;
    void on_dependency_order(Broker::Order order);
    /// Follows dependencies and flows as far as they lead now. Returns when there is more to do.
    Instant conduct(Moment now);
    bool act_on(Conductor::Outbox work, Moment now);

    // placement.cpp
    Submission consider(const std::string& site, const JobSpec& spec, const Viewer& owner,
                        Moment now) const;
    void add_bid(Lot& lot, const std::string& site, const JobSpec& spec, const Viewer& owner,
                 Moment now) const;
    void find_site(Proposal& proposal, Moment now);
    void award(Proposal& proposal, Lot& lot, const Selector::Mark& asked, Moment now);
    Submission take_form(Lot& lot, const std::string& site) const;
    /// Turns a job as its site would take it into the job as we record it.
    void settle_in(Submission& job, const User& owner, SiteChoice& choice);
    Viewer owner_of(const Submission& job) const;

    // moves.cpp
    Instant review_waiting_jobs(Moment now);
    std::optional<Lot> lot_to_review(const Job& job, Moment now) const;
    Lot lot_elsewhere(const Submission& job, const BrokerStore::Placement& placement,
                      Moment now) const;
    void on_review_of_unsent(Lot& lot, const Selector::Mark& asked, Moment now);
    void on_review(Lot& lot, const Selector::Mark& asked, Moment now);
    void on_recalled(const std::string& site, const Job& job, Moment now);
    /// False if it has nowhere else to go.
    bool on_refused(const Job& job, Moment now);
    void transfer(const Submission& old, Submission job, SiteChoice choice, Moment now);
    bool is_unsent(const Submission& job) const;
    void note_if_unsent(const std::string& site, JobId job);
    void on_order_about(const Submission& job);

    // mirror.cpp
    void mirror(std::vector<Job> jobs, const std::vector<Submission>& revised);
    void notify(const Notice& notice);
    void on_revised(const Submission& reported, bool is_blocked);
    void add_members_job(const SiteRecord& site, const Job& job,
                         const std::vector<Submission>& revised);

    // grid_calls.cpp
    void list_sites(const SitesCall& call, const ReturnAddress& sender, Moment now);
    SitesReply listing() const;
    GridReply administer(const GridCall& call, const Viewer& caller, Moment now);
    void enrol_site(const GridCall& call);
    void revoke_site(const std::string& name, Moment now);
    void admit(const MemberSite& member);
    void require_site(const std::string& name) const;

    void control(const Viewer& caller, const ReturnAddress& sender, const ControlCall& call,
                 Moment now);
    bool is_over(Waiter& waiter) const;
    void on_link_events(LinkEvents events, Moment now);
    bool is_on_record(const JobsCall& call, Moment now);
    JobsReply jobs_for(const JobsCall& call, const Viewer& caller) const;
    Body reply_to(SyncingCall& syncing, BrokerOutbox::Answer& answer) const;
    Instant answer_waiters(Moment now);

    JobQueries queries_;
    Namesakes namesakes_;
    DependencyWatch dependencies_;
    Notices notices_;
    Courier courier_;
    Conductor conductor_;
    Selector selector_;
    Headcount headcount_{database_};
    BrokerPruner pruner_{database_};
    std::map<JobId, Move> moves_;
    /// The directives of jobs whose site has been out of reach ever since, and so cannot have them.
    std::map<std::string, std::map<JobId, std::uint64_t>> unsent_;
    std::uint64_t enrolments_ = 0;  ///< Since it started, so that no two epochs are alike.
    JobId review_from_;
    Instant next_review_;
    std::map<Ticket, SyncingCall> syncing_;
    std::list<Waiter> waiters_;
    bool waiters_are_stale_ = false;
    /// Why a site's records and ours cannot both be right. For one of our own, no call is taken
    /// until they are.
    std::map<std::string, std::string> discords_;
};

}  // namespace tercet

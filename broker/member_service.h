// The broker of an installation that has joined a grid. To the grid's broker it is a site. To its
// own site it stays the one door, so the grid's jobs meet the same filter and rules as local ones,
// and local users carry on whatever becomes of the grid.
#pragma once

#include <deque>
#include <set>

#include "broker/broker_service.h"
#include "bus/broker_feed.h"

namespace tercet {

class MemberService final : public BrokerService {
public:
    MemberService(Settings settings, Database& database, Post& post);

    void on_call(const Viewer& caller, const ReturnAddress& sender, Body&& call,
                 Moment now) override;
    void on_call_from_above(const Viewer& caller, const ReturnAddress& sender, Body&& call,
                            Moment now) override;
    void on_frame_from_above(Frame&& frame, Moment now) override;
    Instant end_turn(Moment now) override;

private:
    /// What lasts as long as one link to the grid's broker.
    struct Tie {
        SiteOrders latest;  ///< Without its directives and contents.
        BrokerFeed feed;
        std::deque<Directive> inbox;
        bool awaits_filter = false;  ///< For the first in the inbox.
        int filter_faults = 0;       ///< Likewise.
        std::optional<Instant> retry_at;
        std::uint64_t sync_passed_on = 0;
        std::uint64_t synced = 0;
        bool is_stalled = false;
        bool has_reported = false;
        /// The grid's numbers for what we have passed on, by ours.
        std::map<std::uint64_t, std::uint64_t> directives;
        std::map<Ticket, std::uint64_t> syncs;
    };

    bool is_adopted(const Submission& job) const override;
    std::optional<std::uint64_t> prunable_through() const override;
    void on_report(const std::string& site, SiteReport report, Moment now) override;
    std::vector<Job> sift(const std::string& site, std::vector<Job> jobs,
                          const std::vector<Submission>& revised, Moment now) override;
    void on_ruling(Filter::Ruled& ruled, Moment now) override;
    void on_answer(BrokerOutbox::Answer& answer) override;

    void on_grid_events(LinkEvents events, Moment now);
    void on_orders(SiteOrders orders, Moment now);
    void note_stops(const ControlCall& order);
    void tell_feed();
    void report(Instant now);
    void save_progress();
    const std::string& site() const { return settings_.sites.front(); }

    // adoption.cpp
    void quote(const QuoteCall& call, const ReturnAddress& sender, Moment now);
    std::string key_of_case() const;
    void work_through_inbox(Moment now);
    /// Absent unless the filter must see the directive. Throws an InputError to refuse it.
    std::optional<Proposal> case_for_filter(const Directive& directive) const;
    /// With the filter's changes in `spec`, if it has made any.
    void carry_out(Directive& directive, const JobSpec* spec, Moment now);
    void refuse(Directive& directive, const std::string& why, Moment now);
    void finish_directive();
    Submission adopted(const Submission& job, const JobSpec& spec, Moment now) const;
    Submission subject_of(const Control& control) const;
    bool is_free(JobSpan ids) const;

    Uplink grid_;
    std::optional<Tie> tie_;  ///< From the first orders on.
    std::set<Ticket> own_tickets_;
    std::uint64_t epoch_ = 0;
    std::uint64_t applied_ = 0;
    JobId first_free_id_;
    bool has_complained_ = false;
};

}  // namespace tercet

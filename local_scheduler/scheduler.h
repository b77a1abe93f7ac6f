// A site's decider: it queues jobs, admits them to nodes and follows them to their end. Events and
// time in, actions out; no I/O. The private functions say which part is in which file.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "bus/client_messages.h"
#include "bus/grid_messages.h"
#include "bus/node_messages.h"
#include "common/calendar_watch.h"
#include "common/config.h"
#include "common/forecast.h"
#include "common/phase.h"
#include "common/prospect.h"
#include "common/site_offer.h"
#include "local_scheduler/admission.h"
#include "local_scheduler/job_table.h"
#include "local_scheduler/plan.h"
#include "local_scheduler/site_node.h"
#include "local_scheduler/survey.h"
#include "local_scheduler/turn.h"

namespace tercet {

/// What a scheduler starts from.
struct SiteState {
    std::vector<NodeShape> nodes;  ///< Every configured node; with no cores if it never joined.
    std::vector<Submission> submissions;
    std::vector<Job> jobs;                       ///< The unfinished ones.
    std::set<std::string> enrolled;              ///< Those of `nodes` that are other hosts.
    std::map<std::string, std::string> drained;  ///< With the reason.
    PastCharges charges;                         ///< Asked again whenever the rules change.
    /// After ranking the queue afresh, at about a microsecond a job, it does other work this long.
    Duration rest_per_ranked_job = 20us;
    /// Likewise after projecting it for a quote. Quotes meanwhile go by that projection.
    Duration rest_per_projected_job = 20us;

    // A site that has a store and real nodes sets these.

    std::vector<Sketch> sketches;  ///< In place of some submissions.
    /// Puts the next unfinished jobs in `jobs`, `submissions` and `sketches`. False at the end.
    std::function<bool(SiteState&)> read_more;
    RecallSubmission recall;
    bool do_launches_wait = false;  ///< Whether its nodes know of `Launch::may_wait`.
};

/// What a node says of an attempt of a job that has ended meanwhile.
struct LateOutcome {
    AttemptId attempt;
    std::string node;
    Outcome outcome;
};

struct SiteOutbox {
    // To record:
    std::vector<Submission> submissions;
    std::vector<Sketch> sketches;  ///< One for each of those.
    std::vector<Job> jobs;
    std::vector<NodeShape> nodes;
    std::vector<Event> events;
    std::map<std::string, std::string> drains;  ///< The reason is empty for a node that resumes.
    std::vector<LateOutcome> late_outcomes;
    std::vector<Charge> charges;
    // To send, by node:
    std::map<std::string, NodeOrders> orders;

    /// A replay stores nothing and has no readers, so it needs only the jobs that have ended, and
    /// no words. Decisions are the same either way.
    bool is_recorded = true;
    /// If not, a launch has only its submission's id and limits.
    bool sends_programs = true;
    /// Told of each phase that a pass enters, for whoever keeps time.
    std::function<void(Phase)> on_phase;
};

class Scheduler {
public:
    Scheduler(SiteConfig config, Forecaster& predictor, SiteState state, Moment now);
    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;

    /// Running jobs go on as they are. Those that wait keep their queues and levels.
    void reconfigure(SiteConfig config, Moment now, SiteOutbox& out);

    void on_submission(Submission&& submission, Moment now, SiteOutbox& out);
    Verdict on_control(const Control& control, Moment now, SiteOutbox& out);
    /// Dispatches nothing before `until`. A later call may bring that forward.
    void pause(Instant until) { paused_until_ = until; }
    /// Cancels every job that has been dispatched, and dispatches no more before `until`.
    void on_clear(Instant until, Moment now, SiteOutbox& out);
    void on_node_report(const std::string& name, const NodeReport& report, Moment now,
                        SiteOutbox& out);
    /// Its jobs stay as they are for now: they may well be running.
    void on_node_down(const std::string& name, Moment now);

    bool has_node(const std::string& name) const;
    /// For a node that has been retired.
    bool awaits_leases_of(const std::string& name) const;
    void enrol(const std::string& name, Moment now);
    /// The node must be down. Its jobs are given up as soon as that is safe.
    void retire(const std::string& name, Moment now);
    /// Its jobs run on, but it gets no more.
    void drain(const std::string& name, std::string reason, SiteOutbox& out);
    void resume(const std::string& name, SiteOutbox& out);

    /// Starts what can start, and puts every job that has changed in `out`. A pass is bounded, and
    /// looks only at what may have changed. Returns when another is due even if nothing happens.
    Instant pass(Moment now, SiteOutbox& out);

    /// To be called when all that has been put in an outbox is in the store.
    void on_recorded() { jobs_.shed(); }

    /// Whether it is pending here, and no node has been sent it.
    bool is_waiting(JobId job) const;
    /// For those of `jobs` that the site holds unfinished, in the same order.
    std::vector<Prospect> why(std::span<const JobId> jobs, Moment now) const;

    /// What it would make of `jobs`, each on its own, which are laid out and routed. One that it
    /// holds is quoted where it stands. Nothing that it decides later is changed by that.
    QuoteReply quote(std::span<const Submission> jobs, Moment now);
    SiteStatus status(Moment now) { return quote({}, now).status; }
    /// The part of that which needs no look at any job: all but the speedups and the waits.
    SiteStatus load() const;

    RulesReply rules_at_work(Moment now);

    const SiteOffer& offer() const { return offer_; }
    /// Changes whenever that does.
    std::uint64_t offer_edition() const { return offer_edition_; }
    std::vector<NodeStatus> nodes() const;
    /// Whether a node has yet to confirm a resize, a suspension or the lifting of one.
    bool is_resizing() const;

private:
    /// How far the passes have got through the queue since anything last changed. What they have
    /// passed by cannot start, and time alone will not help it.
    struct Sweep {
        bool is_stale = true;
        Instant began;
        Place next_in_line;
        bool is_at_barrier = false;  ///< No job from there on gets a turn of its own.
        std::optional<Place> next_to_backfill;
        TimePoint head_since = TimePoint::max();  ///< Of the oldest job with a reservation.
        std::optional<Place> next_of_size_zero;
        bool has_resumed_evicted = false;
        std::size_t put_off = 0;         ///< Jobs that await a turn, or an enclosure's closing.
        Access::Set closed_to_head = 0;  ///< Active enclosures, if there is no backfilling.
        std::map<JobId, Turn> awaited_turns;
    };
    struct Hunger {
        std::optional<JobId> starved;
        Instant next_search = Instant::min();
        Duration longest_ended{};
        Instant remembered_until = Instant::min();  ///< For as long again as it ran.
    };
    /// What one pass may still do.
    struct Budget {
        int changes = 256;  ///< Starting or parking a job.
        int looks = 4096;

        bool is_spent() const { return changes <= 0 || looks <= 0; }
    };

    /// A node that could start a job now.
    struct Bidder {
        SiteNode* node = nullptr;
        Admitted terms;
        std::array<std::int32_t, 4> merit{};
    };

    /// What it would take to make room for a job on one node.
    struct Clearing {
        SiteNode* node = nullptr;
        Resources need;
        std::vector<Job*> evicted;
        std::vector<Job*> shrunk;
        double cost = 0;  ///< The core-seconds that the evicted have had.
    };

    // scheduler.cpp
    SiteNode& add_node(const NodeShape& shape, Instant now);
    void take_over(const Job& job, Moment now);
    void restore(SiteState& state);
    static void record(const Submission& submission, const RunTimes& run_times, SiteOutbox& out);
    void update_offer();
    void update_offer(const SiteNode& node);
    void update_capacity(const SiteNode& node);
    /// Starts an event about the job, for the caller to fill in.
    static Event& note(EventKind kind, const Job& job, TimePoint time, SiteOutbox& out);
    /// Which of its attempt's allocations is on `node`.
    static std::size_t part_on(const SiteNode& node, const Job& job);

    // endings.cpp
    void on_part_ended(Job& job, SiteNode& node, Outcome outcome, Moment now, SiteOutbox& out);
    void conclude(Job& job, Moment now, SiteOutbox& out);
    bool should_run_again(const Job& job) const;
    static void forgo_requeueing(Job& job);
    void vacate(const Job& job);
    void run_again(Job& job, SiteOutbox& out);
    void finish(Job& job, const Outcome& outcome, Moment now, SiteOutbox& out);

    // vigil.cpp
    void watch_nodes(Moment now, SiteOutbox& out);
    void give_up_jobs_of(SiteNode& node, Moment now, SiteOutbox& out);
    void judge_node(SiteNode& node, const Job& job, Outcome& outcome, SiteOutbox& out);
    void judge_earlier_nodes(const Job& job, Moment now, SiteOutbox& out);
    void on_checkup(SiteNode& node, const Checkup& checkup, SiteOutbox& out);
    /// From `time` on, and for as long as it is down with jobs or its health may change by itself.
    void watch(SiteNode& node, Instant time);
    void wake_at(Instant time) { next_vigil_ = std::min(next_vigil_, time); }

    // cycle.cpp
    void follow_calendar(Moment now);
    void refresh_reservations(Moment now);
    void refresh_priorities(Moment now);
    void reassess(Moment now);
    Instant next_refresh(Moment now) const;

    // preemption.cpp
    bool make_way_for(Job& job, Duration time, Moment now, SiteOutbox& out);
    std::vector<Job*> victims_on(const SiteNode& node, double priority, Moment now);
    std::vector<Clearing> clearings_for(const Request& request, double priority, Moment now);
    bool choose_victims(Clearing& clearing, const Request& request, double priority, Moment now);
    bool is_enough(const Clearing& clearing, const Request& request, Instant now) const;
    void shrink(Job& victim, const SiteNode& node, const Job& beneficiary, Moment now,
                SiteOutbox& out);
    void promise(SiteNode& node, Resources amount);

    // evictions.cpp
    bool would_requeue(const Job& victim) const;
    void evict(Job& victim, JobId beneficiary, Moment now, SiteOutbox& out);
    void tend_evicted(Moment now, SiteOutbox& out);
    void stop(Job& victim, SiteOutbox& out);
    void end_absence_if_due(Job& victim, Moment now);
    void forget_eviction(Job& job);
    Instant next_for_evicted(Moment now) const;
    void resume_evicted(Moment now, SiteOutbox& out);

    // starvation.cpp
    void note_length(const Job& job, Moment now);
    Duration longest_run_of_late(Moment now) const;
    void look_for_starved(Moment now);
    void serve_starved(Moment now, SiteOutbox& out);

    // size_zero.cpp
    void start_size_zero(Moment now, SiteOutbox& out);
    /// Whether it is a transfer, and the site runs as many as it may.
    bool awaits_other_transfers(const Job& job) const;
    const SiteNode* host_for_size_zero(const Job& job, Instant now) const;

    // revision.cpp
    Verdict on_revision(const Control& control, Moment now, SiteOutbox& out);
    Verdict on_recall(const Control& control, Moment now, SiteOutbox& out);
    Verdict recall(const Control& control);
    Verdict update(const Control& control, const std::vector<JobId>& runs, Moment now,
                   SiteOutbox& out);

    // pass.cpp
    Instant next_pass(const Budget& budget, Moment now) const;
    bool is_sweep_outdated(Instant now) const;
    /// Before which no sweep may begin afresh.
    Instant rested_from_sweep() const;
    /// True if it begins afresh.
    bool resume_sweep(Moment now);
    void take_turns(Budget& budget, Moment now, SiteOutbox& out);
    void backfill(Budget& budget, Moment now, SiteOutbox& out);
    bool take_turn(Job& job, Moment now, SiteOutbox& out);
    bool keep_place(Job& job, const Request& request, Instant from);
    bool is_at_limit(JobId id, const JobQueue::Entry& entry, const SiteOutbox& out);
    std::optional<Cause> hindrance_for(const Job& job) const;
    bool park_if_blocked(Job& job);
    void park(Job& job, Cause cause);
    void explain(Job& job, std::string reason);

    // decisions.cpp
    void note_reservations(const Job& overtaker, Moment now, SiteOutbox& out);
    void note_deferrals(Moment now, SiteOutbox& out);

    // placement.cpp
    void find_open_nodes();
    void drop_full_nodes();
    void drop_full_bidders();
    bool might_start(const JobQueue::Entry& least, Instant now) const;
    bool try_to_start(Job& job, Duration time, Moment now, SiteOutbox& out);
    static bool could_start_on(const SiteNode& node, const Request& request);
    std::optional<CoreCount> size_in_gap(const Job& job, const SiteNode& node,
                                         const Request& request, CoreCount wanted, Duration time,
                                         Instant now) const;
    Bidder bid_of(SiteNode& node, const Job& job, const Request& request, const Outlook& outlook,
                  Duration time, Instant now) const;
    void agree_on_size(const Job& job, const Request& request, Duration time, Instant now);
    bool choose_nodes(const Job& job, Duration time, Moment now, ScalingCurve& scaling);
    std::optional<Outlook> gather_bids(const Job& job, const Request& request, Duration time,
                                       Moment now);
    std::optional<CoreCount> allowance_for(const Job& job) const;
    Outlook outlook_for(const Job& job) const;

    // in_turn.cpp
    bool may_await_turn(const Job& job) const;
    bool have_waited_together(const Job& job, const Job& running) const;
    std::optional<Turn> turn_after(const Job& running, CoreCount size, const Job& job,
                                   const ScalingCurve& scaling, Moment now) const;
    std::optional<Turn> turn_on(const SiteNode& node, const Job& job, const ScalingCurve& scaling,
                                Moment now) const;
    std::optional<Turn> first_turn_of(const Job& job) const;
    const Turn* turn_awaited_by(JobId job) const;
    Instant next_turn() const;
    std::optional<JobId> first_awaiting(const SiteNode& node) const;
    void note_start_for_turns(const Job& job);
    void note_end_for_turns(const Job& job);

    // lookahead.cpp
    void note_pace(SiteNode& node, const Job& job, const Outcome& outcome, Instant now);
    bool send_ahead(Job& job, Moment now, SiteOutbox& out);
    bool may_go_ahead(const Job& job) const;

    // dispatch.cpp
    void dispatch(Job& job, ScalingCurve expected, Moment now, SiteOutbox& out);
    void clear_if_ready(Job& job, SiteOutbox& out);
    void send_terms(const Job& job, SiteOutbox& out);
    void send_terms(const Job& job, std::size_t part, SiteOutbox& out);
    void send_standing_orders(const Job& job, SiteOutbox& out);
    void send_standing_orders(const Job& job, std::size_t part, SiteOutbox& out);

    // bookings.cpp
    bool is_planning() const { return config_.policy.backfill != Backfill::none; }
    RunTimes forecast(const Submission& submission);
    void revise_forecasts();
    Plan::Booking booking_for(const Job& job, Moment now) const;
    Slots longest_slots(const Job& job, Moment now) const;
    void book(const Job& job, Moment now);
    void rebook(const Job& job, Moment now);
    void correct_outrun_bookings(Moment now);
    Request least_request(const Job& job, Duration time) const;
    std::vector<bool> nodes_allowed_for(const Job& job) const;
    bool shuns(const Job& job, const SiteNode& node) const;
    std::ptrdiff_t count_unshunned(const Job& job) const;
    Duration time_to_overtake(const Job& job, Moment now) const;

    // why.cpp
    Projection projection_of_present(int most_planned, Moment now) const;
    const Plan::Reservation* promise_to(JobId job) const;
    std::optional<Projection::Entrant> entrant_for(const Job& job, Moment now) const;
    Projection::Entrant rough_entrant_for(const Job& job) const;
    Slots expected_slots(const Job& job, Moment now) const;
    void project(std::map<JobId, Prospect>& asked, std::size_t pending, Moment now) const;
    const Quota* limit_on(const Job& job) const;
    Instant first_easing_of(const Quota& quota, Moment now) const;
    Cause shortage_for(const Job& job) const;
    bool is_kept_out(const Job& job, Instant now) const;
    Cause cause_for(const Job& job, Moment now) const;
    std::string set_aside_in_words(const Job& job) const;
    std::string in_words(Cause cause, const Job& job) const;
    std::vector<JobId> in_the_way_of(const Prospect& prospect, Moment now) const;

    // survey.cpp
    bool is_survey_due(Instant now) const;
    void survey(std::span<Inquiry* const> newcomers, Moment now);
    void add_to_survey(const Job& job, Moment now);
    Projection::Start project_for_survey(const Job& job, std::optional<Instant> let_in, Moment now);
    std::optional<Instant> let_in_by_limits(std::span<Quota* const> quotas, CoreCount size,
                                            Moment now);
    void answer(Inquiry& newcomer, Moment now);
    void sum_up_survey(Moment now);

    // quotes.cpp
    Inquiry inquiry_for(const Submission& submission, Moment now);
    void examine(Inquiry& inquiry, const Job& job, Moment now);
    std::optional<CoreCount> cores_if_started_now(Job job, Moment now);
    CoreCount cores_later(const Inquiry& inquiry) const;
    Quote conclude(Inquiry&& inquiry, Moment now) const;

    // control.cpp
    Verdict cancel(Job& job, Moment now, SiteOutbox& out);
    Verdict hold(Job& job, const std::string& reason, Moment now, SiteOutbox& out);
    Verdict release(Job& job, Moment now, SiteOutbox& out);
    Verdict resize(Job& job, CoreRange cores_per_task, Moment now, SiteOutbox& out);
    Verdict limit(Job& job, CoreCount cores_per_task, SiteOutbox& out);
    Verdict suspend(Job& job, Moment now, SiteOutbox& out);
    Verdict resume(Job& job, Moment now, SiteOutbox& out);
    Verdict signal(const Job& job, Signalling signalling, SiteOutbox& out) const;
    Verdict requeue(Job& job, SiteOutbox& out);
    Verdict once_heard(const Job& job, std::string_view effect) const;

    // reports.cpp
    void reconcile(SiteNode& node, const NodeReport& report, Moment now, SiteOutbox& out);
    void on_status(SiteNode& node, const AttemptStatus& status, Moment now, SiteOutbox& out);
    void on_stray(SiteNode& node, const AttemptStatus& status, Moment now, SiteOutbox& out);
    void note_cores(Job& job, std::size_t part, const AttemptStatus& status, Moment now,
                    SiteOutbox& out);
    void take_back(Job& job, SiteNode& node, Moment now, SiteOutbox& out);
    void note_processes(Job& job, const SiteNode& node, const AttemptStatus& status, Moment now,
                        SiteOutbox& out);
    Job* job_for(const SiteNode& node, AttemptId attempt);

    SiteConfig config_;
    CalendarWatch calendar_;
    Forecaster& predictor_;
    PastCharges past_charges_;
    std::unique_ptr<Rulebook> rulebook_;
    JobTable jobs_;
    DeviceKinds device_kinds_;
    std::map<std::string, SiteNode> nodes_;
    // Parts of those, in the same order, so that a pass need not go over them all.
    std::map<std::string, SiteNode*> watched_nodes_;
    std::map<std::string, SiteNode*> nodes_with_room_;  ///< Or that had at the last look.
    bool are_nodes_avoided_ = false;                    ///< By any user.
    Instant next_vigil_ = never;
    SiteOffer offer_;
    std::uint64_t offer_edition_ = 0;
    Plan plan_;
    Sweep sweep_;
    Hunger hunger_;
    /// During a pass: the nodes with a core available, and the most that any of them has.
    std::vector<SiteNode*> open_nodes_;
    Resources most_available_;
    std::vector<Bidder> bidders_;  ///< For the job that is being placed.
    std::vector<Turn> turns_;      ///< Likewise, from the nodes on which it had better wait.
    std::set<JobId> overtaken_;    ///< While they awaited their turns.
    std::map<JobId, Turn> turns_of_last_sweep_;
    TimePoint latest_submitted_ = TimePoint::min();
    TimePoint backlog_ = TimePoint::min();  ///< A pass has seen the jobs submitted by then.
    /// Users whose waiting jobs may now be predicted better, as another of theirs has ended.
    std::set<std::uint32_t> users_to_revise_;
    /// When each running job's changes of team would have been recorded, had they been spaced out.
    std::map<JobId, TimePoint> teams_recorded_until_;
    bool are_nodes_changed_ = false;  ///< Since the rules were last applied to them.
    Duration rest_per_ranked_job_;
    Duration rest_per_projected_job_;
    std::optional<Survey> survey_;  ///< Only once it has been asked for a quote.
    Instant rested_at_ = Instant::min();
    Instant next_poll_ = Instant::min();
    std::set<JobId> evicted_;      ///< The jobs that have an Eviction.
    std::set<JobId> preempting_;   ///< In this sweep.
    std::vector<JobId> deferred_;  ///< In this pass.
    std::vector<SiteNode*> nodes_with_promises_;
    bool do_launches_wait_;
    std::vector<SiteNode*> brisk_nodes_;  ///< Those that have had a pace since the last look.
    mutable std::set<const SiteNode*> resizing_nodes_;  ///< Or that were at the last look.
    Instant paused_until_;
    Instant closed_until_;
};

}  // namespace tercet

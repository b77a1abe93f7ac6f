// Makes a batch system that fails, stalls and forgets look like one that does not, after the layer
// of that name in SAM-Grid. It is pure: events and time in, an outbox out.
//
// The system's answers only prompt it. What it relies on is each ticket's folder: see ticket.h.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "broker/batch/backlog.h"
#include "broker/batch/pacing.h"
#include "broker/batch/ticket.h"
#include "common/calendar_watch.h"
#include "common/control.h"
#include "common/error.h"
#include "common/event.h"

namespace tercet::batch {

struct Cancellation {
    JobId job;
    std::string tag;
    std::string batch_id;
    bool is_renamed = false;
};

struct Outbox {
    // For the store.
    std::vector<Submission> submissions;
    std::vector<JobId> retired;   ///< Jobs whose tickets are done with.
    std::vector<Ticket> tickets;  ///< New or changed since then.
    std::vector<Event> events;
    std::vector<std::string> remarks;  ///< For the log.

    /// Each is to be answered with `on_marks`, if it can be made.
    std::vector<std::pair<Ticket, Look>> looks;

    // Only once all that came before is committed. Each command is to be answered.
    std::vector<std::string> spent_folders;
    std::vector<Ticket> submits;
    std::vector<Cancellation> cancels;
    bool lists = false;
    bool surveys = false;
};

/// A job that has a ticket. Only that is stored: the rest is found out again after a restart.
struct Handover {
    /// Why we think that nothing more will come of the ticket.
    struct Fate {
        enum class Kind { rejected, unseen, lost, listed };
        Kind kind = Kind::lost;
        std::string words;
        BatchState state = BatchState::ended;  ///< If it was listed as over,
        std::string batch_id;                  ///< under this id,
        std::string node;                      ///< and on this node.
    };

    Ticket ticket;
    Instant settled_at;            ///< Its absence from a poll that began earlier means nothing.
    std::optional<Listed> listed;  ///< In the latest poll.
    int misses = 0;                ///< Polls in a row from which it was absent.
    Instant missing_since;
    std::optional<Exit> exit;
    Instant exit_seen_at;
    std::optional<Fate> fate;
    bool is_unwanted = false;        ///< It is to be withdrawn, if it has not started.
    bool is_claimant_known = false;  ///< The batch id is that which the claim gives.
    bool is_overdue = false;
    bool was_cancelled = false;  ///< The batch system has taken our order to end it.
    std::optional<Instant> suspended_at;
};

class Idealizer {
public:
    struct Settings {
        BatchConfig config;
        std::string system;  ///< As a sentence calls it.
        std::string stamp;   ///< Begins each tag, and sets this installation's jobs apart.
        std::string spool;
        /// Why the batch system cannot do what the job asks for, if it cannot.
        std::function<std::optional<InputError>(const Submission&, const Survey&)> objection;
        std::int32_t max_transfers = 0;  ///< In the batch system at once. 0 for no limit.
    };
    struct State {
        std::vector<Submission> submissions;
        std::vector<Job> jobs;
        std::vector<Ticket> tickets;
        std::uint64_t serial = 0;  ///< Of the latest ticket.
        Survey survey;
    };

    Idealizer(Settings settings, State state, std::uint64_t seed, Moment now, Outbox& out);
    void reconfigure(Settings settings);

    void on_submission(Submission submission, Moment now, Outbox& out);
    /// These are to get a Look::withdraw, and its `on_marks`, just before `on_control`.
    std::vector<Ticket> in_the_way_of(const Control& control);
    Verdict on_control(const Control& control, Moment now, Outbox& out);
    /// Cancels the jobs that run, takes back the others, and hands over none until `until`.
    void on_clear(Instant until, Moment now, Outbox& out);
    /// Hands over nothing before `until`.
    void pause(Instant until) { paused_until_ = until; }

    void on_marks(const Ticket& ticket, const Marks& marks, Moment now, Outbox& out);
    void on_receipt(const Ticket& ticket, const Receipt& receipt, Moment now, Outbox& out);
    /// In place of a receipt, if its folder could not be made and so no command was run.
    void on_unsent(const Ticket& ticket, const std::string& trouble, Moment now, Outbox& out);
    /// In these three, `trouble` is empty if the command succeeded.
    void on_cancelled(const Cancellation& cancellation, const std::string& trouble, Moment now);
    void on_listing(std::vector<Listed> listing, const std::string& trouble, Moment now,
                    Outbox& out);
    void on_survey(Survey survey, const std::string& trouble, Moment now, Outbox& out);

    /// Acts on all that has come in. Returns when it needs to again even if nothing more does.
    Instant pass(Moment now, Outbox& out);
    std::vector<Job> take_changes() { return backlog_.take_changes(); }

    const Settings& settings() const { return settings_; }
    std::uint64_t serial() const { return serial_; }
    const Backlog& backlog() const { return backlog_; }
    const std::map<JobId, Handover>& handovers() const { return handovers_; }
    const std::vector<Listed>& listing() const { return listing_; }
    const Survey& survey() const { return survey_; }
    bool has_surveyed() const { return has_surveyed_; }
    /// Empty unless several polls or surveys in a row have failed.
    std::string trouble() const;
    /// The job that a tag of ours was made for.
    std::optional<JobId> job_tagged(std::string_view tag) const;
    /// Those that may still be in the batch system, with or without a ticket.
    std::vector<JobId> outstanding() const;
    bool awaits_other_transfers(const Submission& job) const;
    /// For each task of a job that was handed over now.
    CoreCount cores_for(const Submission& submission) const;

private:
    /// A job whose tickets have come to nothing.
    struct Setback {
        int failures = 0;
        int losses = 0;  ///< The batch system took it, and never started it.
        Instant until;
    };
    /// A ticket that is done with, until a poll shows that the batch system has let go of it.
    struct Leaver {
        JobId job;
        Instant since;
        Instant spared_until;  ///< One that has ended by itself needs no cancelling.
    };
    struct Doomed {
        Cancellation cancellation;
        int failures = 0;
        Instant due;  ///< `never` while the command runs.
        bool is_wanted = true;
    };

    // idealizer.cpp
    Duration step() const { return std::min<Duration>(settings_.config.poll_interval, 1s); }
    bool has_room_for_command() const;
    Instant hand_over(Moment now, Outbox& out);
    Instant walk_line(Duration penalty, Moment now, Outbox& out);
    std::optional<Instant> set_back_until(const Job& job) const;
    void issue(JobId id, Moment now, Outbox& out);
    Instant send_cancels(Moment now, Outbox& out);
    Instant inspect(Moment now, Outbox& out);
    void look(const Handover& handover, Outbox& out) const;
    Handover* handover_of(JobId job, std::string_view tag);
    void name(Handover& handover, const std::string& batch_id, Outbox& out);
    static Event& note(EventKind kind, const Job& job, TimePoint time, Outbox& out);

    // following.cpp
    void follow_calendar(Moment now, Outbox& out);
    void recognise_renamed();
    void follow(Handover& handover, const std::vector<const Listed*>& lines, Moment now,
                Outbox& out);
    void miss(Handover& handover, Moment now, Outbox& out);
    void follow_suspension(Handover& handover, Moment now, Outbox& out);
    void doom(JobId job, const Listed& line);
    void doom_if_ordered(const Handover& handover);
    void begin_attempt(Handover& handover, const Marks& marks, Moment now, Outbox& out);

    // endings.cpp
    void retire(JobId id, Duration grace, Moment now, Outbox& out);
    void on_withdrawn(Handover& handover, Moment now, Outbox& out);
    void conclude_if_known(Handover& handover, Moment now, Outbox& out);
    Outcome outcome_of(const Handover& handover, Moment now) const;
    void end_attempt(JobId id, Outcome outcome, Moment now, Outbox& out);
    void finish(Job& job, const Outcome& outcome, Outbox& out);
    void fail_waiting(JobSpan span, const std::string& reason, Moment now, Outbox& out);

    // control.cpp
    std::optional<Verdict> objection_to(const Control& control, const std::vector<JobId>& runs);
    Verdict apply(const Control& control, Job& job, Moment now, Outbox& out);
    Verdict revise(const Control& control, const std::vector<JobId>& runs, Moment now, Outbox& out);
    void update(const Control& control, const std::vector<JobId>& runs, Moment now, Outbox& out);
    Verdict cancel(Job& job, Moment now, Outbox& out);
    Verdict hold(Job& job, const std::string& reason, Moment now, Outbox& out);
    Verdict requeue(Job& job);
    Verdict end_in_system(const Handover& handover);

    Settings settings_;
    CalendarWatch calendar_;
    Backlog backlog_;
    std::uint64_t serial_;
    std::map<JobId, Handover> handovers_;
    std::map<JobId, Setback> setbacks_;
    std::map<JobId, Setback> rebuffs_;  ///< By submission, since an array's tasks fare alike.
    std::map<std::string, Instant> shunned_until_;  ///< By node.
    std::map<std::string, Leaver> leavers_;         ///< By tag.
    std::map<std::string, JobId> submitting_;       ///< By tag.
    std::map<std::string, Doomed> doomed_;          ///< By batch id.
    std::int32_t cancels_under_way_ = 0;

    Backoff backoff_;
    Cadence polls_;
    Cadence surveys_;
    std::vector<Listed> listing_;
    Survey survey_;
    bool has_listed_ = false;
    bool has_surveyed_ = false;
    std::string trouble_;

    int failed_submits_ = 0;  ///< In a row, of those that did not reach the system.
    Instant resting_until_;
    Instant paused_until_;
    Instant cleared_until_;
    Instant next_inspection_;
    JobId inspected_;  ///< The last one, from which the next round goes on.
};

}  // namespace tercet::batch

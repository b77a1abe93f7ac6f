// What the idealizer does of its own accord: it submits, cancels, polls and looks at the spool.
#include "broker/batch/idealizer.h"

#include "common/deferral.h"
#include "common/parse.h"
#include "common/text.h"

namespace tercet::batch {
namespace {

/// Failures in a row, beyond which the fault is taken to be the batch system's own.
constexpr int tolerated_failures = 2;
/// The spool is a shared file system, and each look waits for its server.
constexpr std::size_t looks_a_round = 200;
/// For so long after a setback other jobs go first. Not for ever, as there may always be others.
constexpr Duration giving_way = 1min;
constexpr Duration rebuff_memory = 10min;

}  // namespace

Idealizer::Idealizer(Settings settings, State state, std::uint64_t seed, Moment now, Outbox& out)
    : settings_(std::move(settings)),
      calendar_(now),
      serial_(state.serial),
      backoff_(seed),
      survey_(std::move(state.survey)) {
    for (Submission& submission : state.submissions) backlog_.add(std::move(submission));
    std::vector<JobId> started;
    for (Job& job : state.jobs) {
        if (job.is_dispatched()) started.push_back(job.id());
        backlog_.add(std::move(job));
    }
    for (Ticket& ticket : state.tickets) {
        const Job& job = backlog_.at(ticket.job);
        backlog_.set_handed_over(job, true);
        Handover& handover = handovers_[job.id()] = {std::move(ticket), now.steady};
        handover.is_unwanted = job.cancelling;
        if (job.state == JobState::suspended) handover.suspended_at = now.steady;
    }
    for (const JobId id : started) {
        if (handovers_.contains(id)) continue;
        finish(backlog_.at(id),
               {.time = now.utc, .reason = "it was on a node of Tercet's, which the site gave up"},
               out);
    }
}

void Idealizer::reconfigure(Settings settings) {
    settings_ = std::move(settings);
    polls_.hurry();
    surveys_.hurry();
}

void Idealizer::on_submission(Submission submission, Moment now, Outbox& out) {
    const auto objection = settings_.objection(submission, survey_);
    out.submissions.push_back(submission);
    backlog_.add(std::move(submission));
    Job& job = backlog_.add(Job::of(out.submissions.back()));
    note(EventKind::queued, job, now.utc, out);
    if (objection) {
        job.is_refused = true;
        return finish(job, {.time = now.utc, .reason = objection->what()}, out);
    }
    if (job.state == JobState::held) note(EventKind::held, job, now.utc, out);
    for (std::string& reason : deferrals_of(job, backlog_.submission_of(job), now.utc))
        note(EventKind::deferred, job, now.utc, out).detail = std::move(reason);
    backlog_.update(job);
}

Instant Idealizer::pass(Moment now, Outbox& out) {
    follow_calendar(now, out);
    out.lists |= polls_.ask(now.steady);
    out.surveys |= surveys_.ask(now.steady);
    const Instant next_cancel = send_cancels(now, out);
    const Instant next_submit = hand_over(now, out);
    return std::min({next_cancel, next_submit, inspect(now, out), polls_.due(), surveys_.due()});
}

bool Idealizer::has_room_for_command() const {
    return std::ssize(submitting_) + cancels_under_way_ < settings_.config.max_commands;
}

Instant Idealizer::hand_over(Moment now, Outbox& out) {
    std::erase_if(rebuffs_, [&](const auto& entry) {
        return entry.second.until + rebuff_memory <= now.steady;
    });
    std::erase_if(shunned_until_, [&](const auto& entry) { return entry.second <= now.steady; });
    if (backlog_.line().empty() || !has_listed_ || !has_surveyed_) return never;
    const Instant opening = std::max({paused_until_, cleared_until_, resting_until_});
    if (now.steady < opening) return opening;

    if (!setbacks_.empty() || !rebuffs_.empty()) walk_line(giving_way, now, out);
    return walk_line(0s, now, out);
}

std::optional<Instant> Idealizer::set_back_until(const Job& job) const {
    std::optional<Instant> until;
    if (const auto own = setbacks_.find(job.id()); own != setbacks_.end())
        until = own->second.until;
    if (const auto shared = rebuffs_.find(job.submission); shared != rebuffs_.end())
        until = std::max(until.value_or(Instant{}), shared->second.until);
    return until;
}

/// Passes over the jobs whose setbacks ended less than `penalty` ago.
Instant Idealizer::walk_line(Duration penalty, Moment now, Outbox& out) {
    const Backlog::Line& line = backlog_.line();
    Instant next = never;
    for (auto place = line.begin(); place != line.end();) {
        if (!has_room_for_command() || std::ssize(handovers_) >= settings_.config.max_jobs) break;
        const auto passed = *place;
        const JobId id = passed.second;
        const Submission& submission = backlog_.submission_of(backlog_.at(id));
        const std::optional<Instant> until = set_back_until(backlog_.at(id));
        if (submission.spec.begin > now.utc) {
            // The calendar may jump meanwhile.
            next = std::min(
                next, now.steady + std::min<Duration>(*submission.spec.begin - now.utc, 1min));
        } else if (until && *until + penalty > now.steady) {
            next = std::min(next, *until);
        } else if (backlog_.allowance(submission) > 0 && !awaits_other_transfers(submission)) {
            issue(id, now, out);
        }
        place = line.upper_bound(passed);
    }
    return next;
}

bool Idealizer::awaits_other_transfers(const Submission& job) const {
    const auto is_transfer = [&](const auto& entry) {
        return backlog_.submission_of(backlog_.at(entry.first)).is_transfer();
    };
    return settings_.max_transfers > 0 && job.is_transfer() &&
           std::ranges::count_if(handovers_, is_transfer) >= settings_.max_transfers;
}

void Idealizer::issue(JobId id, Moment now, Outbox& out) {
    const Submission& submission = backlog_.submission_of(backlog_.at(id));
    if (const auto objection = settings_.objection(submission, survey_))
        return fail_waiting(submission.span(), objection->what(), now, out);

    backlog_.isolate({id});
    const std::string name = fmt::format("{}-{}", id.value(), ++serial_);
    Ticket ticket{id, settings_.stamp + "-" + name, settings_.spool + "/" + name, now.utc,
                  cores_for(submission)};
    for (const auto& [node, until] : shunned_until_) ticket.shunned.push_back(node);
    Job& job = backlog_.at(id);
    job.batch_id.clear();
    if (job.reason.empty()) job.reason = "being submitted to " + settings_.system;
    backlog_.set_handed_over(job, true);
    backlog_.update(job);
    handovers_[id] = {ticket, never};
    submitting_[ticket.tag] = id;
    out.tickets.push_back(ticket);
    out.submits.push_back(ticket);
}

/// More than its minimum only if that can start at once, since the size cannot change in the queue.
CoreCount Idealizer::cores_for(const Submission& submission) const {
    const Geometry& geometry = submission.spec.geometry;
    const auto [least, most] = geometry.cores_per_task;
    if (least == most || geometry.exclusive) return most;

    CoreCount unused;
    std::vector<CoreCount> rooms;
    for (const BatchNode& node : survey_.nodes) {
        if (!node.is_up || node.is_drained) continue;
        unused += node.shape.cores;
        if (suits(node.shape, submission.spec.constraints))
            rooms.push_back(node.free.value_or(node.shape.cores));
    }
    for (const Listed& line : listing_) {
        if (job_tagged(line.tag)) continue;
        if (line.state == BatchState::pending) return least;
        if (line.has_cores()) unused -= line.cores;
    }
    for (const auto& [id, handover] : handovers_) {
        const Job& job = backlog_.at(id);
        if (!job.is_dispatched()) return least;
        unused -= job.attempts.back().cores();
    }
    if (std::ssize(rooms) < geometry.nodes) return least;
    std::ranges::sort(rooms, std::greater{});
    const CoreCount on_a_node = rooms[geometry.nodes - 1] / geometry.widest_part().tasks;
    const CoreCount fitting = std::clamp(std::min(on_a_node, unused / geometry.tasks), least, most);
    if (fitting == least) return least;

    // The nodes that have the room may be of a partition that is not the job's.
    Submission wider = submission;
    wider.spec.geometry.cores_per_task.min = fitting;
    return settings_.objection(wider, survey_) ? least : fitting;
}

void Idealizer::on_receipt(const Ticket& ticket, const Receipt& receipt, Moment now, Outbox& out) {
    submitting_.erase(ticket.tag);
    Handover* handover = handover_of(ticket.job, ticket.tag);
    if (!handover) {
        leavers_.try_emplace(ticket.tag, Leaver{ticket.job}).first->second.since = now.steady;
        return polls_.hurry();
    }
    handover->settled_at = now.steady;
    Job& job = backlog_.at(ticket.job);
    if (!receipt.batch_id.empty() || receipt.is_rejection || receipt.is_deferral)
        failed_submits_ = 0;
    if (!receipt.batch_id.empty()) {
        rebuffs_.erase(job.submission);
        if (handover->ticket.batch_id.empty()) name(*handover, receipt.batch_id, out);
        return;
    }
    if (receipt.is_rejection) {
        handover->fate = {Handover::Fate::Kind::rejected, receipt.trouble};
        return look(*handover, out);
    }

    Setback& rebuff = rebuffs_[job.submission];
    if (rebuff.until <= now.steady)
        rebuff.until = now.steady + backoff_.after(++rebuff.failures, step());
    if (!receipt.is_deferral && ++failed_submits_ > tolerated_failures)
        resting_until_ = now.steady + backoff_.after(failed_submits_ - tolerated_failures, step());
    polls_.hurry();
    out.remarks.push_back(fmt::format("Job {}: {}", ticket.job.value(), receipt.trouble));
    if (job.is_dispatched() || !job.batch_id.empty()) return;
    job.reason = "to be tried again: " + receipt.trouble;
    backlog_.update(job);
}

Instant Idealizer::send_cancels(Moment now, Outbox& out) {
    Instant next = never;
    for (auto& [id, doomed] : doomed_) {
        if (!has_room_for_command()) return never;
        if (!doomed.is_wanted) continue;
        if (doomed.due > now.steady) {
            next = std::min(next, doomed.due);
            continue;
        }
        doomed.due = never;
        ++cancels_under_way_;
        out.cancels.push_back(doomed.cancellation);
    }
    return next;
}

void Idealizer::on_cancelled(const Cancellation& cancellation, const std::string& trouble,
                             Moment now) {
    --cancels_under_way_;
    polls_.hurry();
    Handover* handover = handover_of(cancellation.job, cancellation.tag);
    if (handover && trouble.empty() && handover->ticket.batch_id == cancellation.batch_id)
        handover->was_cancelled = true;
    // It is repeated only if another poll shows the job alive.
    Doomed& doomed = doomed_.at(cancellation.batch_id);
    doomed.is_wanted = false;
    doomed.due = now.steady + backoff_.after(++doomed.failures, step());
}

Instant Idealizer::inspect(Moment now, Outbox& out) {
    if (handovers_.empty()) return never;
    if (now.steady < next_inspection_) return next_inspection_;
    auto entry = handovers_.upper_bound(inspected_);
    for (std::size_t left = std::min(handovers_.size(), looks_a_round); left > 0; --left, ++entry) {
        if (entry == handovers_.end()) entry = handovers_.begin();
        inspected_ = entry->first;
        look(entry->second, out);
    }
    return next_inspection_ = now.steady + step() / 2;
}

void Idealizer::look(const Handover& handover, Outbox& out) const {
    Look kind = Look::peek;
    if (backlog_.at(handover.ticket.job).is_dispatched()) {
        if (handover.fate) kind = Look::close;
    } else if (handover.fate || handover.is_unwanted) {
        kind = Look::withdraw;
    }
    out.looks.emplace_back(handover.ticket, kind);
}

void Idealizer::on_survey(Survey survey, const std::string& trouble, Moment now, Outbox& out) {
    if (!trouble.empty()) {
        out.remarks.push_back(trouble_ = trouble);
        return surveys_.failed(now.steady, backoff_, step());
    }
    surveys_.answered(now.steady, settings_.config.poll_interval, step());
    survey_ = std::move(survey);
    has_surveyed_ = true;
}

std::string Idealizer::trouble() const {
    return std::max(polls_.failures(), surveys_.failures()) > tolerated_failures ? trouble_ : "";
}

std::optional<JobId> Idealizer::job_tagged(std::string_view tag) const {
    if (!tag.starts_with(settings_.stamp)) return std::nullopt;
    const auto parts = split(tag.substr(settings_.stamp.size()), '-');
    if (parts.size() != 3 || !parts[0].empty() || !whole_number(parts[2])) return std::nullopt;
    const auto id = whole_number(parts[1]);
    return id ? std::optional{JobId{*id}} : std::nullopt;
}

std::vector<JobId> Idealizer::outstanding() const {
    std::set<JobId> ids;
    for (const auto& [id, handover] : handovers_) ids.insert(id);
    for (const auto& [tag, leaver] : leavers_) ids.insert(leaver.job);
    for (const auto& [tag, id] : submitting_) ids.insert(id);
    return {ids.begin(), ids.end()};
}

Handover* Idealizer::handover_of(JobId job, std::string_view tag) {
    const auto found = handovers_.find(job);
    return found != handovers_.end() && found->second.ticket.tag == tag ? &found->second : nullptr;
}

void Idealizer::name(Handover& handover, const std::string& batch_id, Outbox& out) {
    Job& job = backlog_.at(handover.ticket.job);
    job.batch_id = handover.ticket.batch_id = batch_id;
    if (!job.is_dispatched() && !job.cancelling)
        job.reason = fmt::format("in the queue of {}", settings_.system);
    backlog_.update(job);
    out.tickets.push_back(handover.ticket);
}

Event& Idealizer::note(EventKind kind, const Job& job, TimePoint time, Outbox& out) {
    Event& event = out.events.emplace_back(Event{time, kind, job.submission, job.span});
    if (job.is_dispatched()) {
        event.attempt = job.attempts.back().number;
        event.node = job.attempts.back().allocations.front().node;
    }
    return event;
}

}  // namespace tercet::batch

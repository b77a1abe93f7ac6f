// What the idealizer makes of a poll, and of the marks in a ticket's folder.
#include "broker/batch/idealizer.h"
#include "common/text.h"

namespace tercet::batch {
namespace {

using Fate = Handover::Fate;

/// To believe that a job is gone which we have reason to think gone, and one which we have not.
constexpr int misses_if_expected = 2;
constexpr int misses_if_not = 3;

}  // namespace

void Idealizer::follow_calendar(Moment now, Outbox& out) {
    const Duration jump = calendar_.take_jump(now);
    if (jump == 0s) return;
    for (auto& [id, handover] : handovers_) {
        handover.ticket.issued += jump;
        out.tickets.push_back(handover.ticket);
        if (handover.exit) handover.exit->time += jump;
        Job& job = backlog_.at(id);
        if (!job.is_dispatched()) continue;
        allow_for_jump(job.attempts.back(), jump);
        backlog_.update(job);
    }
}

void Idealizer::on_listing(std::vector<Listed> listing, const std::string& trouble, Moment now,
                           Outbox& out) {
    if (!trouble.empty()) {
        out.remarks.push_back(trouble_ = trouble);
        return polls_.failed(now.steady, backoff_, step());
    }
    follow_calendar(now, out);
    polls_.answered(now.steady, settings_.config.poll_interval, step());
    listing_ = std::move(listing);
    has_listed_ = true;
    recognise_renamed();
    for (auto& [id, doomed] : doomed_) doomed.is_wanted = false;

    std::map<JobId, std::vector<const Listed*>> lines;
    std::set<std::string_view> strays;
    for (const Listed& line : listing_) {
        const auto job = job_tagged(line.tag);
        if (!job) continue;
        if (handover_of(*job, line.tag)) {
            // Anybody can give a job any name.
            const std::uint32_t owner = backlog_.submission_of(backlog_.at(*job)).owner.uid;
            if (line.uid.value_or(owner) == owner) lines[*job].push_back(&line);
        } else if (!line.is_over()) {
            strays.insert(line.tag);
            const auto leaver = leavers_.find(line.tag);
            if (leaver == leavers_.end() || leaver->second.spared_until <= polls_.asked())
                doom(*job, line);
        }
    }
    std::erase_if(leavers_, [&](const auto& entry) {
        return entry.second.since <= polls_.asked() && !strays.contains(entry.first);
    });
    for (auto& [id, handover] : handovers_) follow(handover, lines[id], now, out);
    std::erase_if(doomed_, [](const auto& entry) {
        return !entry.second.is_wanted && entry.second.due != never;
    });
}

/// A job that has started has told us its id. A system that has lost its state gives ids out again,
/// so the line must also be its owner's, and of no other ticket.
void Idealizer::recognise_renamed() {
    std::map<std::string_view, const Ticket*> claimants;
    for (const auto& [id, handover] : handovers_) {
        if (handover.is_claimant_known) claimants[handover.ticket.batch_id] = &handover.ticket;
    }
    for (Listed& line : listing_) {
        const auto found = claimants.find(line.id);
        if (found == claimants.end() || job_tagged(line.tag)) continue;
        const Ticket& ticket = *found->second;
        if (line.uid != backlog_.submission_of(backlog_.at(ticket.job)).owner.uid) continue;
        line.tag = ticket.tag;
        line.is_renamed = true;
    }
}

/// `lines` are those with its tag: more than one if something on the way has repeated the command.
void Idealizer::follow(Handover& handover, const std::vector<const Listed*>& lines, Moment now,
                       Outbox& out) {
    const Ticket& ticket = handover.ticket;
    const bool has_started = backlog_.at(ticket.job).is_dispatched();
    const auto is_own = [&](const Listed* line) { return line->id == ticket.batch_id; };
    const auto best = std::ranges::max_element(lines, {}, [&](const Listed* line) {
        return std::tuple{has_started && is_own(line), !line->is_over(), is_own(line)};
    });
    if (best == lines.end() ||
        (has_started && (*best)->is_over() && !is_own(*best) && !ticket.batch_id.empty()))
        return miss(handover, now, out);

    const Listed& line = **best;
    handover.listed = line;
    handover.misses = 0;
    if (!is_own(&line) && (!has_started || ticket.batch_id.empty())) name(handover, line.id, out);
    if (has_started && is_own(&line) && handover.is_claimant_known) {
        for (const Listed* twin : lines) {
            if (twin != &line && !twin->is_over()) doom(ticket.job, *twin);
        }
    }
    if (line.is_over()) {
        handover.fate = {Fate::Kind::listed, line.said, line.state, line.id, line.node};
        return look(handover, out);
    }
    if (handover.fate && handover.fate->kind != Fate::Kind::rejected) handover.fate.reset();
    if (!has_started && line.has_cores()) look(handover, out);
    if (has_started) follow_suspension(handover, now, out);
    if (handover.exit) polls_.hurry();
    doom_if_ordered(handover);
}

void Idealizer::miss(Handover& handover, Moment now, Outbox& out) {
    handover.listed.reset();
    if (polls_.asked() < handover.settled_at || handover.fate) return;
    if (handover.misses++ == 0) handover.missing_since = now.steady;

    const bool is_in_doubt =
        handover.ticket.batch_id.empty() && !backlog_.at(handover.ticket.job).is_dispatched();
    if (is_in_doubt || handover.exit || handover.was_cancelled) {
        polls_.hurry();
        if (handover.misses >= misses_if_expected)
            handover.fate = {is_in_doubt ? Fate::Kind::unseen : Fate::Kind::lost};
    } else if (handover.misses >= misses_if_not &&
               now.steady >= handover.missing_since + settings_.config.lost_after) {
        handover.fate = {Fate::Kind::lost};
    }
    if (handover.fate || handover.misses == 1) look(handover, out);
}

void Idealizer::follow_suspension(Handover& handover, Moment now, Outbox& out) {
    const bool is_suspended = handover.listed->state == BatchState::suspended;
    if (is_suspended == handover.suspended_at.has_value()) return;
    Job& job = backlog_.at(handover.ticket.job);
    Attempt& attempt = job.attempts.back();
    if (is_suspended) {
        handover.suspended_at = now.steady;
        attempt.count_until(now.utc);
    } else {
        // It may have stopped just after the poll before, and that time is not its own.
        const Duration pause = now.steady - *std::exchange(handover.suspended_at, {});
        if (attempt.deadline) *attempt.deadline += pause + settings_.config.poll_interval;
        attempt.counted_until = now.utc;
    }
    job.state = is_suspended ? JobState::suspended : JobState::running;
    job.reason = is_suspended ? "suspended by " + settings_.system : "";
    backlog_.update(job);
    note(is_suspended ? EventKind::suspended : EventKind::resumed, job, now.utc, out);
}

/// An id is cancelled only while the latest poll shows it as ours, since a batch system that
/// has lost its state gives ids out again.
void Idealizer::doom(JobId job, const Listed& line) {
    if (line.state == BatchState::ending) return;
    Doomed& doomed = doomed_[line.id];
    doomed.cancellation = {job, line.tag, line.id, line.is_renamed};
    doomed.is_wanted = true;
}

void Idealizer::doom_if_ordered(const Handover& handover) {
    const Job& job = backlog_.at(handover.ticket.job);
    if (!job.cancelling && !job.requeueing && !handover.is_overdue) return;
    if (handover.listed && !handover.listed->is_over()) doom(job.id(), *handover.listed);
    polls_.hurry();
}

void Idealizer::on_marks(const Ticket& ticket, const Marks& marks, Moment now, Outbox& out) {
    follow_calendar(now, out);
    Handover* handover = handover_of(ticket.job, ticket.tag);
    if (!handover) return;
    const Job& job = backlog_.at(ticket.job);
    if (marks.claim == Claim::withdrawn && !job.is_dispatched())
        return on_withdrawn(*handover, now, out);
    if (marks.claim == Claim::taken) {
        if (!marks.batch_id.empty()) {
            handover->is_claimant_known = true;
            if (marks.batch_id != handover->ticket.batch_id) name(*handover, marks.batch_id, out);
        }
        if (!job.is_dispatched()) begin_attempt(*handover, marks, now, out);
        if (marks.exit && !handover->exit) {
            handover->exit = marks.exit;
            handover->exit_seen_at = now.steady;
        }
    } else if (marks.claim != Claim::none) {
        // Had it run, it would run again with a new ticket.
        if (!handover->fate && !handover->is_unwanted) return doom_if_ordered(*handover);
        const std::string reason = "its folder in the spool was removed, so its end is unknown";
        return end_attempt(ticket.job, {.time = now.utc, .reason = reason}, now, out);
    }
    if (!job.is_dispatched()) return;

    const auto& deadline = job.attempts.back().deadline;
    if (deadline && now.utc >= *deadline && !handover->suspended_at && !handover->exit &&
        !std::exchange(handover->is_overdue, true))
        doom_if_ordered(*handover);
    conclude_if_known(*handover, now, out);
}

void Idealizer::begin_attempt(Handover& handover, const Marks& marks, Moment now, Outbox& out) {
    const Ticket& ticket = handover.ticket;
    Job& job = backlog_.at(ticket.job);
    const Submission& submission = backlog_.submission_of(job);
    // The node's clock is not ours.
    const TimePoint start = std::min(std::max(marks.start, ticket.issued), now.utc);
    Attempt attempt{.number = static_cast<std::uint32_t>(job.attempts.size() + 1),
                    .start_time = start,
                    .is_cleared = true};
    if (const auto limit = ticket.time_limit(submission)) attempt.deadline = start + *limit;
    for (std::size_t index = 0; std::cmp_less(index, job.geometry.nodes); ++index) {
        Allocation part{.node = index < marks.nodes.size() ? marks.nodes[index] : "unknown",
                        .tasks = job.geometry.part(index).tasks,
                        .memory = submission.limits.memory,
                        .is_ready = true};
        part.cores = ticket.cores_per_task * part.tasks;
        for (const BatchNode& node :
             job.geometry.exclusive ? std::span{survey_.nodes} : std::span<BatchNode>{}) {
            if (node.shape.name == part.node) part.cores = node.shape.cores;
        }
        part.guaranteed = part.cores;
        if (job.geometry.malleable) part.fixed_because = settings_.system + " runs it";
        attempt.allocations.push_back(std::move(part));
    }
    job.attempts.push_back(std::move(attempt));
    job.state = JobState::running;
    if (!job.cancelling) job.reason.clear();
    backlog_.update(job);
    setbacks_.erase(job.id());
    for (const EventKind kind : {EventKind::dispatched, EventKind::started})
        note(kind, job, start, out).cores = job.attempts.back().cores();

    // Whatever we took to have become of it, we did not know that it had started.
    const auto& fate = handover.fate;
    if (fate && (fate->kind != Fate::Kind::listed || fate->batch_id != ticket.batch_id))
        handover.fate.reset();
    handover.is_unwanted = false;
    handover.misses = 0;
    doom_if_ordered(handover);
}

}  // namespace tercet::batch

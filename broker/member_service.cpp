#include "broker/member_service.h"

#include "common/log.h"
#include "common/text.h"

namespace tercet {

MemberService::MemberService(Settings settings, Database& database, Post& post)
    : BrokerService(std::move(settings), database, post), grid_(site(), settings_.seed, post) {
    if (Rows row = database_.read("SELECT epoch, applied, first_free_id FROM membership");
        row.next()) {
        epoch_ = row.number(0);
        applied_ = row.number(1);
        first_free_id_ = JobId{row.number(2)};
    }
    // While it stood alone, it issued the same ids as the grid's broker does.
    const JobId next = store_.jobs().next_id();
    const auto last = store_.jobs().submission_of(JobId{next.value() - 1});
    if (last && last->grid_user.empty()) first_free_id_ = next;
    save_progress();
    store_.number_changes();
}

void MemberService::save_progress() {
    database_.write("INSERT OR REPLACE INTO membership VALUES (0, ?, ?, ?)", epoch_, applied_,
                    first_free_id_);
}

bool MemberService::is_adopted(const Submission& job) const {
    return !job.grid_user.empty();
}

/// What waits in the inbox needs contents that nothing holds yet.
std::optional<std::uint64_t> MemberService::prunable_through() const {
    if (tie_ && !tie_->inbox.empty()) return std::nullopt;
    return tie_ ? tie_->feed.mirrored() : 0;
}

void MemberService::on_call(const Viewer& caller, const ReturnAddress& sender, Body&& call,
                            Moment now) {
    if (std::holds_alternative<JoinedCall>(call))
        return post_.reply(sender, JoinedReply{tie_ && tie_->has_reported});
    if (const auto* order = std::get_if<ControlCall>(&call); order && caller.is_operator)
        note_stops(*order);
    BrokerService::on_call(caller, sender, std::move(call), now);
}

/// What our operators have stopped, nobody at the grid's broker may let go.
void MemberService::note_stops(const ControlCall& order) {
    const bool stops = order.verb == Verb::hold || order.verb == Verb::suspend;
    if (!stops && order.verb != Verb::release && order.verb != Verb::resume) return;
    for (const JobName& name : order.names) {
        const auto job = store_.jobs().submission_of(name.id);
        if (!job || !is_adopted(*job)) continue;
        stops ? database_.write("INSERT OR IGNORE INTO stopped_here VALUES (?)", job->id)
              : database_.write("DELETE FROM stopped_here WHERE submission = ?", job->id);
    }
}

void MemberService::on_call_from_above(const Viewer& caller, const ReturnAddress& sender,
                                       Body&& call, Moment now) {
    if (!tie_) throw Forbidden{"the site has not joined the grid."};
    if (const auto* quotes = std::get_if<QuoteCall>(&call)) return quote(*quotes, sender, now);
    require_question(call);
    // The broker has told every user this much already.
    const bool is_public =
        std::holds_alternative<NodesCall>(call) || std::holds_alternative<WhyCall>(call);
    const std::string& name = caller.user.name;
    const User asker =
        is_public ? guests_.account_or_nobody(name) : guests_.account_of(name).viewer.user;
    forward(site(), asker, name, sender, std::move(call), now);
}

void MemberService::on_frame_from_above(Frame&& frame, Moment now) {
    on_grid_events(grid_.receive(std::move(frame), now.steady), now);
}

void MemberService::on_grid_events(LinkEvents events, Moment now) {
    for (auto& [kind, peer, body] : events) {
        if (kind != LinkEvent::Kind::message) {
            log::info(kind == LinkEvent::Kind::up ? "Reached the grid." : "Lost the grid.");
            tie_.reset();
        } else if (auto* orders = std::get_if<SiteOrders>(&body)) {
            on_orders(std::move(*orders), now);
        }
    }
}

void MemberService::on_orders(SiteOrders orders, Moment now) {
    if (orders.number != settings_.grid.number) {
        if (std::exchange(has_complained_, true)) return;
        return log::error(fmt::format(
            "The grid has this site as number {}, but grid.number is {}. Set that, and restart.",
            orders.number, settings_.grid.number));
    }
    if (orders.epoch != epoch_) {
        epoch_ = orders.epoch;
        applied_ = 0;
        // It may be another grid, whose ids begin again.
        first_free_id_ = store_.jobs().next_id();
        save_progress();
    }
    if (!tie_) tie_ = Tie{};
    for (const Content& content : std::exchange(orders.contents, {})) {
        // Or else it could pass for the script of a local user.
        if (digest_of(content.bytes) == content.digest) store_.jobs().add(content);
    }
    for (Directive& directive : std::exchange(orders.directives, {})) {
        if (directive.number == applied_ + tie_->inbox.size() + 1)
            tie_->inbox.push_back(std::move(directive));
    }
    tie_->latest = std::move(orders);
    tell_feed();
    work_through_inbox(now);
}

/// A sync is confirmed only once our own site has confirmed it.
void MemberService::tell_feed() {
    SiteOrders orders = tie_->latest;
    orders.sync = tie_->synced;
    tie_->feed.on_orders(orders);
}

void MemberService::on_report(const std::string& site, SiteReport report, Moment now) {
    if (tie_) {
        auto& numbers = tie_->directives;
        for (const auto& [directive, verdict] : report.rulings) {
            if (numbers.contains(directive)) tie_->feed.add({numbers.at(directive), verdict});
        }
        numbers.erase(numbers.begin(), numbers.upper_bound(report.applied));
    }
    BrokerService::on_report(site, std::move(report), now);
}

/// Recalls and refusals are for the grid's broker to act on.
std::vector<Job> MemberService::sift(const std::string& /*site*/, std::vector<Job> jobs,
                                     const std::vector<Submission>& /*revised*/, Moment /*now*/) {
    return jobs;
}

void MemberService::on_answer(BrokerOutbox::Answer& answer) {
    if (!own_tickets_.erase(answer.ticket)) return BrokerService::on_answer(answer);
    if (!tie_ || !tie_->syncs.contains(answer.ticket)) return;
    tie_->synced = tie_->syncs.extract(answer.ticket).mapped();
    tie_->is_stalled = !answer.silent_sites.empty();
    tell_feed();
}

Instant MemberService::end_turn(Moment now) {
    on_grid_events(grid_.tick(now.steady), now);
    if (tie_) work_through_inbox(now);
    const auto owes_sync = [&] {
        return tie_ && tie_->inbox.empty() && tie_->latest.sync > tie_->sync_passed_on;
    };
    if (owes_sync()) {
        const Ticket ticket = *own_tickets_.insert(broker_.on_sync(now)).first;
        tie_->syncs[ticket] = tie_->sync_passed_on = tie_->latest.sync;
    }
    const Instant next = std::min(BrokerService::end_turn(now), grid_.next_tick());
    if (!tie_) return next;
    report(now.steady);
    return owes_sync() ? now.steady
                       : std::min({next, tie_->feed.next_poll(), tie_->retry_at.value_or(never)});
}

void MemberService::report(Instant now) {
    const JobStore& jobs = store_.jobs();
    std::optional<SiteReport> news =
        tie_->feed.poll({.jobs = jobs,
                         .applied = applied_,
                         .revision = store_.revision(),
                         .offer = broker_.site(site())->offer,
                         .status = [this] { return market_.status_of(site()); },
                         .offer_edition = broker_.site(site())->offer_edition},
                        now);
    if (!news) return;

    // Of our own users' jobs, the grid learns only what was used, and by whom.
    std::map<JobId, Submission> submissions;
    for (Job& job : std::exchange(news->jobs, {})) {
        Submission submission = jobs.submission_of(job.id()).value();
        if (!is_adopted(submission)) {
            const bool is_charged = is_final(job.state) && job.core_seconds() > 0;
            if (!is_charged || job.id().value() < ids_per_issuer) continue;
            censor(submission, {{UINT32_MAX}});
            withhold_reasons(job);
        }
        submission.spec.program.secret.clear();
        submissions.try_emplace(submission.id, std::move(submission));
        news->jobs.push_back(std::move(job));
    }
    news->revised.clear();
    for (auto& [id, submission] : submissions) news->revised.push_back(std::move(submission));
    news->first_free_id = first_free_id_;
    news->is_stalled = tie_->is_stalled;
    tie_->has_reported = true;
    grid_.send(std::move(*news));
}

}  // namespace tercet

#include "broker/broker_service.h"

#include <csignal>

#include "broker/step_ledger.h"
#include "common/log.h"
#include "common/overloaded.h"
#include "common/text.h"

namespace tercet {
namespace {

/// Bounds the time that one caller can take from all others.
constexpr std::size_t max_names = 100'000;

JobsReply censored(JobsReply reply, const Viewer& viewer) {
    for (Submission& submission : reply.submissions) censor(submission, viewer);
    for (Job& job : reply.jobs) {
        if (is_withheld(job, reply.submissions)) withhold_reasons(job);
    }
    return reply;
}

void require_few(const std::vector<JobName>& names) {
    if (names.size() > max_names)
        throw InputError{fmt::format("One command can name {} jobs at most.", max_names)};
}

}  // namespace

BrokerService::BrokerService(Settings settings, Database& database, Post& post)
    : settings_(std::move(settings)),
      post_(post),
      database_(database),
      store_(database),
      registry_(database, settings_.find_account, settings_.key),
      broker_(store_.jobs().next_id(settings_.grid.number), {}),
      links_(settings_.sites, settings_.seed, post),
      inquiries_(links_, post, settings_.seed),
      market_(inquiries_),
      guests_(settings_.find_account, settings_.owner),
      filter_(settings_.start_command),
      queries_(database),
      namesakes_(database),
      dependencies_(database, namesakes_, settings_.conditions_for_user),
      notices_(database),
      courier_(database, settings_.start_command),
      conductor_(database) {
    for (const std::string& name : settings_.sites) broker_.add_site(store_.site(name));
    for (const MemberSite& member : registry_.members()) admit(member);
    broker_.reconfigure(settings_.site, settings_.has_batch_system);
    conductor_.reconfigure(settings_.site.staging);
    guests_.reconfigure(settings_.grid, settings_.access);
    selector_.reconfigure(settings_.broker);
}

void BrokerService::reconfigure(const Config& config, Moment /*now*/) {
    settings_.site = config.site;
    settings_.access = config.access;
    settings_.broker = config.broker;
    broker_.reconfigure(config.site, settings_.has_batch_system);
    conductor_.reconfigure(config.site.staging);
    guests_.reconfigure(config.grid, config.access);
    selector_.reconfigure(config.broker);
}

void BrokerService::on_call(const Viewer& caller, const ReturnAddress& sender, Body&& call,
                            Moment now) {
    for (const auto& [site, discord] : discords_) {
        if (!broker_.site(site)->is_member()) return post_.reply(sender, Refusal{false, discord});
    }
    const auto sync = [&](auto& request) {
        syncing_[broker_.on_sync(now)] = {sender, caller, request};
    };
    std::visit(
        Overloaded{
            [&](SubmitCall& request) { submit(caller, sender, request, now); },
            [&](UpdateCall& request) { update(caller, sender, request, now); },
            [&](ControlCall& request) { control(caller, sender, request, now); },
            [&](SyncCall& request) { sync(request); },
            [&](StepCall& request) {
                enter_step(database_, request.account, caller);
                post_.reply(sender, SyncReply{});
            },
            [&](JobsCall& request) {
                if (request.from == JobId{} && !is_on_record(request, now)) return sync(request);
                post_.reply(sender, jobs_for(request, caller));
            },
            [&](SitesCall& request) { list_sites(request, sender, now); },
            [&](GridCall& request) { post_.reply(sender, administer(request, caller, now)); },
            [&](JoinedCall&) { post_.reply(sender, JoinedReply{}); },
            [&](WaitCall& request) {
                require_few(request.names);
                const std::vector<JobSpan> spans = queries_.spans_of(request.names);
                const Duration patience = std::clamp(request.patience, 0us, max_call_patience);
                waiters_.push_back(
                    {sender, caller, now.steady + patience, spans.empty(), spans, spans});
                waiters_are_stale_ = true;
            },
            [](auto&) { throw InputError{"The broker does not take this kind of call."}; },
        },
        call);
    store_.record(out_);
}

void BrokerService::control(const Viewer& caller, const ReturnAddress& sender,
                            const ControlCall& call, Moment now) {
    require_few(call.names);
    if (call.verb < Verb::cancel || call.verb >= Verb::update)
        throw InputError{"That order is not one that a user can give."};
    if (call.verb == Verb::signal && (call.signalling.signal < 1 || call.signalling.signal >= NSIG))
        throw InputError{"The signal is out of range."};
    const auto [least, most] = call.cores_per_task;
    if (least < 1_cores || least > most || most.value() > max_width) {
        throw InputError{"The cores for each task are out of range."};
    }
    SyncingCall syncing{sender, caller, ControlCall{}};
    std::vector<Broker::Order> orders;
    for (const JobName& name : call.names) {
        try {
            const auto [submission, span] = store_.jobs().resolve(name);
            if (!caller.may_see(submission)) {
                const Forbidden refusal{
                    fmt::format("job {} belongs to {}.", to_string(name), submission.owner.name)};
                syncing.verdicts.emplace_back(
                    Verdict{to_string(name), Effect::refused, refusal.what()});
                continue;
            }
            const bool by_operator = submission.owner.uid != caller.user.uid;
            Control order{call.verb, span, call.cores_per_task, to_string(name), by_operator};
            order.signalling = call.signalling;
            if (auto verdict = conductor_.on_order(submission, order)) {
                syncing.verdicts.push_back(std::move(verdict));
                continue;
            }
            if (!broker_.site(submission.site)) {
                syncing.verdicts.emplace_back(Verdict{
                    to_string(name), call.verb == Verb::cancel ? Effect::done : Effect::refused,
                    fmt::format("Job {} has already ended.", to_string(name))});
                continue;
            }
            on_order_about(submission);
            orders.push_back({submission.site, std::move(order)});
            syncing.verdicts.emplace_back();
        } catch (const InputError& error) {
            syncing.verdicts.emplace_back(Verdict{to_string(name), Effect::invalid, error.what()});
        }
    }
    syncing_[broker_.on_control(orders, now, out_)] = std::move(syncing);
}

void BrokerService::on_frame_from_below(const Route& route, Frame&& frame, Moment now) {
    if (frame.kind == FrameKind::reply) return inquiries_.on_reply(route, std::move(frame), now);
    on_link_events(links_.receive(route, std::move(frame), now.steady), now);
}

void BrokerService::on_unreachable(const Route& route, Moment now) {
    on_link_events(links_.on_unreachable(route), now);
}

void BrokerService::on_link_events(LinkEvents events, Moment now) {
    for (auto& [kind, site, body] : events) {
        if (kind == LinkEvent::Kind::up) {
            log::info(fmt::format("Site {} has joined.", site));
            broker_.on_site_up(site);
            unsent_.erase(site);
        } else if (kind == LinkEvent::Kind::down) {
            log::info(fmt::format("Site {} is out of reach.", site));
            broker_.on_site_down(site);
            market_.set_status(site, {});
        } else if (auto* report = std::get_if<SiteReport>(&body)) {
            on_report(site, std::move(*report), now);
        }
    }
    store_.record(out_);
}

Instant BrokerService::end_turn(Moment now) {
    on_link_events(links_.tick(now.steady), now);
    for (Filter::Ruled& ruled : filter_.poll(now.steady)) on_ruling(ruled, now);
    inquiries_.give_up_overdue(now);
    const Instant next_review = review_waiting_jobs(now);
    // Last, as any of these may have changed a flow, which must commit with its jobs.
    const Instant next_step = conduct(now);

    const Instant next_expiry = broker_.settle(now, out_);
    for (const auto& dispatch : std::exchange(out_.dispatches, {})) {
        for (SiteOrders& orders : store_.orders(dispatch))
            links_.send(dispatch.site, std::move(orders));
    }
    inquiries_.send();
    on_phase(Phase::requests);
    for (auto& answer : std::exchange(out_.answers, {})) on_answer(answer);
    const Instant next_notice =
        courier_.poll(settings_.site.notify, settings_.site.command_timeout, now);
    const Instant next_wait = answer_waiters(now);
    // Only now have dependants and waiters seen every end.
    on_phase(Phase::statistics);
    const auto through = prunable_through();
    const Instant next_pruning =
        through ? pruner_.prune(settings_.site.history, *through, now) : never;
    return std::min({next_expiry, next_wait, links_.next_tick(), filter_.next_poll(), next_notice,
                     next_review, next_step, inquiries_.next_deadline(), next_pruning});
}

void BrokerService::on_answer(BrokerOutbox::Answer& answer) {
    auto entry = syncing_.extract(answer.ticket);
    if (entry) post_.reply(entry.mapped().sender, reply_to(entry.mapped(), answer));
}

/// Whether the call is about one job, whose site need not be asked first.
bool BrokerService::is_on_record(const JobsCall& call, Moment now) {
    const auto job = call.name ? store_.jobs().submission_of(call.name->id) : std::nullopt;
    return job && broker_.trusts_records_of(job->site, now) && !store_.is_on_its_way(job->id);
}

JobsReply BrokerService::jobs_for(const JobsCall& call, const Viewer& caller) const {
    JobsReply reply = censored(queries_.answer(call), caller);
    const bool is_named = call.name || call.pid || !call.batch_id.empty();
    if (is_named && broker_.is_grid() && !reply.jobs.empty()) {
        if (auto placement = store_.placement_of(reply.jobs.front().submission))
            reply.choice = std::move(placement->choice);
    }
    if (is_named && call.with_steps && !reply.jobs.empty()) {
        const Submission& job = reply.submissions.front();
        reply.steps = queries_.steps_of(job.id, job.is_withheld);
    }
    // A site's refusal may quote the job.
    if (reply.choice && reply.submissions.front().is_withheld) {
        std::string& reason = reply.choice->reason;
        reason = reason.substr(0, reason.find(':'));
        for (Alternative& other : reply.choice->alternatives) {
            if (!other.obstacle.empty()) other.obstacle = "It could not take the job.";
        }
    }
    return reply;
}

Body BrokerService::reply_to(SyncingCall& syncing, BrokerOutbox::Answer& answer) const {
    if (std::holds_alternative<ControlCall>(syncing.call)) {
        ControlReply reply;
        auto ruled = answer.verdicts.begin();
        for (const auto& verdict : syncing.verdicts) {
            reply.verdicts.push_back(verdict ? *verdict : *ruled++);
            Verdict& last = reply.verdicts.back();
            if (last.effect == Effect::done && last.message.empty()) last.message = syncing.remark;
        }
        return reply;
    }
    if (const auto* update = std::get_if<UpdateCall>(&syncing.call))
        return reply_to_repeat(*update);
    const auto* query = std::get_if<JobsCall>(&syncing.call);
    if (!query) return SyncReply{std::move(answer.silent_sites)};
    try {
        JobsReply reply = jobs_for(*query, syncing.caller);
        reply.silent_sites = std::move(answer.silent_sites);
        return reply;
    } catch (const InputError& error) {
        return Refusal{true, error.what()};
    }
}

bool BrokerService::is_over(Waiter& waiter) const {
    queries_.drop_finished(waiter.unfinished);
    if (waiter.wants_all && waiter.unfinished.empty()) {
        waiter.unfinished = waiter.spans = queries_.spans_of(waiter.caller.user);
        queries_.drop_finished(waiter.unfinished);
    }
    return waiter.unfinished.empty();
}

Instant BrokerService::answer_waiters(Moment now) {
    const bool look_again = std::exchange(waiters_are_stale_, false);
    Instant next_expiry = never;
    waiters_.remove_if([&](Waiter& waiter) {
        if (look_again && is_over(waiter)) {
            WaitReply reply = queries_.summary(waiter.spans);
            reply.unsuccessful = censored(std::move(reply.unsuccessful), waiter.caller);
            post_.reply(waiter.sender, std::move(reply));
            return true;
        }
        if (now.steady >= waiter.expires) {
            post_.reply(waiter.sender, WaitReply{});
            return true;
        }
        next_expiry = std::min(next_expiry, waiter.expires);
        return false;
    });
    return next_expiry;
}

}  // namespace tercet

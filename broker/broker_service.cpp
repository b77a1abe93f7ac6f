#include "broker/broker_service.h"

#include "common/log.h"
#include "common/overloaded.h"
#include "common/text.h"

namespace tercet {

BrokerService::BrokerService(Settings settings, Database& database, Post& post)
    : settings_(std::move(settings)),
      post_(post),
      store_(database),
      queries_(database),
      broker_(store_.jobs().next_id(), store_.sites(settings_.sites)),
      links_(settings_.sites, settings_.seed, post) {}

void BrokerService::on_call(const Caller& caller, const ReturnAddress& sender, Body&& call,
                            Moment now) {
    if (!discord_.empty()) return post_.reply(sender, Refusal{false, discord_});
    const auto sync = [&](auto& request) { syncing_[broker_.on_sync(now)] = {sender, request}; };
    std::visit(Overloaded{
                   [&](SubmitCall& request) {
                       post_.reply(sender, SubmitReply{submit(caller, request, now)});
                   },
                   [&](ControlCall& request) { control(sender, request, now); },
                   [&](SyncCall& request) { sync(request); },
                   [&](JobsCall& request) {
                       request.from == JobId{} ? sync(request)
                                               : post_.reply(sender, queries_.answer(request));
                   },
                   [&](WaitCall& request) {
                       std::vector<JobSpan> spans;
                       if (!request.names.empty()) spans = queries_.spans_of(request.names);
                       const Duration patience =
                           std::clamp(request.patience, 0us, max_call_patience);
                       waiters_.push_back({sender, now.steady + patience, spans, spans});
                       waiters_are_stale_ = true;
                   },
                   [](auto&) { throw InputError{"The broker does not take this kind of call."}; },
               },
               call);
    store_.record(out_);
}

Submission BrokerService::submit(const Caller& caller, SubmitCall& call, Moment now) {
    if (call.script.size() > max_script_bytes || call.environment.size() > max_environment_bytes) {
        throw InputError{fmt::format("A script may have {} MiB at most, and an environment {} MiB.",
                                     max_script_bytes >> 20, max_environment_bytes >> 20)};
    }
    Program& program = call.spec.program;
    program.script = program.interpreter.empty() ? Digest{} : digest_of(call.script);
    program.environment = digest_of(call.environment);
    const User owner{caller.uid, caller.gid, settings_.user_name(caller.uid)};
    if (call.dry_run) return broker_.consider(std::move(call.spec), owner, now);

    const std::string key = fmt::format("{}:{}", caller.uid, call.key);
    if (call.key.empty()) throw InputError{"A submission needs an idempotency key."};
    if (auto earlier = store_.submission_with_key(key)) return *earlier;

    Submission submission = broker_.on_submit(std::move(call.spec), owner, now, out_);
    const Program& accepted = submission.spec.program;
    if (!accepted.script.empty()) store_.jobs().add({accepted.script, std::move(call.script)});
    store_.jobs().add({accepted.environment, std::move(call.environment)});
    store_.add_key(key, submission.id);
    return submission;
}

void BrokerService::control(const ReturnAddress& sender, const ControlCall& call, Moment now) {
    const auto [least, most] = call.cores_per_task;
    if (least < 1_cores || least > most || most.value() > max_width) {
        throw InputError{"The cores for each task are out of range."};
    }
    SyncingCall syncing{sender, ControlCall{}};
    std::vector<Broker::Order> orders;
    for (const JobName& name : call.names) {
        try {
            const auto [submission, span] = store_.jobs().resolve(name);
            orders.push_back(
                {submission.site, {call.verb, span, call.cores_per_task, to_string(name)}});
            syncing.verdicts.emplace_back();
        } catch (const InputError& error) {
            syncing.verdicts.emplace_back(Verdict{to_string(name), Effect::invalid, error.what()});
        }
    }
    syncing_[broker_.on_control(orders, now, out_)] = std::move(syncing);
}

void BrokerService::on_frame_from_below(const Route& route, Frame&& frame, Moment now) {
    on_link_events(links_.receive(route, std::move(frame), now.steady));
}

void BrokerService::on_unreachable(const Route& route, Moment /*now*/) {
    on_link_events(links_.on_unreachable(route));
}

void BrokerService::on_link_events(LinkEvents events) {
    for (auto& [kind, site, body] : events) {
        if (kind == LinkEvent::Kind::up) {
            log::info(fmt::format("Site {} has joined.", site));
            broker_.on_site_up(site);
        } else if (kind == LinkEvent::Kind::down) {
            log::info(fmt::format("Site {} is out of reach.", site));
            broker_.on_site_down(site);
        } else if (auto* report = std::get_if<SiteReport>(&body)) {
            waiters_are_stale_ |= !report->jobs.empty();
            try {
                broker_.on_report(site, std::move(*report), out_);
                discord_.clear();
            } catch (const Error& error) {
                log::error(discord_ = error.what());
                broker_.on_site_down(site);
            }
        }
    }
    store_.record(out_);
}

Instant BrokerService::end_turn(Moment now) {
    on_link_events(links_.tick(now.steady));
    const Instant next_expiry = broker_.settle(now, out_);
    for (const auto& dispatch : std::exchange(out_.dispatches, {})) {
        for (SiteOrders& orders : store_.orders(dispatch))
            links_.send(dispatch.site, std::move(orders));
    }
    for (auto& answer : std::exchange(out_.answers, {})) {
        auto entry = syncing_.extract(answer.ticket);
        post_.reply(entry.mapped().sender, reply_to(entry.mapped(), answer));
    }
    return std::min({next_expiry, answer_waiters(now), links_.next_tick()});
}

Body BrokerService::reply_to(SyncingCall& syncing, BrokerOutbox::Answer& answer) const {
    if (std::holds_alternative<ControlCall>(syncing.call)) {
        ControlReply reply;
        auto ruled = answer.verdicts.begin();
        for (const auto& verdict : syncing.verdicts) {
            reply.verdicts.push_back(verdict ? *verdict : *ruled++);
        }
        return reply;
    }
    const auto* query = std::get_if<JobsCall>(&syncing.call);
    if (!query) return SyncReply{std::move(answer.silent_sites)};
    try {
        JobsReply reply = queries_.answer(*query);
        reply.silent_sites = std::move(answer.silent_sites);
        return reply;
    } catch (const InputError& error) {
        return Refusal{true, error.what()};
    }
}

Instant BrokerService::answer_waiters(Moment now) {
    const bool look_again = std::exchange(waiters_are_stale_, false);
    Instant next_expiry = never;
    waiters_.remove_if([&](Waiter& waiter) {
        const bool wants_all = waiter.spans.empty();
        if (look_again) {
            queries_.drop_finished(waiter.unfinished);
            if (wants_all ? !queries_.has_unfinished() : waiter.unfinished.empty()) {
                post_.reply(waiter.sender,
                            queries_.summary(wants_all ? queries_.spans_of({}) : waiter.spans));
                return true;
            }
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

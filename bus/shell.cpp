#include "bus/shell.h"

#include "common/calendar.h"
#include "common/error.h"
#include "common/log.h"
#include "common/store/database.h"
#include "common/text.h"

namespace tercet {
namespace {

/// A write that no frame depends on can be learned again after a crash, so it waits this long to
/// share the sync of one that cannot.
constexpr Duration commit_delay = 50ms;
constexpr Duration rebuild_delay = 200ms;

bool is_news(const Frame& frame) {
    return frame.kind == FrameKind::data && !std::holds_alternative<std::monostate>(frame.body);
}

/// Never an operator, whatever the rights of the account of that name.
Viewer holder_of(const GridCredential& credential, TimePoint now) {
    const std::string& name = credential.name;
    if (credential.is_revoked) {
        throw Forbidden{fmt::format("the credential of {} has been revoked.", name),
                        "Ask an operator of the grid for a new one."};
    }
    if (now >= credential.expires) {
        throw Forbidden{
            fmt::format("the credential of {} expired at {}.", name,
                        local_time(credential.expires)),
            fmt::format("Ask an operator of the grid to run: tercet credential renew {}\n"
                        "Your jobs carry on meanwhile.",
                        name)};
    }
    return {.user = {credential.uid, credential.uid, name}, .holds_credential = true};
}

}  // namespace

Shell::Shell(Factory factory, Database* store, Clientele clientele, Moment now, Fittings fittings)
    : factory_(std::move(factory)),
      store_(store),
      clientele_(std::move(clientele)),
      fittings_(std::move(fittings)),
      latest_(now.steady),
      meter_(now.steady) {
    begin_turn(now);
    make_service(now);
}

void Shell::begin_turn(Moment now) {
    latest_ = now.steady;
    if (meter_.phase() == Phase::idle) enter(Phase::updates);
}

bool Shell::knows(const std::string& key) const {
    return service_ && (service_->enrolment_with(key) || service_->credential_with(key));
}

void Shell::on_frame_from_below(const Caller& caller, Frame frame, Moment now, std::size_t bytes) {
    begin_turn(now);
    if (frame.kind == FrameKind::call) {
        const auto waits = on_call({caller, std::move(frame), bytes}, Due::in_its_turn, now);
        if (!waits) return;
        while (auto call = waiting_calls_.take_excess(*waits))
            on_call(std::move(*call), Due::now, now);
    } else if (service_ && frame.version == protocol_version && may_link(caller, frame)) {
        has_had_work_ |= is_news(frame);
        guarded(now, [&] { service_->on_frame_from_below(caller.route, std::move(frame), now); });
    }
}

bool Shell::may_link(const Caller& caller, Frame& frame) const {
    if (!caller.key) return caller.uid == clientele_.owner;
    const Enrolment* host = service_->enrolment_with(*caller.key);
    if (host && host->is_site()) frame.peer = host->name;
    return host && (frame.kind == FrameKind::probe || frame.peer == host->name);
}

void Shell::on_frame_from_above(Frame frame, Moment now) {
    begin_turn(now);
    has_had_work_ |= is_news(frame);
    if (frame.kind == FrameKind::reply && !frame.path.empty()) {
        const Route route = frame.path.back();
        frame.path.pop_back();
        if (!route.empty()) post_.send(route, std::move(frame));
    } else if (service_ && frame.version == protocol_version) {
        guarded(now, [&] {
            if (frame.kind == FrameKind::call) return serve_broker(std::move(frame), now);
            service_->on_frame_from_above(std::move(frame), now);
        });
    }
}

void Shell::serve_broker(Frame call, Moment now) {
    const ReturnAddress sender{{}, call.number};
    const User user = call.voucher.value_or(User{clientele_.owner});
    Viewer viewer = clientele_.look_up ? clientele_.look_up(user) : Viewer{user};
    // Another installation's broker knows its users by their names alone.
    viewer.user.name = user.name;
    try {
        if (std::holds_alternative<DiagCall>(call.body) && clientele_.trusts_broker)
            return post_.reply(sender, meter_.report(viewer, clock()));
        service_->on_call_from_above(viewer, sender, std::move(call.body), now);
    } catch (const InputError& error) {
        post_.reply(sender, Refusal{true, error.what(), error.option()});
    } catch (const Forbidden& error) {
        post_.reply(sender, Refusal{false, error.what()});
    }
}

std::optional<std::uint32_t> Shell::on_call(CallQueue::Call call, Due due, Moment now) {
    auto& [caller, frame, bytes] = call;
    if (!caller.key && caller.uid != clientele_.owner) frame.path.clear();
    ReturnAddress sender{caller.route, frame.number, frame.path};
    const auto refuse = [&](const std::string& why) { post_.reply(sender, Refusal{false, why}); };
    if (frame.version != protocol_version) {
        refuse(
            "The daemons are of another version of Tercet.\n"
            "Restart them: tercet down, then tercet up. Running jobs carry on.");
        return std::nullopt;
    }
    if (!service_) {
        refuse(failure_);
        return std::nullopt;
    }

    const Instant start = clock();
    meter_.enter(Phase::requests, start);
    std::optional<std::uint32_t> deferred_for;
    calls_this_turn_.push_back(sender);
    guarded(now, [&] {
        try {
            const Viewer viewer = identify(caller, frame, now.utc);
            const User& user = viewer.user;
            if (due == Due::in_its_turn && waiting_calls_.must_wait(user.uid)) {
                calls_this_turn_.pop_back();
                deferred_for = user.uid;
                return waiting_calls_.add(user.uid, std::move(call));
            }
            sender.label = {user.uid, user.name, kind_of(frame.body)};
            serve(viewer, sender, std::move(frame), now);
        } catch (const InputError& error) {
            post_.reply(sender, Refusal{true, error.what(), error.option()});
        } catch (const Forbidden& error) {
            refuse(error.what());
        }
    });
    const Instant end = clock();
    if (!sender.label.kind.empty()) {
        meter_.charge(sender.label, 1, end);
        waiting_calls_.charge(sender.label.uid, end - start);
    }
    meter_.enter(Phase::updates, end);
    return deferred_for;
}

void Shell::serve(const Viewer& viewer, const ReturnAddress& sender, Frame frame, Moment now) {
    if (auto refusal = excess(viewer.user, frame.body, now.steady))
        return post_.reply(sender, std::move(*refusal));
    const bool names_site = !frame.site.empty();
    if (names_site && service_->on_call_for(frame.site, viewer, sender, frame.body, now)) return;
    if (names_site || service_->passes_on(frame.body)) {
        frame.voucher = viewer.user;
        frame.path.push_back(sender.route);
        post_.send({}, std::move(frame));
    } else if (std::holds_alternative<DiagCall>(frame.body)) {
        post_.reply(sender, meter_.report(viewer, clock()));
    } else if (std::holds_alternative<ReloadCall>(frame.body)) {
        answer_reload(viewer, sender, now);
    } else {
        service_->on_call(viewer, sender, std::move(frame.body), now);
    }
}

std::optional<Refusal> Shell::excess(const User& user, const Body& call, Instant now) {
    // With these an operator finds the cause, and changes the limit.
    if (!clientele_.max_calls_per_second || std::holds_alternative<DiagCall>(call) ||
        std::holds_alternative<ReloadCall>(call))
        return std::nullopt;
    const std::int32_t limit = clientele_.max_calls_per_second();
    if (rate_.admits(user.uid, limit, now)) return std::nullopt;
    return Refusal{.message = fmt::format("{} is making over {} a second "
                                          "(access.max_calls_per_second).\nSubmit many jobs as an "
                                          "array, and use 'tercet wait' in place of polling.",
                                          user.name, counted(limit, "call")),
                   .is_for_now = true};
}

void Shell::answer_reload(const Viewer& viewer, const ReturnAddress& sender, Moment now) {
    require_operator(viewer);
    try {
        const ReloadReply reply{reload(now)};
        // A service that has failed has had this turn's calls refused.
        if (service_) post_.reply(sender, reply);
    } catch (const Error& error) {
        post_.reply(sender,
                    Refusal{dynamic_cast<const InputError*>(&error) != nullptr, error.what()});
    }
}

std::vector<std::string> Shell::reload(Moment now) {
    if (!fittings_.reload) throw Error{"This daemon has no settings to reload."};
    const Reloading reloading = fittings_.reload();
    if (!reloading.config) return reloading.needs_restart;
    log::info("Reloaded the settings.");
    has_had_work_ = true;
    if (service_) guarded(now, [&] { service_->reconfigure(*reloading.config, now); });
    return {};
}

Viewer Shell::identify(const Caller& caller, const Frame& call, TimePoint now) const {
    if (caller.key) {
        if (const GridCredential* credential = service_->credential_with(*caller.key))
            return holder_of(*credential, now);
        const Enrolment* host = service_->enrolment_with(*caller.key);
        if (!host) throw Forbidden{"this host's key has been revoked."};
        if (!host->vouches || !call.voucher) {
            throw Forbidden{fmt::format("the site takes no commands from host {}.", host->name),
                            "Use a login node, or have this one enrolled with --role node,login."};
        }
    }
    const bool is_vouched = call.voucher && (caller.key || caller.uid == clientele_.owner);
    const User user =
        is_vouched ? User{call.voucher->uid, call.voucher->gid} : User{caller.uid, caller.gid};
    const bool is_owner = user.uid == clientele_.owner;
    if (!is_owner && !clientele_.all_users)
        throw Forbidden{"this installation serves only its owner."};
    // To the kernel, these two mean "leave it as it is".
    if (user.uid == UINT32_MAX || user.gid == UINT32_MAX) throw Forbidden{"there is no such user."};
    return clientele_.look_up ? clientele_.look_up(user) : Viewer{user, is_owner};
}

Instant Shell::end_turn(Moment now, Transport& transport) {
    begin_turn(now);
    if (!service_ && now.steady >= rebuild_at_) guarded(now, [&] { make_service(now); });
    while (auto call = waiting_calls_.take_due()) on_call(std::move(*call), Due::now, now);
    waiting_calls_.end_turn();

    Instant next = never;
    if (service_) {
        post_.on_reply = [this](const ReturnAddress& sender) {
            if (meter_.phase() == Phase::requests) meter_.charge(sender.label, 0, clock());
        };
        guarded(now, [&] {
            next = service_->end_turn(now);
            commit_if_due(now);
        });
        post_.on_reply = {};
    }
    calls_this_turn_.clear();
    send_letters(now, transport);
    meter_.end_turn(std::exchange(has_had_work_, false), clock());

    if (!post_.empty() || !waiting_calls_.empty()) return now.steady;
    return service_ ? std::min(next, commit_by_) : rebuild_at_;
}

void Shell::make_service(Moment now) {
    service_ = factory_(post_, now);
    service_->on_phase = [this](Phase phase) { enter(phase); };
}

void Shell::send_letters(Moment now, Transport& transport) {
    enter(Phase::actions);
    for (const Letter& letter : post_.take()) {
        has_had_work_ |= is_news(letter.frame);
        if (transport.send(letter) || !service_ || letter.frame.kind != FrameKind::data) continue;
        guarded(now, [&] { service_->on_unreachable(letter.route, now); });
    }
}

void Shell::close() {
    if (store_) store_->commit();
}

void Shell::commit_if_due(Moment now) {
    if (!store_ || !store_->has_uncommitted()) {
        commit_by_ = never;  // The service may have committed by itself.
        return;
    }
    has_had_work_ |= commit_by_ == never;
    commit_by_ = std::min(commit_by_, now.steady + commit_delay);
    if (post_.empty() && now.steady < commit_by_) return;
    enter(Phase::commit);
    store_->commit();
    commit_by_ = never;
}

void Shell::guarded(Moment now, const std::function<void()>& work) {
    try {
        work();
    } catch (const std::exception& error) {
        log::error(fmt::format("Starting over from what is on record: {}", error.what()));
        failure_ = fmt::format("The request was not carried out. {}", error.what());
        service_.reset();
        post_.on_reply = {};
        if (store_) store_->roll_back();
        commit_by_ = never;
        rebuild_at_ = now.steady + rebuild_delay;
        post_.take();
        for (const ReturnAddress& sender : std::exchange(calls_this_turn_, {})) {
            post_.reply(sender, Refusal{false, failure_});
        }
    }
}

}  // namespace tercet

#include "bus/shell.h"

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

}  // namespace

Shell::Shell(Factory factory, Database* store, std::uint32_t owner, Moment now)
    : factory_(std::move(factory)), store_(store), owner_(owner), service_(factory_(post_, now)) {}

void Shell::on_frame_from_below(const Caller& caller, Frame frame, Moment now) {
    if (frame.kind == FrameKind::call) {
        on_call(caller, std::move(frame), now);
    } else if (service_ && caller.uid == owner_ && frame.version == protocol_version) {
        guarded(now, [&] { service_->on_frame_from_below(caller.route, std::move(frame), now); });
    }
}

void Shell::on_frame_from_above(Frame frame, Moment now) {
    if (!service_ || frame.version != protocol_version) return;
    guarded(now, [&] { service_->on_frame_from_above(std::move(frame), now); });
}

void Shell::on_call(const Caller& caller, Frame frame, Moment now) {
    const ReturnAddress sender{caller.route, frame.number};
    const auto refuse = [&](const std::string& why) { post_.reply(sender, Refusal{false, why}); };
    if (caller.uid != owner_) {
        refuse("Permission denied: this installation serves only its owner.");
    } else if (frame.version != protocol_version) {
        refuse(
            "The daemons are of another version of Tercet.\n"
            "Restart them: tercet down, then tercet up. Running jobs carry on.");
    } else if (!service_) {
        refuse(failure_);
    } else {
        calls_this_turn_.push_back(sender);
        guarded(now, [&] {
            try {
                service_->on_call(caller, sender, std::move(frame.body), now);
            } catch (const InputError& error) {
                post_.reply(sender, Refusal{true, error.what(), error.option()});
            }
        });
    }
}

Instant Shell::end_turn(Moment now, Transport& transport) {
    Instant next = never;
    if (!service_ && now.steady >= rebuild_at_) {
        guarded(now, [&] { service_ = factory_(post_, now); });
    }
    if (service_) {
        guarded(now, [&] {
            next = service_->end_turn(now);
            commit_if_due(now);
        });
    }
    calls_this_turn_.clear();

    for (const Letter& letter : post_.take()) {
        if (transport.send(letter) || !service_ || letter.frame.kind != FrameKind::data) continue;
        guarded(now, [&] { service_->on_unreachable(letter.route, now); });
    }
    if (!post_.empty()) return now.steady;
    return service_ ? std::min(next, commit_by_) : rebuild_at_;
}

void Shell::close() {
    if (store_) store_->commit();
}

void Shell::commit_if_due(Moment now) {
    if (!store_ || !store_->has_uncommitted()) return;
    commit_by_ = std::min(commit_by_, now.steady + commit_delay);
    if (post_.empty() && now.steady < commit_by_) return;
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

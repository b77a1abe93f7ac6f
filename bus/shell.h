// Keeps the promise "durable first" for any service: no frame leaves until all that was written
// before it is committed. It holds no socket and no clock, so that the fault simulation runs it
// too. It also keeps the time of each phase, and answers `tercet diag` and `tercet reload`.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bus/call_queue.h"
#include "bus/call_rate.h"
#include "bus/cycle_meter.h"
#include "bus/service.h"

namespace tercet {

class Database;

class Transport {
public:
    virtual ~Transport() = default;
    /// Never blocks. False if the peer is gone or is not reading.
    virtual bool send(const Letter& letter) = 0;
};

/// Whom a daemon serves.
struct Clientele {
    std::uint32_t owner = 0;  ///< Trusted in all, as the other daemons of this host are theirs.
    bool all_users = false;
    /// Adds a user's name and rights. By default the owner alone is an operator.
    std::function<Viewer(const User&)> look_up;
    bool trusts_broker = false;  ///< The daemon above is this host's, so its users are ours.
    /// For each user. Without it there is no limit.
    std::function<std::int32_t()> max_calls_per_second;
};

/// What has come of reading a daemon's settings again.
struct Reloading {
    const Config* config = nullptr;  ///< Null if they were refused, for these keys:
    std::vector<std::string> needs_restart;
};

/// What a real daemon lends its shell.
struct Fittings {
    /// Without one, no time passes within a turn.
    std::function<Instant()> clock;
    /// Throws an Error, and changes nothing, if the settings are wrong.
    std::function<Reloading()> reload;
};

class Shell {
public:
    using Factory = std::function<std::unique_ptr<Service>(Post&, Moment)>;

    /// `store` is null for a service that has none. Throws if the first service cannot be made.
    Shell(Factory factory, Database* store, Clientele clientele, Moment now,
          Fittings fittings = {});
    Shell(const Shell&) = delete;
    Shell& operator=(const Shell&) = delete;

    bool knows(const std::string& key) const;
    /// Ends the idle time, which the first frame or `end_turn` does otherwise.
    void begin_turn(Moment now);
    /// `bytes` is its size on the wire.
    void on_frame_from_below(const Caller& caller, Frame frame, Moment now, std::size_t bytes = 0);
    void on_frame_from_above(Frame frame, Moment now);
    /// Lets the service act, commits, and sends. Returns when the next turn is due.
    Instant end_turn(Moment now, Transport& transport);
    /// Returns the keys for which the settings were refused. Throws an Error if they are wrong.
    std::vector<std::string> reload(Moment now);
    /// Commits what no frame has depended on yet.
    void close();

private:
    enum class Due { in_its_turn, now };

    /// Returns whose call it is, if it has been left to wait.
    std::optional<std::uint32_t> on_call(CallQueue::Call call, Due due, Moment now);
    void serve(const Viewer& viewer, const ReturnAddress& sender, Frame frame, Moment now);
    /// Absent unless the call is one too many.
    std::optional<Refusal> excess(const User& user, const Body& call, Instant now);
    void serve_broker(Frame call, Moment now);
    void answer_reload(const Viewer& viewer, const ReturnAddress& sender, Moment now);
    /// Whose call it is. Throws a Forbidden if we do not serve them.
    Viewer identify(const Caller& caller, const Frame& call, TimePoint now) const;
    /// Gives a member's frame the name under which it is enrolled.
    bool may_link(const Caller& caller, Frame& frame) const;
    void make_service(Moment now);
    void send_letters(Moment now, Transport& transport);
    Instant clock() const { return fittings_.clock ? fittings_.clock() : latest_; }
    void enter(Phase phase) { meter_.enter(phase, clock()); }
    void commit_if_due(Moment now);
    /// If `work` throws, drops the service and all that it has not committed.
    void guarded(Moment now, const std::function<void()>& work);

    Factory factory_;
    Database* store_;
    Clientele clientele_;
    Fittings fittings_;
    Instant latest_;
    CycleMeter meter_;
    bool has_had_work_ = false;  ///< In this turn: more than heartbeats and questions.
    CallQueue waiting_calls_;
    CallRate rate_;
    Post post_;
    std::unique_ptr<Service> service_;
    std::vector<ReturnAddress> calls_this_turn_;
    Instant commit_by_ = never;
    Instant rebuild_at_;
    std::string failure_;
};

}  // namespace tercet

// The two kinds of socket in an event loop.
#pragma once

#include <optional>
#include <vector>

#include "bus/curve.h"
#include "bus/event_loop.h"
#include "bus/reply_backlog.h"
#include "common/os/local_socket.h"

namespace tercet {

using PollItems = std::vector<zmq::pollitem_t>;

/// Bounds a turn, so that a flood of calls cannot starve heartbeats and commits. A listener on the
/// network may go beyond this and the next, to catch up.
inline constexpr int max_frames_per_turn = 256;
/// Replies leave only at the end of a turn, so costly frames must not draw it out.
inline constexpr Duration max_intake_per_turn = 50ms;

zmq::socket_t make_socket(zmq::context_t& context, zmq::socket_type type);
/// Absent if it is malformed.
std::optional<Frame> frame_in(const zmq::message_t& message);

/// For the daemons below and for commands.
class Listener {
public:
    /// On this host.
    Listener(zmq::context_t& context, const std::string& path, bool is_open_to_all);
    /// On the network.
    Listener(zmq::context_t& context, const std::string& address, const KeyPair& keys);

    void add_to(PollItems& items);
    void deliver_to(Shell& shell);
    bool has(const Route& route) const { return route.starts_with(mark()); }
    bool send(const Route& route, std::string bytes, FrameKind kind);

private:
    /// Begins each of its routes.
    char mark() const { return gate_ ? 'n' : 'l'; }
    bool may_complain();
    void answer_gate(const Shell& shell);
    std::optional<Caller> identify(const zmq::message_t& route, zmq::message_t& message) const;

    std::optional<os::ShortPath> path_;
    std::optional<Gate> gate_;
    zmq::socket_t socket_;
    Instant next_complaint_;
    std::optional<Instant> cut_short_at_;  ///< The last intake, if frames may have been left.
    ReplyBacklog backlog_;
};

/// To the daemon above.
class Dialler {
public:
    Dialler(zmq::context_t& context, const Endpoints& endpoints);

    void add_to(PollItems& items);
    void deliver_to(Shell& shell);
    bool send(const std::string& bytes);

private:
    void dial(Instant now);
    void heed_watch(Instant now);

    zmq::context_t& context_;
    const Endpoints& endpoints_;
    std::optional<os::ShortPath> path_;
    zmq::socket_t socket_;
    std::optional<Watch> watch_;
    /// ZeroMQ never retries after a refusal, and TCP takes minutes to get over a partition.
    Instant redial_at_ = never;
    bool was_refused_ = false;
};

}  // namespace tercet

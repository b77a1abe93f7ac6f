#include "bus/event_loop.h"

#include <zmq.hpp>

#include "common/log.h"
#include "common/os/local_socket.h"
#include "common/parse.h"
#include "common/store/codec.h"
#include "common/text.h"

namespace tercet {
namespace {

/// Bounds a turn, so that a flood of calls cannot starve heartbeats and commits.
constexpr int max_frames_per_turn = 256;
constexpr int max_frames_queued = 1000;
constexpr int reconnect_ms = 20;

/// On ipc://, ZeroMQ ends the peer's address with `:uid:gid:pid` from the kernel.
std::optional<Caller> identify(const zmq::message_t& route, zmq::message_t& message) {
    const char* address = zmq_msg_gets(message.handle(), "Peer-Address");
    const auto fields = split(address ? address : "", ':');
    if (fields.size() < 4) return std::nullopt;
    const auto uid = whole_number(fields[fields.size() - 3]);
    const auto gid = whole_number(fields[fields.size() - 2]);
    if (!uid || !gid) return std::nullopt;
    return Caller{route.to_string(), static_cast<std::uint32_t>(*uid),
                  static_cast<std::uint32_t>(*gid)};
}

std::optional<Frame> frame_in(const zmq::message_t& message) {
    if (message.empty()) return Frame{.kind = FrameKind::probe};
    try {
        return decode<Frame>(message.to_string_view());
    } catch (const DecodeError& error) {
        log::error(fmt::format("Dropped a malformed message: {}", printable(error.what())));
        return std::nullopt;
    }
}

class Sockets : public Transport {
public:
    explicit Sockets(const Endpoints& endpoints) {
        if (!endpoints.listen.empty()) {
            below_ = make_socket(zmq::socket_type::router);
            below_.set(zmq::sockopt::router_mandatory, true);
            below_.bind("ipc://" + listen_path_.emplace(endpoints.listen).get());
        }
        if (!endpoints.dial.empty()) {
            above_ = make_socket(zmq::socket_type::dealer);
            above_.set(zmq::sockopt::probe_router, true);
            above_.set(zmq::sockopt::reconnect_ivl, reconnect_ms);
            above_.set(zmq::sockopt::reconnect_ivl_max, 10 * reconnect_ms);
            above_.connect("ipc://" + dial_path_.emplace(endpoints.dial).get());
        }
    }

    void add_to(std::vector<zmq::pollitem_t>& items) {
        if (below_) items.push_back({below_.handle(), 0, ZMQ_POLLIN, 0});
        if (above_) items.push_back({above_.handle(), 0, ZMQ_POLLIN, 0});
    }

    void deliver_to(Shell& shell) {
        zmq::message_t route;
        zmq::message_t message;
        for (int taken = 0; above_ && taken < max_frames_per_turn; ++taken) {
            if (!above_.recv(message, zmq::recv_flags::dontwait)) break;
            auto frame = frame_in(message);
            if (frame) shell.on_frame_from_above(std::move(*frame), Moment::now());
        }
        for (int taken = 0; below_ && taken < max_frames_per_turn; ++taken) {
            if (!below_.recv(route, zmq::recv_flags::dontwait)) break;
            while (below_.recv(message) && message.more()) continue;
            const auto caller = identify(route, message);
            auto frame = frame_in(message);
            if (caller && frame)
                shell.on_frame_from_below(*caller, std::move(*frame), Moment::now());
        }
    }

    bool send(const Letter& letter) override {
        constexpr auto now_or_never = zmq::send_flags::dontwait;
        const std::string bytes = encode(letter.frame);
        if (letter.route.empty()) return above_.send(zmq::buffer(bytes), now_or_never).has_value();
        try {
            return below_.send(zmq::buffer(letter.route),
                               now_or_never | zmq::send_flags::sndmore) &&
                   below_.send(zmq::buffer(bytes), now_or_never);
        } catch (const zmq::error_t& error) {
            if (error.num() != EHOSTUNREACH) throw;
            return false;
        }
    }

private:
    zmq::socket_t make_socket(zmq::socket_type type) {
        zmq::socket_t socket{context_, type};
        socket.set(zmq::sockopt::linger, 0);
        socket.set(zmq::sockopt::sndhwm, max_frames_queued);
        socket.set(zmq::sockopt::rcvhwm, max_frames_queued);
        socket.set(zmq::sockopt::backlog, max_frames_queued);
        socket.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(max_frame_bytes));
        return socket;
    }

    std::optional<os::ShortPath> listen_path_;
    std::optional<os::ShortPath> dial_path_;
    zmq::context_t context_;
    zmq::socket_t below_;
    zmq::socket_t above_;
};

long milliseconds_until(Instant instant) {
    if (instant == never) return -1;
    const Duration left = std::max(instant - Moment::now().steady, Duration::zero());
    return std::chrono::ceil<std::chrono::milliseconds>(left).count();
}

}  // namespace

void run_event_loop(Shell& shell, const Endpoints& endpoints, const os::Signals& stop) {
    Sockets sockets{endpoints};
    std::vector<zmq::pollitem_t> items{{nullptr, stop.fd(), ZMQ_POLLIN, 0}};
    if (endpoints.wake_fd >= 0) items.push_back({nullptr, endpoints.wake_fd, ZMQ_POLLIN, 0});
    sockets.add_to(items);

    while (true) {
        sockets.deliver_to(shell);
        const Instant next = shell.end_turn(Moment::now(), sockets);
        if (items.front().revents != 0) break;
        const int ready =
            zmq_poll(items.data(), static_cast<int>(items.size()), milliseconds_until(next));
        if (ready < 0 && errno != EINTR) throw zmq::error_t{};
    }
    shell.close();
}

}  // namespace tercet

#include "bus/event_loop.h"

#include <algorithm>
#include <csignal>
#include <list>

#include "bus/sockets.h"
#include "common/error.h"
#include "common/log.h"
#include "common/store/codec.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr int max_frames_queued = 1000;

class Sockets : public Transport {
public:
    explicit Sockets(const Endpoints& endpoints) {
        if (!endpoints.listen.empty())
            below_.emplace_back(context_, endpoints.listen, endpoints.is_open_to_all);
        if (!endpoints.listen_address.empty())
            below_.emplace_back(context_, endpoints.listen_address, endpoints.keys);
        if (!endpoints.dial.empty() || !endpoints.dial_address.empty())
            above_.emplace(context_, endpoints);
    }

    void add_to(PollItems& items) {
        for (Listener& listener : below_) listener.add_to(items);
        if (above_) above_->add_to(items);
    }

    void deliver_to(Shell& shell) {
        if (above_) above_->deliver_to(shell);
        for (Listener& listener : below_) listener.deliver_to(shell);
    }

    bool send(const Letter& letter) override {
        std::string bytes = encode(letter.frame);
        // The other end would hang up for good.
        if (bytes.size() > max_frame_bytes) return false;
        if (letter.route.empty()) return above_ && above_->send(bytes);
        for (Listener& listener : below_) {
            if (listener.has(letter.route))
                return listener.send(letter.route, std::move(bytes), letter.frame.kind);
        }
        return false;
    }

private:
    zmq::context_t context_;
    std::list<Listener> below_;
    std::optional<Dialler> above_;
};

long milliseconds_until(Instant instant) {
    if (instant == never) return -1;
    const Duration left = std::max(instant - Moment::now().steady, Duration::zero());
    return std::chrono::ceil<std::chrono::milliseconds>(left).count();
}

void reload(Shell& shell) {
    try {
        const std::vector<std::string> keys = shell.reload(Moment::now());
        if (!keys.empty()) throw Error{"Only a restart can change " + join(keys, ", ") + "."};
    } catch (const Error& error) {
        std::string why = error.what();
        std::ranges::replace(why, '\n', ' ');
        log::error("The old settings stay in force. " + printable(why));
    }
}

/// False if one of them says to stop.
bool heed(const os::Signals& signals, Shell& shell) {
    while (const auto signal = signals.take()) {
        if (signal != SIGHUP) return false;
        reload(shell);
    }
    return true;
}

}  // namespace

zmq::socket_t make_socket(zmq::context_t& context, zmq::socket_type type) {
    zmq::socket_t socket{context, type};
    socket.set(zmq::sockopt::linger, 0);
    socket.set(zmq::sockopt::sndhwm, max_frames_queued);
    socket.set(zmq::sockopt::rcvhwm, max_frames_queued);
    socket.set(zmq::sockopt::backlog, max_frames_queued);
    socket.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(max_frame_bytes));
    return socket;
}

std::optional<Frame> frame_in(const zmq::message_t& message) {
    if (message.empty()) return Frame{.kind = FrameKind::probe};
    try {
        return decode<Frame>(message.to_string_view());
    } catch (const DecodeError&) {
        return std::nullopt;
    }
}

void run_event_loop(Shell& shell, const Endpoints& endpoints, const os::Signals& signals) {
    Sockets sockets{endpoints};
    PollItems items{{nullptr, signals.fd(), ZMQ_POLLIN, 0}};
    if (endpoints.wake_fd >= 0) items.push_back({nullptr, endpoints.wake_fd, ZMQ_POLLIN, 0});
    const std::size_t own_items = items.size();

    while (true) {
        shell.begin_turn(Moment::now());
        // First, so that an order that was sent after a reload finds the new settings.
        const bool goes_on = items.front().revents == 0 || heed(signals, shell);
        sockets.deliver_to(shell);
        const Instant next = shell.end_turn(Moment::now(), sockets);
        if (!goes_on) break;
        items.resize(own_items);
        sockets.add_to(items);
        const int ready =
            zmq_poll(items.data(), static_cast<int>(items.size()), milliseconds_until(next));
        if (ready < 0 && errno != EINTR) throw zmq::error_t{};
    }
    shell.close();
}

}  // namespace tercet

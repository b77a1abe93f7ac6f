#include "tests/load/caller.h"

#include <map>

#include <zmq.hpp>

#include "common/os/local_socket.h"
#include "common/store/codec.h"

namespace tercet::load {
namespace {

constexpr std::size_t most_unanswered = 256;
constexpr Duration repeat_after = 2s;
constexpr Duration pause_after_refusal = 100ms;
constexpr Duration give_up_after = 1min;

struct Unanswered {
    std::string bytes;
    Instant send_at;
};

}  // namespace

void call_many(const Home& home, Role role, std::uint64_t count,
               const std::function<Frame(std::uint64_t index)>& make,
               const std::function<void(std::uint64_t index, Body reply)>& on_reply) {
    const os::ShortPath path{home.socket(role)};
    zmq::context_t context;
    zmq::socket_t socket{context, zmq::socket_type::dealer};
    socket.set(zmq::sockopt::linger, 0);
    socket.set(zmq::sockopt::rcvtimeo, 50);
    socket.connect("ipc://" + path.get());

    std::map<std::uint64_t, Unanswered> calls;
    Instant last_answer = Moment::now().steady;
    for (std::uint64_t made = 0; made < count || !calls.empty();) {
        const Instant now = Moment::now().steady;
        if (now - last_answer > give_up_after) throw Error{"The daemon has stopped answering."};
        for (; made < count && calls.size() < most_unanswered; ++made) {
            Frame frame = make(made);
            frame.kind = FrameKind::call;
            frame.number = made;
            calls[made] = {encode(frame), now};
        }
        for (auto& [number, call] : calls) {
            if (call.send_at > now) continue;
            (void)socket.send(zmq::buffer(call.bytes), zmq::send_flags::dontwait);
            call.send_at = now + repeat_after;
        }

        zmq::message_t message;
        for (auto flags = zmq::recv_flags::none; socket.recv(message, flags);
             flags = zmq::recv_flags::dontwait) {
            auto reply = decode<Frame>(message.to_string_view());
            const auto call = calls.find(reply.number);
            if (call == calls.end()) continue;
            if (const auto* refusal = std::get_if<Refusal>(&reply.body)) {
                if (!refusal->is_for_now) throw Error{refusal->message};
                call->second.send_at = now + pause_after_refusal;
                continue;
            }
            calls.erase(call);
            last_answer = now;
            on_reply(reply.number, std::move(reply.body));
        }
    }
}

}  // namespace tercet::load

#include <sys/stat.h>

#include "bus/sockets.h"
#include "common/log.h"
#include "common/os/files.h"
#include "common/parse.h"
#include "common/text.h"

namespace tercet {
namespace {

/// So that a stranger cannot flush the log.
constexpr Duration complaint_interval = 10s;
/// From one connection. Its sender keeps the rest meanwhile.
constexpr int max_frames_waiting = 64;
constexpr Duration max_catching_up = 500ms;
constexpr int max_frames_catching_up = 16 * max_frames_per_turn;

zmq::socket_t make_router(zmq::context_t& context) {
    zmq::socket_t socket = make_socket(context, zmq::socket_type::router);
    socket.set(zmq::sockopt::router_mandatory, true);
    socket.set(zmq::sockopt::rcvhwm, max_frames_waiting);
    return socket;
}

}  // namespace

Listener::Listener(zmq::context_t& context, const std::string& path, bool is_open_to_all)
    : path_(path), socket_(make_router(context)) {
    socket_.bind("ipc://" + path_->get());
    if (is_open_to_all && ::chmod(path.c_str(), 0666) != 0) os::fail("open up", path);
}

Listener::Listener(zmq::context_t& context, const std::string& address, const KeyPair& keys)
    : gate_(context), socket_(make_router(context)) {
    serve_at(socket_, *gate_, address, keys);
}

void Listener::add_to(PollItems& items) {
    items.push_back({socket_.handle(), 0, ZMQ_POLLIN, 0});
    if (gate_) items.push_back({gate_->handle(), 0, ZMQ_POLLIN, 0});
}

bool Listener::may_complain() {
    const Instant now = Moment::now().steady;
    if (now < next_complaint_) return false;
    next_complaint_ = now + complaint_interval;
    return true;
}

void Listener::answer_gate(const Shell& shell) {
    if (!gate_) return;
    gate_->answer([&](const std::string& key) {
        if (shell.knows(key)) return true;
        if (may_complain()) log::info("Refused a host whose key is not enrolled: " + key);
        return false;
    });
}

void Listener::deliver_to(Shell& shell) {
    answer_gate(shell);

    zmq::message_t route;
    zmq::message_t message;
    const Instant start = Moment::now().steady;
    // Hosts that have fallen behind get as much time as the rest of the turn took. Or thousands,
    // whose hellos and heartbeats wait behind long turns, would time out and begin again for ever.
    const Duration owed =
        gate_ && cut_short_at_ ? std::min(start - *cut_short_at_, max_catching_up) : 0us;
    cut_short_at_.reset();
    // ZeroMQ takes a frame from each connection in turn, and goes on next time where it left off.
    for (int taken = 0;; ++taken) {
        const Duration spent = taken > 0 ? Moment::now().steady - start : 0us;
        const int most = spent < owed ? max_frames_catching_up : max_frames_per_turn;
        if (taken >= most || spent >= std::max(owed, max_intake_per_turn)) {
            cut_short_at_ = start + spent;
            break;
        }
        if (!socket_.recv(route, zmq::recv_flags::dontwait)) break;
        const Moment now = Moment::now();  // Never before its arrival: see ClockOffset.
        while (socket_.recv(message) && message.more()) continue;
        const auto caller = identify(route, message);
        auto frame = frame_in(message);
        if (caller && frame)
            shell.on_frame_from_below(*caller, std::move(*frame), now, message.size());
        if (!frame && may_complain()) log::error("Dropped a malformed message.");
    }
}

/// On ipc://, ZeroMQ ends the peer's address with `:uid:gid:pid` from the kernel.
std::optional<Caller> Listener::identify(const zmq::message_t& route,
                                         zmq::message_t& message) const {
    const Route name = mark() + route.to_string();
    if (gate_) return Caller{name, UINT32_MAX, UINT32_MAX, Gate::key_of(message)};

    const char* address = zmq_msg_gets(message.handle(), "Peer-Address");
    const auto fields = split(address ? address : "", ':');
    if (fields.size() < 4) return std::nullopt;
    const auto uid = whole_number(fields[fields.size() - 3]);
    const auto gid = whole_number(fields[fields.size() - 2]);
    if (!uid || !gid) return std::nullopt;
    return Caller{name, static_cast<std::uint32_t>(*uid), static_cast<std::uint32_t>(*gid)};
}

bool Listener::send(const Route& route, std::string bytes, FrameKind kind) {
    constexpr auto now_or_never = zmq::send_flags::dontwait;
    // A link sends little beyond what its other end has answered.
    std::optional<zmq::message_t> message =
        kind == FrameKind::reply ? backlog_.admit(route, std::move(bytes)) : zmq::message_t{bytes};
    try {
        return message &&
               socket_.send(zmq::buffer(std::string_view{route}.substr(1)),
                            now_or_never | zmq::send_flags::sndmore) &&
               socket_.send(*message, now_or_never);
    } catch (const zmq::error_t& error) {
        if (error.num() != EHOSTUNREACH) throw;
        return false;
    }
}

}  // namespace tercet

#include "bus/client.h"

#include <algorithm>

#include "bus/client_line.h"
#include "common/store/codec.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr long check_interval_ms = 50;
constexpr Duration repeat_interval = max_call_patience + 1s;
constexpr Duration pause_when_refused = 250ms;

std::unique_ptr<ClientLine> line_to(const Home& home, Role role) {
    if (const auto broker = read_remote_broker(home)) return remote_line(home, *broker);
    return local_line(home, home.door(role));
}

}  // namespace

Client::Client(const Home& home, Role role, std::string site)
    : line_(line_to(home, site.empty() ? role : Role::broker)), site_(std::move(site)) {}

Client::Client(const Home& home, const DaemonId& site) : line_(local_line(home, site)) {}

Client::Client(const Home& home, const RemoteBroker& broker) : line_(remote_line(home, broker)) {}

Client::~Client() = default;

pid_t Client::require_running(const Home& home, Role role) {
    return tercet::require_running(home, home.door(role));
}

std::optional<pid_t> Client::pid_of(const Home& home, Role role) {
    return tercet::pid_of(home, home.door(role));
}

bool Client::may_answer(const Home& home, Role role) {
    return pid_of(home, role) || read_remote_broker(home);
}

bool Client::may_answer() const {
    return line_->may_answer();
}

namespace {

void require_fit(const std::string& request) {
    if (request.size() <= max_frame_bytes) return;
    throw InputError{fmt::format("The request has {} MiB, and one may have {} at most.",
                                 request.size() >> 20, max_frame_bytes >> 20)};
}

}  // namespace

std::optional<Body> Client::call_unless(Body request, std::span<const int> interruptions) {
    const std::string bytes = encode(Frame{
        .kind = FrameKind::call, .number = ++calls_, .body = std::move(request), .site = site_});
    require_fit(bytes);
    std::vector<zmq::pollitem_t> items{{nullptr, 0, ZMQ_POLLIN, 0}};
    for (const int fd : interruptions) items.push_back({nullptr, fd, ZMQ_POLLIN, 0});

    // Counted, not read off a clock, so that a client that was stopped does not give up at once.
    Duration waited{};
    Duration send_at{};
    std::string refusal;
    while (waited < patience_) {
        if (line_->is_open() && waited >= send_at) {
            (void)line_->socket().send(zmq::buffer(bytes), zmq::send_flags::dontwait);
            send_at = waited + repeat_interval;
        }
        items.front().socket = line_->socket().handle();
        if (zmq_poll(items.data(), static_cast<int>(items.size()), check_interval_ms) > 0) {
            std::optional<Body> reply = take_reply();
            if (const auto* for_now = reply ? std::get_if<Refusal>(&*reply) : nullptr) {
                if (refusal.empty() && notice_) notice_("Waiting, as " + for_now->message);
                refusal = for_now->message;
                send_at = waited + pause_when_refused;
            } else if (reply) {
                return reply;
            }
            if (std::any_of(items.begin() + 1, items.end(),
                            [](const auto& item) { return item.revents != 0; })) {
                return std::nullopt;
            }
        }
        waited += std::chrono::milliseconds{check_interval_ms};

        const ClientLine::Change change = line_->look(waited);
        if (change != ClientLine::Change::none) send_at = waited;
        if (change == ClientLine::Change::lost && notice_) notice_(line_->notice_of_loss());
    }
    // A try that is still under way may yet be carried out.
    if (!refusal.empty()) throw NoAnswer{refusal};
    throw line_->silence(patience_);
}

std::optional<Body> Client::take_reply() {
    zmq::message_t message;
    while (line_->socket().recv(message, zmq::recv_flags::dontwait)) {
        auto frame = decode<Frame>(message.to_string_view());
        if (frame.kind != FrameKind::reply || frame.number != calls_) continue;
        if (const auto* refusal = std::get_if<Refusal>(&frame.body);
            refusal && !refusal->is_for_now) {
            if (refusal->is_input_error) throw InputError{refusal->message}.about(refusal->option);
            throw Error{refusal->message};
        }
        return std::move(frame.body);
    }
    return std::nullopt;
}

}  // namespace tercet

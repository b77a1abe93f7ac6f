#include "node_rm/steward/switchboard.h"

#include <algorithm>
#include <csignal>

#include <poll.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "bus/terminal.h"
#include "common/os/files.h"
#include "common/os/local_socket.h"
#include "common/os/process.h"
#include "common/store/codec.h"
#include "common/text.h"
#include "node_rm/steps/job_files.h"
#include "node_rm/steps/step_book.h"
#include "node_rm/steward/protocol.h"

namespace tercet {
namespace {

constexpr int farewell_ms = 5000;
constexpr int max_messages_per_turn = 256;

}  // namespace

Switchboard::Switchboard(const Errand& errand)
    : errand_(errand),
      terminal_(steward::terminal_fd),
      callers_key_(to_hex(caller_keys(errand.crew.secret).published)) {
    socket_.set(zmq::sockopt::router_mandatory, true);
    socket_.set(zmq::sockopt::linger, farewell_ms);
    socket_.set(zmq::sockopt::sndhwm, 0);  // The window bounds what is queued.
    socket_.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(max_spec_bytes));
    port_ = serve_at(socket_, gate_, errand.listen + ":0", steward_keys(errand.crew.secret));
}

void Switchboard::add_to(std::vector<zmq_pollitem_t>& items) {
    items.push_back({socket_.handle(), 0, ZMQ_POLLIN, 0});
    items.push_back({gate_.handle(), 0, ZMQ_POLLIN, 0});
    if (terminal_) items.push_back({nullptr, terminal_.get(), ZMQ_POLLIN, 0});
    for (const auto& [route, call] : calls_) call.streams->add_to(items);
}

void Switchboard::serve() {
    gate_.answer([&](const std::string& key) { return key == callers_key_; });
    zmq::message_t route;
    zmq::message_t bytes;
    for (int taken = 0; taken < max_messages_per_turn; ++taken) {
        if (!socket_.recv(route, zmq::recv_flags::dontwait)) break;
        while (socket_.recv(bytes) && bytes.more()) continue;
        try {
            on_message(route.to_string(), decode<RelayMessage>(bytes.to_string_view()));
        } catch (const Error& error) {
            calls_.erase(route.to_string());
            send(route.to_string(),
                 {.kind = RelayKind::end, .outcome = Outcome{.reason = error.what()}});
        }
    }
    for (auto& [caller, call] : calls_) call.streams->pump();

    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
        end(child, {.exit_code = WIFSIGNALED(status) ? signal_exit_base + WTERMSIG(status)
                                                     : WEXITSTATUS(status)});
    }
    if (pollfd shepherd{terminal_.get(), POLLIN, 0}; ::poll(&shepherd, 1, 0) > 0) {
        if (const auto parcel = os::receive_parcel(terminal_))
            end(0, decode<Outcome>(parcel->text));
        terminal_ = {};
    }
    drop_callers_that_left();
}

void Switchboard::on_message(const std::string& route, const RelayMessage& message) {
    if (message.kind == RelayKind::open && !calls_.contains(route)) open(route, message);
    const auto call = calls_.find(route);
    if (call == calls_.end()) return;
    call->second.streams->on_message(message);
    if (message.kind == RelayKind::signal || message.kind == RelayKind::interrupt)
        signal(call->second, message);
}

void Switchboard::open(const std::string& route, const RelayMessage& opening) {
    if (opening.attempt != errand_.crew.attempt) throw Error{"That attempt has ended."};
    const bool is_terminal = !opening.command;
    if (is_terminal && (!errand_.is_first() || std::exchange(has_had_terminal_, true)))
        throw Error{"The job has its terminal already."};

    std::array<os::Fd, 3> theirs;
    Call& call = calls_[route];
    call.streams.emplace(is_terminal && errand_.program.pty, theirs,
                         [this, route](const RelayMessage& message) { send(route, message); });
    call.streams->on_message(opening);
    const std::array streams{theirs[0].get(), theirs[1].get(), theirs[2].get()};
    if (is_terminal) {
        os::send_parcel(terminal_, terminal::streams, streams);
    } else {
        call.pid = start(*opening.command, streams);
    }
}

pid_t Switchboard::start(const RemoteCommand& command, std::span<const int> streams) const {
    Environment environment{command.environment};
    environment.transplant(Environment{errand_.environment});
    take_seat(errand_.crew.own, environment);
    hold_open_mpi_folder(environment);
    // The caller's may be one that only its node has, such as its TMPDIR.
    if (::chdir(command.workdir.c_str()) != 0 && ::chdir(errand_.program.workdir.c_str()) != 0)
        os::fail("enter the working folder", errand_.program.workdir);
    ::umask(command.umask);
    const os::BorrowedLimits limits{command.soft_limits};
    return os::spawn("/bin/sh", std::array<std::string, 3>{"sh", "-c", command.line},
                     environment.entries(), streams);
}

void Switchboard::signal(const Call& call, const RelayMessage& message) const {
    if (call.pid > 0) {
        ::kill(-call.pid, static_cast<int>(message.number));
        return;
    }
    const auto verb = message.kind == RelayKind::signal ? terminal::signal : terminal::interrupt;
    os::send_parcel(terminal_, fmt::format("{}{}", verb, message.number));
}

void Switchboard::end(pid_t pid, const Outcome& outcome) {
    const auto call =
        std::ranges::find(calls_, pid, [](const auto& entry) { return entry.second.pid; });
    if (call == calls_.end()) return;
    call->second.streams->drain();
    send(call->first, {.kind = RelayKind::end, .outcome = outcome});
    calls_.erase(call);
}

void Switchboard::drop_callers_that_left() {
    const Instant now = Moment::now().steady;
    if (now < next_ping_) return;
    next_ping_ = now + 1s;
    std::erase_if(calls_, [&](const auto& entry) {
        const auto& [route, call] = entry;
        if (send(route, {.kind = RelayKind::ping})) return false;
        signal(call, {.kind = RelayKind::interrupt, .number = SIGTERM});
        return true;
    });
}

bool Switchboard::send(const std::string& route, const RelayMessage& message) {
    try {
        socket_.send(zmq::buffer(route), zmq::send_flags::sndmore);
        socket_.send(zmq::buffer(encode(message)), zmq::send_flags::none);
        return true;
    } catch (const zmq::error_t& error) {
        if (error.num() != EHOSTUNREACH) throw;
        return false;
    }
}

}  // namespace tercet

// Each emulated node has its own key and its own TCP connection to the site, as a real one has.
#include <csignal>
#include <deque>
#include <set>

#include <sys/epoll.h>
#include <sys/resource.h>

#include "bus/client.h"
#include "bus/curve.h"
#include "common/os/files.h"
#include "common/os/process.h"
#include "common/parse.h"
#include "common/store/codec.h"
#include "common/text.h"
#include "tests/load/agent.h"
#include "tests/load/caller.h"
#include "tests/load/load.h"

namespace tercet::load {
namespace {

constexpr std::uint64_t most_joining = 128;

struct Member {
    Member(const std::string& name, CoreCount cores, Score& score, zmq::context_t& context)
        : agent(name, cores, score, Moment::now()), socket(context, zmq::socket_type::dealer) {}

    EmulatedAgent agent;
    zmq::socket_t socket;
    Instant due;
};

class Fleet {
public:
    Fleet(const std::string& prefix, std::int32_t count, CoreCount cores);

    /// Until a signal comes. Says when all have joined.
    Score run(const os::Signals& signals);

private:
    void add_member();
    void serve(std::size_t index);
    void watch(int fd, std::uint64_t index) const;

    CoreCount cores_;
    std::vector<std::pair<std::string, KeyPair>> hosts_;
    AdminReply site_;
    Score score_;
    zmq::context_t context_;
    std::deque<Member> members_;
    std::set<std::pair<Instant, std::size_t>> agenda_;
    os::Fd epoll_{::epoll_create1(EPOLL_CLOEXEC)};
};

Fleet::Fleet(const std::string& prefix, std::int32_t count, CoreCount cores)
    : cores_(cores), context_(1, count + 1) {
    for (std::int32_t index = 0; index < count; ++index) {
        hosts_.emplace_back(fmt::format("{}{:05}", prefix, index),
                            KeyPair::from_secret(os::random_bytes(key_bytes)));
    }
    const auto enrol = [&](std::uint64_t index) {
        const auto& [name, keys] = hosts_[index];
        return Frame{.body = AdminCall{.verb = AdminVerb::enrol,
                                       .enrolment = {name, to_hex(keys.published), true},
                                       .omits_hosts = true}};
    };
    call_many(Home::from_environment(), Role::site, count, enrol,
              [&](std::uint64_t, Body reply) { site_ = std::get<AdminReply>(std::move(reply)); });
}

void Fleet::watch(int fd, std::uint64_t index) const {
    epoll_event event{EPOLLIN, {.u64 = index}};
    if (::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event) != 0) os::fail("watch", "a socket");
}

void Fleet::add_member() {
    const std::size_t index = members_.size();
    Member& member = members_.emplace_back(hosts_[index].first, cores_, score_, context_);
    member.socket.set(zmq::sockopt::linger, 0);
    member.socket.set(zmq::sockopt::probe_router, true);
    connect_to(member.socket, site_.address, hosts_[index].second, from_hex(site_.site_key));
    watch(member.socket.get(zmq::sockopt::fd), index);
    serve(index);
}

void Fleet::serve(std::size_t index) {
    Member& member = members_[index];
    agenda_.erase({member.due, index});
    // ZeroMQ's descriptor tells only of news since it was last asked, and sending asks.
    do {
        for (zmq::message_t message; member.socket.recv(message, zmq::recv_flags::dontwait);)
            member.agent.on_frame(decode<Frame>(message.to_string_view()), Moment::now());
        member.due = member.agent.end_turn(Moment::now());
        for (const Letter& letter : member.agent.take_letters())
            (void)member.socket.send(zmq::buffer(encode(letter.frame)), zmq::send_flags::dontwait);
    } while ((member.socket.get(zmq::sockopt::events) & ZMQ_POLLIN) != 0);
    agenda_.emplace(member.due, index);
}

Score Fleet::run(const os::Signals& signals) {
    watch(signals.fd(), hosts_.size());
    std::array<epoll_event, 256> events{};
    for (bool has_told = false;;) {
        while (members_.size() < hosts_.size() && members_.size() < score_.joined + most_joining)
            add_member();
        if (score_.joined == hosts_.size() && !std::exchange(has_told, true)) {
            std::puts("joined");
            std::fflush(stdout);
        }
        const Instant now = Moment::now().steady;
        while (agenda_.begin()->first <= now) serve(agenda_.begin()->second);
        const auto left =
            std::chrono::ceil<std::chrono::milliseconds>(agenda_.begin()->first - now);
        const int ready = ::epoll_wait(epoll_.get(), events.data(), events.size(),
                                       static_cast<int>(left.count()));
        for (const epoll_event& event : std::span{events}.first(std::max(ready, 0))) {
            if (event.data.u64 < hosts_.size()) {
                serve(event.data.u64);
                continue;
            }
            for (Member& member : members_) member.agent.note_silence(Moment::now().steady);
            return score_;
        }
    }
}

}  // namespace

int nodes(const Words& words) {
    const Invocation invocation = parse_command(
        {.usage = "nodes PREFIX COUNT CORES",
         .about = "Enrols emulated nodes at a site that has site.listen, and prints 'joined' when\n"
                  "they all have. At SIGTERM it prints how they fared, as JSON. Each takes two\n"
                  "descriptors.",
         .min_operands = 3,
         .max_operands = 3},
        words);
    const Words& given = invocation.operands.words;
    if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        ::setrlimit(RLIMIT_NOFILE, &files);
    }
    const os::Signals signals{SIGTERM, SIGINT};
    Fleet fleet{given[0], parse_count(given[1], 50'000), CoreCount{parse_count(given[2], 1024)}};
    const Score score = fleet.run(signals);
    fmt::print(R"({{"joined":{},"links_lost":{},"heartbeats_missed":{},"interval":{},)"
               R"("longest_silence":{},"parts_started":{},"parts_ended":{}}}{})",
               score.joined, score.links_lost, score.heartbeats_missed, in_seconds(score.interval),
               in_seconds(score.longest_silence), score.parts_started, score.parts_ended, '\n');
    return exit_success;
}

}  // namespace tercet::load

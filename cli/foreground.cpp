#include "cli/foreground.h"

#include <array>

#include <poll.h>
#include <sys/socket.h>

#include "cli/command.h"
#include "cli/job_view.h"
#include "common/os/local_socket.h"
#include "common/store/codec.h"
#include "common/text.h"

namespace tercet {
namespace {

Outcome outcome_on_record(Client& broker, JobId id) {
    const Job job = broker.call<JobsReply>(JobsCall{.name = JobName{id}}).jobs.at(0);
    return {job.state, job.end_time.value_or(TimePoint{}), job.exit_code, job.signal, job.reason};
}

}  // namespace

Foreground::Foreground(const Home& home)
    : path_(fmt::format("{}/run-{:016x}.sock", home.run(), os::random_number())),
      listener_(os::listen_at(path_)) {}

Foreground::~Foreground() {
    ::unlink(path_.c_str());
}

Outcome Foreground::follow(Client& broker, JobId id) {
    if (auto outcome = await_start(broker, id)) return *outcome;
    const std::optional<Outcome> outcome = await_end();

    // So that whatever the user asks next finds the job ended.
    const WaitCall wait{{{id}}, 1s};
    if (outcome) {
        try {
            broker.set_patience(1s);
            broker.on_trouble({});
            if (broker.is_running()) broker.call<WaitReply>(wait);
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): we know the outcome without it.
        }
        return *outcome;
    }
    // The shepherd was killed, and only the node's agent can say what became of the job.
    const std::array interruptions{signals_.fd()};
    while (true) {
        const auto reply = broker.call_unless(wait, interruptions);
        if (take_interruption())
            throw Error{fmt::format("Interrupted while waiting for job {}.", id.value())};
        if (reply && std::get<WaitReply>(*reply).done) return outcome_on_record(broker, id);
    }
}

std::optional<Outcome> Foreground::await_start(Client& broker, JobId id) {
    const std::array interruptions{listener_.get(), signals_.fd()};
    for (int round = 0;; ++round) {
        const auto reply = broker.call_unless(WaitCall{{{id}}, 1s}, interruptions);
        if (take_interruption()) {
            // Whether or not the order gets through, the job can now no longer start.
            listener_ = {};
            broker.set_patience(max_call_patience);
            broker.call<ControlReply>(ControlCall{Verb::cancel, {{id}}});
            return Outcome{.state = JobState::cancelled, .reason = "interrupted before it started"};
        }
        if (pollfd shepherd{listener_.get(), POLLIN, 0}; ::poll(&shepherd, 1, 0) > 0)
            return std::nullopt;
        if (!reply) continue;
        if (std::get<WaitReply>(*reply).done) return outcome_on_record(broker, id);
        if (round > 0) continue;
        for_each_job(broker, {.name = JobName{id}}, [](const JobView& view) {
            warn(fmt::format("Job {} is {}: {}.", view.label(), name_of(view.job.state),
                             view.reason()));
        });
    }
}

std::optional<Outcome> Foreground::await_end() {
    const os::Fd shepherd{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    if (!shepherd) return std::nullopt;
    os::send_parcel(shepherd, "streams", std::array{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO});

    while (true) {
        std::array<pollfd, 2> watched{{{shepherd.get(), POLLIN, 0}, {signals_.fd(), POLLIN, 0}}};
        ::poll(watched.data(), watched.size(), -1);
        if (watched[0].revents != 0) break;
        const bool was_interrupted = interruption_ != 0;
        if (!take_interruption()) continue;
        if (was_interrupted) return Outcome{.state = JobState::cancelled, .reason = "still ending"};
        ::shutdown(shepherd.get(), SHUT_WR);
    }
    const auto parcel = os::receive_parcel(shepherd);
    return parcel ? std::optional{decode<Outcome>(parcel->text)} : std::nullopt;
}

bool Foreground::take_interruption() {
    const auto signal = signals_.take();
    // Being blocked, SIGHUP reaches us even under nohup.
    struct sigaction hangup{};
    ::sigaction(SIGHUP, nullptr, &hangup);
    if (!signal || (signal == SIGHUP && hangup.sa_handler == SIG_IGN)) return false;
    interruption_ = *signal;
    return true;
}

}  // namespace tercet

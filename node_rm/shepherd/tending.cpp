#include "node_rm/shepherd/tending.h"

#include <algorithm>
#include <array>
#include <thread>

#include <sys/resource.h>
#include <sys/wait.h>

#include "common/error.h"
#include "common/os/files.h"
#include "common/os/local_socket.h"
#include "common/store/codec.h"
#include "common/text.h"
#include "node_rm/host/cgroup.h"
#include "node_rm/host/processes.h"
#include "node_rm/shepherd/protocol.h"
#include "node_rm/shepherd/recipients.h"
#include "node_rm/shepherd/scripts.h"
#include "runtime_hooks/page.h"

namespace tercet {
namespace {

constexpr Duration ending_interval = 50ms;
/// For a steward to pass on the last of a job's output.
constexpr Duration farewell_patience = 10s;
/// Keeps one user's job from having the agent do nothing but look at it.
constexpr Duration relayed_ring_interval = 2ms;
constexpr Duration quiet_start = 2ms;
constexpr int exit_not_found = 127;
constexpr const char* dismissed = "its shepherd was sent SIGTERM";

Outcome outcome_of(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        const int signal = WTERMSIG(wait_status);
        return {.exit_code = signal_exit_base + signal,
                .signal = signal,
                .reason = "killed by " + os::signal_name(signal)};
    }
    const int code = WEXITSTATUS(wait_status);
    if (code == 0) return {.state = JobState::completed, .exit_code = 0};
    return {.exit_code = code, .reason = exit_reason(code)};
}

Duration duration_of(timeval time) {
    return std::chrono::seconds{time.tv_sec} + Duration{time.tv_usec};
}

}  // namespace

void ring_for(AttemptId attempt) {
    const shepherd::Ring news{attempt.job.value(), attempt.number};
    [[maybe_unused]] const ssize_t written = ::write(shepherd::doorbell_fd, &news, sizeof news);
}

Tending::Tending(const os::Signals& signals, Claim claim, Errand errand, Remains& remains)
    : signals_(signals), claim_(std::move(claim)), errand_(std::move(errand)), remains_(remains) {}

void Tending::run(const os::Fd& script) {
    record(Stage::claimed);
    Outcome& outcome = progress_.outcome;
    try {
        start(script);
        if (progress_.pid > 0) {
            announce_start();
            watch();
            launched_.require_success();
            outcome = outcome_of(wait_status_.value_or(0));
            if (!errand_.is_first()) outcome = {.reason = "its steward died"};
        }
    } catch (const Error& error) {
        outcome.reason = error.what();
        if (dynamic_cast<const InputError*>(&error)) outcome.exit_code = exit_not_found;
        if (dynamic_cast<const NoRoom*>(&error)) outcome.mishap = Mishap::prolog;
    }
    // A host that shuts down signals all its processes, and ours may have come second.
    if (!verdict_ && outcome.exit_code == signal_exit_base + SIGTERM) {
        wait(Moment::now().steady + ending_interval);
        if (is_dismissed_) verdict_ = {JobState::failed, dismissed, Mishap::node_lost};
    }
    // The kernel kills its steward too, which looks as if its terminal had hung up.
    if ((!verdict_ || terminal_has_hung_up_) && Cgroup{errand_.cgroup}.has_run_out_of_memory())
        verdict_ = {JobState::failed, out_of_memory(), Mishap::out_of_memory};
    if (verdict_) {
        outcome.state = verdict_->state;
        outcome.reason = verdict_->reason;
        outcome.mishap = verdict_->mishap;
    }
    outcome.time = Moment::now().utc;
    wind_up();
    record(Stage::ended);
    if (terminal_) os::send_parcel(terminal_, encode(outcome));
}

/// The agent hears of a job that is over at once only when it is. A malleable one may have to be
/// bound anew, and cannot wait.
void Tending::announce_start() {
    record(Stage::started);
    if (!is_malleable_) {
        remains_.drop();
        wait(std::min(next_alarm(), Moment::now().steady + quiet_start));
    }
    if (!wait_status_) ring_for(errand_.crew.attempt);
    remains_.drop();
}

void Tending::watch() {
    while (!verdict_ && !wait_status_) wait(next_alarm());
    // The job is over when its first process is, and takes whatever that left behind with it.
    while (has_processes()) {
        const Instant now = Moment::now().steady;
        signal_all(now);
        // We hear nothing of the deaths of a steward's children.
        wait(wait_status_ || steward_ || now >= kill_at_ ? now + ending_interval : kill_at_);
    }
}

/// Leaves nothing of the job on the node.
void Tending::wind_up() {
    Outcome& outcome = progress_.outcome;
    if (steward_) {
        if (terminal_) os::send_parcel(std::exchange(terminal_, {}), encode(outcome));
        // Before it begins to exit: a leak checker then stops its threads, which this could undo.
        if (has_steward_) ::kill(steward_->pid(), SIGCONT);
        steward_->dismiss();
        const Instant give_up_at = Moment::now().steady + farewell_patience;
        while (has_steward_ && Moment::now().steady < give_up_at) wait(give_up_at);
        // We must reap it ourselves, as its usage holds that of the ranks that it started.
        if (has_steward_) ::kill(steward_->pid(), SIGKILL);
        while (has_steward_) wait(Moment::now().steady + ending_interval);
        kill_descendants();
    }
    if (progress_.pid > 0) outcome.usage = usage_;
    // Only now, since the steward's last moments count in that.
    if (recorder_ && outcome.usage) recorder_->finish(usage_.total());
    recorder_.reset();
    // The job's folder may be one that is to be unmounted.
    if (::chdir("/") != 0) os::fail("enter", "/");
    if (!has_folder_) return;
    remains_.clear_away(errand_, folder_, outcome.time - progress_.start_time);
    const std::string fault = run_node_script("epilog", errand_.scripts.epilog);
    if (outcome.node_fault.empty()) outcome.node_fault = fault;
}

void Tending::wait(Instant until) {
    std::array<pollfd, 3> watched{{{signals_.fd(), POLLIN, 0},
                                   {terminal_has_hung_up_ ? -1 : terminal_.get(), POLLIN, 0},
                                   {steward_ ? steward_->fd() : -1, POLLIN, 0}}};
    poll_until(until, watched);

    bool is_poked = false;
    while (const auto signal = signals_.take()) {
        if (signal == page::doorbell_signal) ring_for(errand_.crew.attempt);
        if (signal == SIGCHLD) look_at_first_process_if_ended();
        is_poked |= signal == shepherd::poke_signal;
        is_dismissed_ |= signal == SIGTERM;
    }
    if (watched[2].revents != 0 && steward_->listen()) {
        std::this_thread::sleep_until(next_relayed_ring_);
        ring_for(errand_.crew.attempt);
        next_relayed_ring_ = Moment::now().steady + relayed_ring_interval;
    }
    // An exit that is already there counts before any order to end the job.
    if (progress_.pid > 0 || steward_) reap();
    if (watched[1].revents != 0) hear_terminal();
    if (is_dismissed_) end_as(JobState::failed, dismissed, Mishap::node_lost);
    if (is_poked || Moment::now().steady >= next_alarm()) read_claim();
}

void Tending::poll_until(Instant until, std::span<pollfd> watched) {
    const auto next_look = [&] { return recorder_ ? recorder_->next_look() : never; };
    if (recorder_) recorder_->resume();
    Instant now = Moment::now().steady;
    for (int ready = 0; ready == 0;) {
        const Duration left = std::clamp<Duration>(std::min(until, next_look()) - now, 0us, 1h);
        ready =
            ::poll(watched.data(), watched.size(),
                   static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count()));
        if (recorder_ && Moment::now().steady >= next_look()) recorder_->look(usage_.total());
        now = Moment::now().steady;
        if (now >= until) return;
    }
}

/// Its counters are gone once it is reaped.
void Tending::look_at_first_process_if_ended() {
    if (!recorder_ || !recorder_->has_looked() || wait_status_) return;
    siginfo_t ended{};
    ::waitid(P_PID, static_cast<id_t>(progress_.pid), &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid != 0) recorder_->look(usage_.total());
}

void Tending::read_claim() {
    if (const auto terms = claim_.terms()) {
        const Grant& grant = terms->grant;
        clock_ = grant.clock;
        memory_ = grant.memory;
        is_malleable_ = grant.malleable;
        priority_ = grant.is_size_zero() ? CpuPriority::lowest : CpuPriority::usual;
        folder_ = terms->folder;
        if (grant.lease > 0s) lease_ends_ = claim_.confirmed_at() + grant.lease;
    }
    const Recall recall = claim_.recall();
    if (recall == Recall::over_memory)
        end_as(JobState::failed, out_of_memory(), Mishap::out_of_memory);
    if (recall == Recall::retirement)
        end_as(JobState::failed, "it was still running when its pilot retired", Mishap::node_lost);
    if (recall != Recall::none) end_as(JobState::cancelled, "cancelled by its owner");
    const Instant now = Moment::now().steady;
    const std::uint64_t ordered = claim_.warnings_ordered();
    const bool is_ordered = std::exchange(warnings_ordered_, ordered) != ordered;
    if (now >= warning_time()) {
        warn_of_deadline();
    } else if (is_ordered && can_be_warned()) {
        send_warning();
    }
    if (progress_.pid > 0 && !wait_status_) {
        for (const Signalling order : claim_.signals_ordered(signals_ordered_)) send_signal(order);
    }
    if (now >= deadline()) end_as(JobState::timeout, "reached its time limit");
    if (now >= lease_ends_) {
        end_as(JobState::failed,
               fmt::format("node {} was cut off, and its lease ran out", errand_.node),
               Mishap::node_lost);
    }
}

std::string Tending::out_of_memory() const {
    return "used more than its " + to_string(memory_) + " of memory";
}

bool Tending::can_be_warned() const {
    const bool is_running = progress_.pid > 0 && !verdict_ && !wait_status_ && !clock_.is_stopped();
    return errand_.warning && errand_.is_first() && is_running;
}

Instant Tending::warning_time() const {
    return can_be_warned() && !notice_ ? clock_.warning_time() : never;
}

/// A warning that we sent late puts off the end by as much, also after a suspension has moved the
/// clock.
Instant Tending::deadline() const {
    if (!notice_ || clock_.is_stopped()) return clock_.deadline();
    const Instant given_at = std::max(notice_->sent_at, clock_.warn_at + notice_->lateness);
    return std::max(clock_.deadline(), given_at + clock_.notice);
}

Instant Tending::next_alarm() const {
    return verdict_ || wait_status_ ? never : std::min({warning_time(), deadline(), lease_ends_});
}

void Tending::send_warning() const {
    using Reach = Signalling::Reach;
    const Warning& warning = errand_.warning.value();
    send_signal({warning.signal, warning.shell_only ? Reach::shell : Reach::programs});
}

void Tending::send_signal(Signalling order) const {
    for (const pid_t pid : recipients_of(order, errand_.program, progress_.pid, progress_.steward))
        ::kill(pid, order.signal);
}

void Tending::warn_of_deadline() {
    send_warning();
    const Instant now = Moment::now().steady;
    notice_ = {now, now - clock_.warn_at};
}

void Tending::end_as(JobState state, std::string reason, Mishap mishap) {
    if (!verdict_ && !wait_status_) verdict_ = {state, std::move(reason), mishap};
}

bool Tending::reap() {
    while (true) {
        int status = 0;
        rusage used{};
        const pid_t child = ::wait4(-1, &status, WNOHANG, &used);
        if (child <= 0) return child == 0;
        usage_.user += duration_of(used.ru_utime);
        usage_.system += duration_of(used.ru_stime);
        // Of its largest process, in KiB. Never less than our own few megabytes, which it had
        // until its exec.
        usage_.memory = std::max(usage_.memory, Megabytes::of((used.ru_maxrss + 1023) / 1024));
        if (child == progress_.pid && !wait_status_) wait_status_ = status;
        if (child == progress_.steward) has_steward_ = false;
    }
}

bool Tending::has_processes() {
    const bool has_children = reap();
    if (!has_children || !has_steward_) return has_children;
    return ProcessTree::read().descendants_of(::getpid()).size() > 1;
}

/// SIGTERM once to each process, and SIGKILL to all when the grace is over. What the first process
/// starts in order to clean up is left alone while that process lives.
void Tending::signal_all(Instant now) {
    const bool is_first_time = kill_at_ == never;
    if (is_first_time) kill_at_ = now + errand_.kill_grace;
    const bool grace_is_over = now >= kill_at_;
    if (!is_first_time && !grace_is_over && !wait_status_) return;
    // Those that were sent another signal may be made to ignore it, as a shell's background is.
    if (wait_status_ && std::exchange(first_signal_, SIGTERM) != SIGTERM) terminated_.clear();

    for (const pid_t pid : ProcessTree::read().descendants_of(::getpid())) {
        // It has yet to reap the others and to pass on their output, unless it is holding us up.
        if (has_steward_ && pid == progress_.steward && now < kill_at_ + 1s) {
            ::kill(pid, SIGCONT);
        } else if (grace_is_over) {
            // By its group too, which catches a process that forks faster than we read. Groups
            // cannot span sessions, and the job has its own, so no outsider is in one.
            if (const pid_t group = ::getpgid(pid); group > 1 && group != ::getpgrp()) {
                ::kill(-group, SIGKILL);
            }
            ::kill(pid, SIGKILL);
        } else if (terminated_.insert(pid).second) {
            ::kill(pid, ::getpgid(pid) == progress_.pid && !wait_status_ ? first_signal_ : SIGTERM);
            ::kill(pid, SIGCONT);
        }
    }
}

void Tending::record(Stage stage) {
    progress_.stage = stage;
    claim_.write(progress_);
    if (stage != Stage::claimed && stage != Stage::started) ring_for(errand_.crew.attempt);
}

}  // namespace tercet

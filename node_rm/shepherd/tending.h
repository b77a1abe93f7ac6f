// One attempt, from its claim to its exit record. The shepherd is the subreaper of all that the job
// starts, and enforces its warning and its deadline itself, so none of that depends on a daemon.
#pragma once

#include <csignal>
#include <optional>
#include <set>
#include <span>

#include <poll.h>

#include "bus/errand.h"
#include "common/os/process.h"
#include "node_rm/host/claim.h"
#include "node_rm/recording/recorder.h"
#include "node_rm/shepherd/launch.h"
#include "node_rm/shepherd/remains.h"
#include "node_rm/shepherd/steward_link.h"

namespace tercet {

/// Tells the agent to read an attempt's claim. A full pipe loses the ring, and the agent's next
/// inspection makes up for it.
void ring_for(AttemptId attempt);

class Tending {
public:
    Tending(const os::Signals& signals, Claim claim, Errand errand, Remains& remains);

    /// Returns when no process of the job is left, and its outcome is in the claim.
    void run(const os::Fd& script);
    /// Whether the shepherd itself was told to stop.
    bool is_dismissed() const { return is_dismissed_; }

private:
    struct Verdict {
        JobState state;
        std::string reason;
        Mishap mishap = Mishap::none;
    };

    /// The warning of its deadline, once it has been sent.
    struct Notice {
        Instant sent_at;
        Duration lateness;
    };

    // beginning.cpp
    void start(const os::Fd& script);
    /// Returns what is wrong with the node, if anything.
    std::string run_node_script(std::string_view role, const std::string& path) const;
    void await_steward();
    void await_clearance();
    std::vector<os::Fd> await_terminal();
    void hear_terminal();

    // tending.cpp
    void announce_start();
    void watch();
    void wind_up();
    /// Waits for a signal, the terminal, the steward or `until`, and notes any reason to end the
    /// job.
    void wait(Instant until);
    /// Records the job's threads meanwhile.
    void poll_until(Instant until, std::span<pollfd> watched);
    void look_at_first_process_if_ended();
    void read_claim();
    bool can_be_warned() const;
    /// `never` unless a warning is still to be sent.
    Instant warning_time() const;
    Instant deadline() const;
    Instant next_alarm() const;
    std::string out_of_memory() const;
    void send_warning() const;
    void send_signal(Signalling order) const;
    void warn_of_deadline();
    void end_as(JobState state, std::string reason, Mishap mishap = Mishap::none);
    /// False once no child is left.
    bool reap();
    /// But for its steward, which leaves last.
    bool has_processes();
    void signal_all(Instant now);
    void record(Stage stage);

    const os::Signals& signals_;
    Claim claim_;
    Errand errand_;
    Remains& remains_;
    std::optional<Recorder> recorder_;
    Progress progress_;
    JobFolder folder_;
    bool has_folder_ = false;
    Launched launched_;
    std::optional<StewardLink> steward_;
    bool has_steward_ = false;  ///< And has yet to reap it.
    Instant next_relayed_ring_;
    os::Fd terminal_;
    bool terminal_has_hung_up_ = false;
    std::vector<os::Fd> streams_;
    int first_signal_ = SIGTERM;  ///< For the first process, when we end the job.
    bool is_malleable_ = false;
    Megabytes memory_;
    CpuPriority priority_ = CpuPriority::usual;
    Instant lease_ends_ = never;
    JobClock clock_;
    std::optional<Notice> notice_;
    std::uint64_t warnings_ordered_ = 0;
    std::uint64_t signals_ordered_ = 0;
    std::optional<Verdict> verdict_;  ///< Set if we end the job before it ends by itself.
    std::optional<int> wait_status_;
    Usage usage_;  ///< Of those that we have reaped, each with all that it reaped itself.
    Instant kill_at_ = never;
    std::set<pid_t> terminated_;
    bool is_dismissed_ = false;
};

}  // namespace tercet

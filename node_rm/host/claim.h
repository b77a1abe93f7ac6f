// The file that stands for an attempt on its node, from before it starts until the site has
// committed its end. It is what makes a launch happen at most once, and an exit status outlive
// any daemon.
//
// The agent creates it exclusively, locks it, and passes the locked descriptor to a shepherd. The
// lock so lasts exactly as long as the attempt can start or run, and any later agent can tell:
//
//     locked                       a shepherd has it
//     unlocked, stage `offered`    it never started
//     unlocked, stage `ended`      here is its outcome
//     unlocked, any other stage    its shepherd was killed
//
// It is never synced, so it says nothing after a reboot. The site knows that, and sends no attempt
// twice across boots.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/os/fd.h"
#include "node_rm/grant.h"
#include "node_rm/host/job_folder.h"

namespace tercet {

enum class Stage : std::uint32_t { offered, claimed, ready, started, ended };

/// Why the agent, or the pilot that started it, wants an attempt ended.
enum class Recall : std::uint32_t { none, cancelled, over_memory, retirement };

/// The agent's part of the file.
struct ClaimTerms {
    Grant grant;  ///< Its pool holds each core's first CPU, which any topology understands.
    std::string boot;
    pid_t shepherd = 0;
    JobFolder folder;
};

/// The shepherd's part.
struct Progress {
    Stage stage = Stage::offered;
    pid_t pid = 0;
    TimePoint start_time;
    Outcome outcome;
    pid_t steward = 0;
    std::uint16_t port = 0;
};

class Claim {
public:
    static std::string path(const std::string& spool, AttemptId attempt);
    static std::vector<std::string> paths_in(const std::string& spool);
    /// Once this is there, the attempt is cleared to start. It holds the ports of its stewards.
    static std::string clearance_path(const std::string& claim_path);
    /// With its clearance.
    static void remove(const std::string& path);

    /// Locked. Throws if the file exists.
    static Claim create(const std::string& path, const ClaimTerms& terms);
    /// Likewise, out of the file of a claim that is over. Absent if that fails.
    static std::optional<Claim> create_from(const std::string& spare, const std::string& path,
                                            const ClaimTerms& terms);
    static Claim open(const std::string& path);
    explicit Claim(os::Fd file) : file_(std::move(file)) {}

    const os::Fd& fd() const { return file_; }
    /// Whether it is locked through any other descriptor than this.
    bool is_held() const;

    /// Absent if its writing never finished. Throws if it is of a newer version.
    std::optional<ClaimTerms> terms() const;
    void write(const ClaimTerms& terms) const;

    Progress progress() const;
    void write(const Progress& progress) const;

    /// For the agent, which sees all of the job's processes at once, but only now and then. The
    /// shepherd knows the peak of each alone. The outcome has the most that either has seen.
    void note_memory(Megabytes in_use) const;

    /// When the site was last known to have heard from the node. A lease runs from then.
    Instant confirmed_at() const;
    void confirm(Instant time) const;

    /// How often the agent has asked for the warning signal, ahead of a preemption.
    std::uint64_t warnings_ordered() const;
    void order_warning() const;

    /// Those that users have sent, after the first `seen`, which it counts up. Only the latest few
    /// are kept.
    std::vector<Signalling> signals_ordered(std::uint64_t& seen) const;
    void order_signal(Signalling signalling) const;

    Recall recall() const;
    /// Asks the shepherd, if there still is one, to end the attempt. The first reason stands.
    void cancel(Recall why = Recall::cancelled) const;
    /// Has the shepherd, if there still is one, read the file again.
    void poke() const;

private:
    os::Fd file_;
};

}  // namespace tercet

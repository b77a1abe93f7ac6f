// What all parts of one trial share: true time, chance, the faults in force, and what really ran.
#pragma once

#include <map>
#include <set>

#include "common/job.h"
#include "tests/simulation/dice.h"
#include "tests/simulation/sights.h"

namespace tercet::simulation {

/// Chances in per cent.
struct Faults {
    int loss = 0;
    int duplication = 0;
    int reordering = 0;
    int partition = 0;   ///< At one in ten of the frames that go up a link, as is the next.
    int congestion = 0;  ///< Frames keep their order, and take many seconds.
    int kill = 0;        ///< At one in ten of the points where a daemon could die.
    int freeze = 0;      ///< At one in ten of its turns.
    int failed_commit = 0;
    int reboot = 0;      ///< Of a host, when its daemon is killed.
    int clock_jump = 0;  ///< At each of the user's actions.
    int failed_command = 0;
    int broken_node = 0;   ///< At each prolog.
    int batch_system = 0;  ///< Each of its ways to mislead.
};

/// Planted from outside the product, to show that the invariants can fail. See bugs.h.
enum class Bug {
    none,
    node_forgets_claims,
    node_ignores_leases,
    node_ignores_shrinking,
    broker_forgets_keys,
    broker_forgets_steps,
    broker_forgets_notices,
    site_forgets_charges,
    site_forgets_drains,
    site_ignores_cancels,
    site_ignores_dependencies,
    site_ignores_begin,
    site_ignores_throttles,
    site_shares_devices,
};

/// Thrown to end a daemon in the middle of its work. It is no std::exception, so that, as with
/// `kill -9`, nothing in the daemon can handle it.
struct Killed {};

struct Daemon;

/// An attempt as it really went, by true time.
struct Run {
    Submission submission;
    Daemon* site = nullptr;
    Instant ordered;  ///< When its site sent it off.
    Instant began = never;
    Instant ended = never;
    Instant forgotten = never;       ///< By its first node.
    std::optional<Outcome> outcome;  ///< Likewise.
    bool is_lost = false;            ///< In a reboot of any of its nodes.
    bool saw_clock_jump = false;     ///< On one of them.

    CoreCount cores;  ///< On all of its nodes.
    int changes_of_cores = 0;
    Instant counted_until;
    Duration core_time{};

    bool is_live() const { return began != never && ended == never; }
    bool has_completed() const { return outcome && outcome->state == JobState::completed; }
    void add_cores(CoreCount more, Instant now);
};

/// What a reply has assured its caller of, for as long as no call says otherwise.
class Assurance {
public:
    bool holds() const { return holds_; }
    /// The last copy of a contrary call that was sent just now arrives by `until`.
    void contest(Instant until) {
        holds_ = false;
        contested_until_ = std::max(contested_until_, until);
    }
    void give(Instant asked) { holds_ |= asked > contested_until_; }

private:
    bool holds_ = false;
    Instant contested_until_;
};

/// What users and operators have asked for, and have been told.
struct Wishes {
    std::set<JobId> cancelled;
    std::set<JobId> requeued;
    std::set<JobId> suspended;
    std::map<JobId, int> signals;  ///< Copies of calls, less those that were delivered.
    std::map<JobId, Assurance> held;
    std::map<std::string, Assurance> drained;
    std::map<JobId, Instant> told_of_cancel;
    std::map<JobId, std::uint32_t> updates_asked;
    std::map<JobId, std::uint32_t> updates_done;
};

struct World {
    explicit World(std::uint64_t seed) : dice(seed) {}

    Dice dice;
    Moment now{TimePoint{1'800'000'000s}, Instant{1s}};
    Faults faults;
    Bug bug = Bug::none;
    bool are_clocks_skewed = false;
    Duration longest_delay{};  ///< Of any frame so far.

    Wishes wishes;
    std::map<AttemptId, Run> runs;
    std::map<std::pair<JobId, std::string>, int> notices;  ///< Deliveries, by job and event.

    std::vector<std::string> violations;
    Sightings sightings{};
    bool tells_story = false;
    std::string scene;  ///< Who is acting, for the story.

    void violate(const std::string& what);
    void violate(JobId job, std::string_view what);
    void saw(Sight sight, JobId job = {});
    /// Whether a fault of this chance strikes now.
    bool strikes(int chance, Sight sight);
    void tell(std::string_view line) const;

    std::ranges::subrange<std::map<AttemptId, Run>::const_iterator> runs_of(JobSpan jobs) const {
        return {runs.lower_bound({jobs.first}), runs.lower_bound({jobs.end()})};
    }
    /// `never` if it has not.
    Instant completion_of(JobId job) const;
    /// The first of any of them, likewise.
    Instant beginning_of(JobSpan jobs) const;
};

/// Each job's exit status follows from its id, and its script from its name.
std::int32_t exit_code_of(JobId job);
std::string script_of(const std::string& name);

}  // namespace tercet::simulation

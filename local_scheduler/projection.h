// What would become of the queue if nothing more were submitted and all ran as expected.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "common/policy.h"
#include "local_scheduler/job_table.h"
#include "local_scheduler/plan.h"

namespace tercet {

class Projection {
public:
    struct Start {
        Instant time = never;
        std::optional<NodeIndex> node;  ///< Absent if it was extrapolated.
        CoreCount room;                 ///< That it finds free there.
    };
    /// A job that waits.
    struct Entrant {
        Request request;
        Duration overtaking{};  ///< What must fit if it is to start before the head of the queue.
    };

    /// `planner` has the nodes' capacities and nothing booked. `plan` has the enclosures. After
    /// `most_planned` tasks it extrapolates.
    Projection(Planner planner, CoreCount cores, Backfill backfill, Instant now, const Plan& plan,
               int most_planned);

    /// For a job that runs or holds a reservation.
    void book(const Family& family, const Slots& slots);
    /// Adds `count` like tasks at the back, and returns when the last of them starts.
    Start append(const Family& family, const Entrant& task, std::uint32_t count);
    /// When one more would start, if it were added at `now`.
    Start peek(const Entrant& task, Instant now) const;
    /// From then on only a request's cores, nodes and duration matter.
    bool is_extrapolating() const { return plans_left_ == 0; }

private:
    /// The extrapolated tasks of an array that runs only so many at a time.
    struct Lanes {
        double seconds = 0;
        bool leave_room = false;  ///< Others run beside them, and so do not wait for them.
    };

    Instant throttled_until(const Family& family) const;
    Slots slots_for(const Entrant& task, Instant allowed) const;
    Start start_in(const Slots& slots) const;
    Start plan(const Family& family, const Entrant& task);
    Instant after_rough_work() const;
    Start extrapolate(const Family& family, const Request& request, std::uint32_t count);

    const Plan& plan_;
    Planner planner_;
    CoreCount cores_;
    Backfill backfill_;
    Instant now_;
    Instant head_start_ = never;
    Instant last_start_;
    /// When each submission's tasks end, for arrays that run only so many at a time.
    std::map<JobId, std::multiset<Instant>> ends_;
    std::map<JobId, Lanes> rough_lanes_;
    double cores_in_lanes_ = 0;  ///< Of those that leave room.
    int plans_left_;
    double rough_core_seconds_ = 0;
};

}  // namespace tercet

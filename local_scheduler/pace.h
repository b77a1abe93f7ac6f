// How fast a node is getting through brief jobs, and so how many it may be sent before it has room
// for them.
#pragma once

#include <set>
#include <vector>

#include "common/ids.h"
#include "local_scheduler/planner/profile.h"

namespace tercet {

class Pace {
public:
    /// A job that took no longer is brief. A node is sent about as much work ahead.
    static constexpr Duration horizon = 30ms;
    static constexpr std::size_t most_ahead = 64;

    /// For a brief job that has completed at `ended`, and freed `size`.
    void on_brief_end(TimePoint ended, Resources size, Instant now);
    /// It gets no more until it has shown its pace again.
    void slacken() { ends_.clear(); }
    bool is_brisk(Instant now) const;
    bool has_room_for(Resources need) const {
        return ahead_.size() < ends_.size() && size_.holds(need);
    }

    void on_sent_ahead(JobId job) { ahead_.insert(job); }
    /// Or taken back. Returns whether it had been waiting.
    bool on_started(JobId job) { return ahead_.erase(job) > 0; }
    bool is_ahead(JobId job) const { return ahead_.contains(job); }

private:
    std::vector<TimePoint> ends_;  ///< Within `horizon` of the latest.
    Resources size_;
    Instant heard_at_;
    std::set<JobId> ahead_;
};

}  // namespace tercet

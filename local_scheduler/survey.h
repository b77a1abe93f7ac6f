// What a site keeps between quotes, so that a long queue need not be projected for each.
#pragma once

#include <map>

#include "common/grid.h"
#include "local_scheduler/projection.h"
#include "local_scheduler/turn.h"

namespace tercet {

struct Survey {
    struct Bottleneck {
        Quota::Backlog backlog;
        std::optional<Instant> first_easing;
    };

    Instant made;
    Projection projection;            ///< Of the whole queue, and of all that has joined it since.
    ByJob<Projection::Start> starts;  ///< Of each run's first task.
    std::map<const Quota*, Bottleneck> bottlenecks;
    int bystanders = 0;  ///< Jobs that are parked or at a limit.
    SiteStatus figures;  ///< Only its speedups and waits.
};

/// A quote in the making.
struct Inquiry {
    const Submission* submission = nullptr;
    Quote quote;
    std::optional<JobId> queued;  ///< If the site has it in its queue.
    /// If not, and if it could start as things are.
    std::optional<Projection::Entrant> newcomer;
    Place place;
    std::vector<Quota*> quotas;
    Geometry geometry;                   ///< Within what its owner and the rules leave it.
    std::optional<CoreCount> cores_now;  ///< If nodes could start it at once, and delay nobody.
    bool would_overtake = false;         ///< If so, whether the next pass would do that.
    std::optional<Turn> turn;            ///< If it could start at once, but had better wait.
    Projection::Start start;
};

}  // namespace tercet

// Why a job waits, and when it should start.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/ids.h"
#include "common/time.h"

namespace tercet {

enum class Cause {
    started,    ///< It is on a node already.
    next,       ///< It fits, and the coming pass will start it.
    held,       ///< By its owner.
    throttled,  ///< Its array runs only so many at a time.
    too_large,  ///< For every node that the site now has.
    node_down,  ///< Too few of the nodes that suit it are in service.
    cores,      ///< Too few are free.
    memory,     ///< There are cores, but too little memory beside them.
    reserved,   ///< It fits now, but would delay a job that holds a reservation.
    behind,     ///< It fits now, but the policy lets nobody overtake, or it runs in turn.
    devices,    ///< There are cores and memory, but too few devices beside them.
    dependency,
    begin_time,
    limit,       ///< One of the site's, on running or eligible jobs or on cores.
    set_aside,   ///< By an advance or a standing reservation.
    preempting,  ///< Other jobs are making way for it.
    moving,      ///< The broker has recalled it.
    batch,       ///< It is for another batch system to say.
};

/// One term of a priority.
struct Factor {
    std::string name;
    double minutes = 0;
    std::string basis;  ///< In words.
};

struct Prospect {
    JobId job;
    Cause cause = Cause::cores;
    std::string reason;       ///< The same in words, with the figures.
    std::uint64_t ahead = 0;  ///< Pending jobs before it in the queue.
    /// If nothing more is submitted and all run as expected. Absent while it needs someone to act.
    std::optional<TimePoint> start;
    bool has_reservation = false;  ///< Nobody who overtakes it is expected to delay it.
    bool is_rough = false;         ///< It is too far back to plan, or others may take its turn.
    std::string node;              ///< On which it would start, if that was planned.
    Duration run_time{};           ///< That the scheduler expects of it.
    std::vector<JobId> waits_for;  ///< A few of the running or reserved jobs that are in its way.
    std::vector<Factor> priority;
};

}  // namespace tercet

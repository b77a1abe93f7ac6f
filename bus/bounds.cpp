#include "bus/bounds.h"

#include <algorithm>

#include "common/calendar.h"
#include "common/config.h"
#include "common/parse.h"

namespace tercet {
namespace {

constexpr CoreCount most_of_node{max_node_cores};
constexpr CoreCount most_of_site{100'000'000};
constexpr Megabytes most_memory{1'000'000'000'000};
constexpr Duration longest_span = 24h * 365 * 200;
constexpr Duration most_cpu_time = max_time_limit * max_node_cores;
/// Its distance from 1970, times a node's cores, still fits a Duration.
constexpr TimePoint latest_time{longest_span};

template <typename Number>
void limit(Number& number, Number most, Number least = {}) {
    number = std::clamp(number, least, most);
}

template <typename Number>
void limit(std::optional<Number>& number, Number most) {
    if (number) limit(*number, most);
}

void bound(Geometry& geometry) {
    limit(geometry.tasks, max_width, 1);
    limit(geometry.nodes, geometry.tasks, 1);
    limit(geometry.cores_per_task.max, CoreCount{max_width});
    limit(geometry.cores_per_task.min, geometry.cores_per_task.max);
}

void bound(Limits& limits) {
    limit(limits.time, max_time_limit);
    limit(limits.memory, most_memory);
}

void bound(std::optional<Usage>& usage, Duration most) {
    if (!usage) return;
    limit(usage->user, most);
    limit(usage->system, most);
    limit(usage->memory, most_memory);
}

/// One without cores is left for its reader to drop.
void bound(NodeShape& shape, CoreCount most) {
    limit(shape.cores, most);
    limit(shape.memory, most_memory, Megabytes{-1});
    limit(shape.threads_per_core, max_width, 1);
}

void bound(AttemptStatus& status) {
    limit(status.changed, latest_time);
    limit(status.start_time, latest_time);
    limit(status.deadline, end_of_time);
    status.cores = std::min(status.cores, most_of_node);
    if (status.performance) limit(status.performance->cores, most_of_node);
    if (!status.outcome) return;
    limit(status.outcome->time, latest_time);
    bound(status.outcome->usage, most_cpu_time);
}

void bound(SiteStatus& status) {
    for (CoreCount* cores : {&status.cores, &status.free, &status.reclaimable, &status.underused})
        limit(*cores, most_of_site);
    limit(status.wait_for_one, longest_span);
    limit(status.wait_for_all, longest_span);
}

void bound(Attempt& attempt) {
    for (auto* time : {&attempt.start_time, &attempt.end_time, &attempt.counted_until})
        limit(*time, latest_time);
    limit(attempt.deadline, end_of_time);
    bound(attempt.usage, Duration::max() / 4);
    for (Allocation& allocation : attempt.allocations) {
        limit(allocation.cores, CoreCount{max_width});
        limit(allocation.guaranteed, CoreCount{max_width});
        limit(allocation.memory, most_memory);
    }
}

}  // namespace

void bound(NodeReport& report) {
    NodeLoad& load = report.load;
    for (CoreCount* cores : {&load.free, &load.reclaimable, &load.underused})
        limit(*cores, most_of_node);
    limit(load.free_memory, most_memory, Megabytes{} - most_memory);
    limit(load.running_jobs, max_width);
    if (report.identity) bound(report.identity->shape, most_of_node);
    for (AttemptStatus& status : report.attempts) bound(status);
}

void bound(SiteReport& report) {
    if (report.status) bound(*report.status);
    if (report.offer) {
        for (NodeShape& shape : report.offer->shapes) bound(shape, CoreCount{max_width});
        limit(report.offer->default_time, max_time_limit);
        limit(report.offer->default_memory_per_core, Megabytes{INT32_MAX});
    }
    for (Submission& job : report.revised) bound(job.limits);
    for (Job& job : report.jobs) {
        bound(job.geometry);
        limit(job.end_time, latest_time);
        for (Attempt& attempt : job.attempts) bound(attempt);
    }
}

void bound(QuoteReply& reply) {
    bound(reply.status);
    for (Quote& quote : reply.quotes) {
        limit(quote.wait, longest_span);
        limit(quote.run_time, longest_span);
        bound(quote.geometry);
        bound(quote.limits);
    }
}

void bound(PrimeCall& call) {
    for (LoggedJob& job : call.jobs) {
        limit(job.submitted, end_of_time);
        limit(job.wait, longest_span);
        limit(job.run, longest_span, 1us);
        limit(job.limit, longest_span);
        limit(job.cores, most_of_site, 1_cores);
        limit(job.user_time, Duration::max() / 4);
        limit(job.system_time, Duration::max() / 4);
    }
}

}  // namespace tercet

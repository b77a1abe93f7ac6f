// Jobs that hold no core, such as transfers of data. They wait behind no job that needs one.
#include "local_scheduler/expectation.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

/// They run on others' cores, so there must be an end to them.
constexpr std::size_t max_on_a_node = 16;

bool takes_another(const SiteNode& node) {
    return node.capacity().cores > 0_cores && node.health.takes_more() &&
           node.size_zero_jobs() < max_on_a_node;
}

}  // namespace

void Scheduler::start_size_zero(Moment now, SiteOutbox& out) {
    Budget budget;
    const JobQueue::Line& line = jobs_.queue().size_zero_line();
    while (sweep_.next_of_size_zero && !budget.is_spent()) {
        const auto entry = line.lower_bound(*sweep_.next_of_size_zero);
        if (entry == line.end() || std::ranges::none_of(nodes_, [](const auto& node) {
                return takes_another(node.second);
            }))
            return sweep_.next_of_size_zero.reset();
        const auto [place, least] = *entry;
        sweep_.next_of_size_zero = place.next();
        --budget.looks;
        Job& job = *jobs_.find(place.job);
        if (is_at_limit(place.job, least, out) || park_if_blocked(job)) continue;
        if (awaits_other_transfers(job)) {
            explain(job, in_words(Cause::limit, job));
            continue;
        }
        const SiteNode* host = host_for_size_zero(job, now.steady);
        if (!host) continue;

        if (job.span.count > 1) jobs_.isolate({job.id()});
        bidders_ = {{&nodes_.at(host->name())}};
        dispatch(job, {}, now, out);
        find_open_nodes();
        --budget.changes;
    }
}

bool Scheduler::awaits_other_transfers(const Job& job) const {
    const std::int32_t most = config_.staging.max_transfers;
    return most > 0 && jobs_.submission_of(job).is_transfer() &&
           std::cmp_greater_equal(jobs_.count_transfers(), most);
}

/// The one that has the fewest. Null if none will do.
const SiteNode* Scheduler::host_for_size_zero(const Job& job, Instant now) const {
    const Request request = least_request(job, {});
    const auto is_exclusive = [&](JobId id) { return jobs_.run_of(id)->geometry.exclusive; };
    const Duration time = booked_time(jobs_.family_of(job).run_times());
    const auto delays_another = [&](NodeIndex node) {
        return !plan_.allows({node, now, now + time, request.each}) ||
               std::ranges::any_of(plan_.reservations(), [&](const auto& entry) {
                   const Plan::Reservation& other = entry.second;
                   return other.request.takes_all_cores && other.start() < now + time &&
                          std::ranges::count(other.slots, node, &Slot::node) > 0;
               });
    };
    const SiteNode* best = nullptr;
    for (const auto& [name, node] : nodes_) {
        if (best && best->size_zero_jobs() <= node.size_zero_jobs()) continue;
        if (takes_another(node) && could_start_on(node, request) &&
            std::ranges::none_of(node.jobs(), is_exclusive) && !delays_another(node.index()) &&
            plan_.enclosures().admits(request.access, {node.index(), now, now + request.longest}))
            best = &node;
    }
    return best;
}

}  // namespace tercet

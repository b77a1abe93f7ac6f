// On which nodes a job starts now, and with how many cores. As in Moab, nodes are filtered by the
// job's geometry and constraints, then by policy (health and reservations), and then sorted.
#include <algorithm>
#include <numeric>

#include "local_scheduler/expectation.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

constexpr std::size_t max_jobs_in_outlook = 1024;
/// Or filling a large machine would take the square of its size.
constexpr std::size_t most_bidders_to_spare = 256;

CoreCount preference(NodeChoice choice, CoreCount size, const NodeLoad& load) {
    if (choice == NodeChoice::first) return {};
    return choice == NodeChoice::fullest ? size - load.available() : load.available();
}

}  // namespace

void Scheduler::find_open_nodes() {
    open_nodes_.clear();
    std::erase_if(nodes_with_room_,
                  [](const auto& node) { return node.second->load().available() <= 0_cores; });
    for (const auto& [name, node] : nodes_with_room_) open_nodes_.push_back(node);
    drop_full_nodes();
}

void Scheduler::drop_full_nodes() {
    most_available_ = {};
    std::erase_if(open_nodes_, [&](const SiteNode* node) {
        const auto [cores, memory, devices] = node->available();
        if (cores <= 0_cores) return true;
        most_available_ = {std::max(most_available_.cores, cores),
                           std::max(most_available_.memory, memory)};
        return false;
    });
}

void Scheduler::drop_full_bidders() {
    if (open_nodes_.size() <= most_bidders_to_spare) return drop_full_nodes();
    // `most_available_` may now be too high, which costs only time.
    for (const Bidder& bidder : bidders_) {
        if (bidder.node->available().cores <= 0_cores) std::erase(open_nodes_, bidder.node);
    }
}

/// A quick test that most of a long queue fails.
bool Scheduler::might_start(const JobQueue::Entry& least, Instant now) const {
    const Resources need{least.cores, least.memory};
    return most_available_.holds(need) &&
           std::ranges::any_of(open_nodes_, [&](const SiteNode* node) {
               return node->available().holds(need) &&
                      plan_.allows({node->index(), now, now + least.shortest, need});
           });
}

/// Only if running for `time` delays no reservation, and it had not better await its turn. Of an
/// array it starts the first task.
bool Scheduler::try_to_start(Job& job, Duration time, Moment now, SiteOutbox& out) {
    ScalingCurve scaling;
    job.allowance = allowance_for(job);
    const bool can_start = choose_nodes(job, time, now, scaling);
    const std::optional<CoreCount> allowance = std::exchange(job.allowance, {});
    if (!can_start) {
        const std::optional<Turn> turn = first_turn_of(job);
        sweep_.awaited_turns.erase(job.id());
        if (turn) sweep_.awaited_turns.emplace(job.id(), *turn);
        return false;
    }

    note_start_for_turns(job);
    if (job.span.count > 1) jobs_.isolate({job.id()});
    job.allowance = allowance;
    dispatch(job, std::move(scaling), now, out);
    drop_full_bidders();
    return true;
}

/// The cores a task that the job's queue, level and limits leave it, if they say.
std::optional<CoreCount> Scheduler::allowance_for(const Job& job) const {
    const std::optional<CoreCount> room = jobs_.standing_of(job).room();
    if (!room || job.geometry.exclusive) return std::nullopt;
    // It is counted as having them all, so they must be no more than a node could give it.
    const CoreCount largest = std::ranges::max_element(offer_.shapes, {}, &NodeShape::cores)->cores;
    const std::int32_t fewest = job.geometry.tasks / job.geometry.nodes;
    return std::min({*room / job.geometry.tasks, job.geometry.cores_per_task.max,
                     (largest + CoreCount{fewest - 1}) / fewest});
}

/// Fills `bidders_` and `turns_`. Absent if no node could start the job.
std::optional<Outlook> Scheduler::gather_bids(const Job& job, const Request& request, Duration time,
                                              Moment now) {
    std::optional<Outlook> outlook;
    bool may_wait = false;
    for (SiteNode* node : open_nodes_) {
        if (!could_start_on(*node, request)) continue;
        // However many nodes are busy, it must not wait while another has cores to spare.
        if (turns_.size() > most_bidders_to_spare &&
            painless_cores(config_.policy.admission, node->load()) == 0_cores)
            continue;
        const auto size = size_in_gap(job, *node, request, request.each.cores, time, now.steady);
        // Several nodes must agree on one size, and the least is all that they can count on.
        if (!size || (request.nodes > 1 && size != request.each.cores)) continue;
        if (!outlook) {
            outlook = outlook_for(job);
            may_wait = may_await_turn(job);
        }
        if (const auto turn =
                may_wait ? turn_on(*node, job, outlook->scaling, now) : std::nullopt) {
            turns_.push_back(*turn);
            continue;
        }
        bidders_.push_back(bid_of(*node, job, request, *outlook, time, now.steady));
        if (bidders_.size() >= request.nodes + most_bidders_to_spare) break;
    }
    return outlook;
}

/// Leaves them in `bidders_`, and in `scaling` what is known of the job's.
bool Scheduler::choose_nodes(const Job& job, Duration time, Moment now, ScalingCurve& scaling) {
    bidders_.clear();
    turns_.clear();
    if (job.most_per_task() < job.geometry.cores_per_task.min) return false;
    const Request request = least_request(job, time);
    std::optional<Outlook> outlook = gather_bids(job, request, time, now);
    if (!outlook || bidders_.size() < request.nodes) return false;

    const auto losers = bidders_.begin() + job.geometry.nodes;
    std::ranges::partial_sort(bidders_, losers, [](const Bidder& one, const Bidder& other) {
        return one.merit != other.merit ? one.merit > other.merit
                                        : one.node->name() < other.node->name();
    });
    bidders_.erase(losers, bidders_.end());
    turns_.clear();
    if (request.nodes > 1 && !request.takes_all_cores)
        agree_on_size(job, request, time, now.steady);
    scaling = std::move(outlook->scaling);
    if (!request.takes_all_cores) return true;

    CoreCount all;
    for (const Bidder& bidder : bidders_) all += bidder.terms.demand.least;
    return std::ranges::all_of(jobs_.standing_of(job).quotas, [&](const Quota* quota) {
        return all <= quota->room().value_or(all);
    });
}

bool Scheduler::could_start_on(const SiteNode& node, const Request& request) {
    return node.available().holds(request.of(node.capacity())) && request.allows(node.index()) &&
           (!request.takes_all_cores || node.jobs().empty());
}

/// The size nearest to `wanted`, and smaller if possible, at which the job delays no reservation.
/// On fewer cores it may fit beside one, and on more it may end before it.
std::optional<CoreCount> Scheduler::size_in_gap(const Job& job, const SiteNode& node,
                                                const Request& request, CoreCount wanted,
                                                Duration time, Instant now) const {
    const Geometry part = job.geometry.widest_part();
    const auto fits = [&](CoreCount cores) {
        Resources amount = request.of(node.capacity());
        if (!request.takes_all_cores) amount.cores = cores;
        Slot slot{node.index(), now, now + stretched(time, part, cores), amount};
        if (!plan_.allows(slot)) return false;
        if (request.access.closed == 0) return true;
        if (!plan_.enclosures().spares_promises(request.access, slot)) return false;
        const Duration limit = jobs_.submission_of(job).limits.time.value_or(endless);
        const bool may_shrink = jobs_.submission_of(job).spec.is_resizable();
        slot.to = now + (may_shrink ? request.longest
                                    : stretched(limit, part, cores) + config_.kill_grace);
        return plan_.enclosures().admits(request.access, slot);
    };
    if (fits(wanted)) return wanted;

    const CoreCount step{part.tasks};
    const CoreCount below = (wanted - 1_cores) / step.value() * step.value();
    for (CoreCount cores = below; cores >= part.min_cores(); cores -= step) {
        if (fits(cores)) return cores;
    }
    const CoreCount most = std::min(job.part(0).max_cores(), node.available().cores);
    for (CoreCount cores = below + step; cores <= most; cores += step) {
        if (cores != wanted && fits(cores)) return cores;
    }
    return std::nullopt;
}

/// Best is to shrink nobody and start large; then to leave devices to those that need them; and
/// then what the site prefers.
Scheduler::Bidder Scheduler::bid_of(SiteNode& node, const Job& job, const Request& request,
                                    const Outlook& outlook, Duration time, Instant now) const {
    const Submission& submission = jobs_.submission_of(job);
    const Admission rule = config_.policy.admission;
    const NodeLoad load = node.open_load();
    const DeviceCounts spare = (node.capacity() - request.each).devices;
    const int spare_devices = std::reduce(spare.begin(), spare.end(), 0);
    if (request.takes_all_cores) {
        const CoreCount all = node.shape().cores;
        const CoreCount preferred = preference(config_.node_choice, {}, load);
        return {&node, {{all, all}, all}, {0, 0, -spare_devices, preferred.value()}};
    }

    Admitted terms = admit(rule, job.part(0), submission, load, outlook);
    const CoreCount sure = *size_in_gap(job, node, request, terms.demand.least, time, now);
    if (sure != terms.demand.least) {
        const bool can_grow = submission.spec.is_resizable();
        terms = {{sure, can_grow ? terms.demand.most : sure},
                 can_grow ? std::max(sure, terms.expected) : sure,
                 "to fit beside a reservation"};
    }
    const CoreCount size = terms.expected;
    return {&node,
            std::move(terms),
            {std::min(painless_cores(rule, load), size).value(), std::min(load.free, size).value(),
             -spare_devices, preference(config_.node_choice, size, load).value()}};
}

/// Gives each task the same cores on all of the `bidders_`.
void Scheduler::agree_on_size(const Job& job, const Request& request, Duration time, Instant now) {
    const Geometry widest = job.part(0);
    CoreCount each = widest.cores_per_task.max;
    for (const Bidder& bidder : bidders_)
        each = std::min(each, bidder.terms.demand.least / widest.tasks);
    const auto fits = [&](const Bidder& bidder) {
        const CoreCount size = each * widest.tasks;
        return size_in_gap(job, *bidder.node, request, size, time, now) == size;
    };
    while (each > widest.cores_per_task.min && !std::ranges::all_of(bidders_, fits))
        each -= 1_cores;

    const bool can_grow = jobs_.submission_of(job).spec.is_resizable();
    for (std::size_t index = 0; index < bidders_.size(); ++index) {
        const Geometry part = job.part(index);
        const CoreCount sure = each * part.tasks;
        bidders_[index].terms.demand = {sure, can_grow ? part.max_cores() : sure};
    }
}

Outlook Scheduler::outlook_for(const Job& job) const {
    Outlook outlook;
    if (config_.policy.admission != Admission::weigh_scaling ||
        job.geometry.min_cores() == job.most_cores())
        return outlook;
    for (const SiteNode* node : open_nodes_) outlook.on_site += node->load().available();
    // A curve over several nodes says little of any one of them.
    if (job.geometry.nodes == 1) outlook.scaling = predictor_.scaling_of(jobs_.submission_of(job));
    outlook.behind =
        jobs_.behind(job, std::min<std::size_t>(outlook.on_site.value(), max_jobs_in_outlook));
    return outlook;
}

}  // namespace tercet

// Why a job waits, and when it should start.
#include <algorithm>
#include <utility>

#include "common/text.h"
#include "local_scheduler/expectation.h"
#include "local_scheduler/projection.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

constexpr std::size_t max_jobs_in_the_way = 5;
/// Planning is quadratic, and the site waits meanwhile.
constexpr int max_planned = 2000;
/// Each plan looks at every node.
constexpr std::ptrdiff_t max_nodes_planned = 1'000'000;

bool needs_someone(Cause cause) {
    return cause == Cause::too_large || cause == Cause::node_down;
}

/// A projection takes a job that awaits its turn to start now. With no node, a start is rough.
Projection::Start in_turn(Projection::Start start, const Turn* turn, std::uint64_t task) {
    return turn ? Projection::Start{std::max(start.time, turn->start_of(task))} : start;
}

void note_start(Prospect& prospect, Projection::Start start,
                const std::vector<const std::string*>& names, bool may_be_overtaken, Moment now) {
    if (start.time != never) prospect.start = now.in_utc(start.time);
    if (start.node) prospect.node = *names[*start.node];
    const bool is_unprotected =
        (may_be_overtaken || prospect.cause == Cause::limit) && !prospect.has_reservation;
    prospect.is_rough = prospect.start && (!start.node || is_unprotected);
    // A sweep of a long queue takes many passes, and has not come to it.
    if (prospect.cause == Cause::next && prospect.ahead > 0 && start.time > now.steady + 1s)
        prospect.reason = "it fits, but the jobs ahead of it come first";
}

}  // namespace

std::vector<Prospect> Scheduler::why(std::span<const JobId> jobs, Moment now) const {
    std::map<JobId, Prospect> asked;
    std::size_t pending = 0;
    for (const JobId id : jobs) {
        const Job* job = jobs_.run_of(id);
        if (!job || asked.contains(id)) continue;
        const Cause cause = cause_for(*job, now);
        asked[id] = {.job = id,
                     .cause = cause,
                     .reason = in_words(cause, *job),
                     .has_reservation = plan_.reservations().contains(id),
                     .run_time = planned_time(jobs_.family_of(*job).run_times())};
        if (cause == Cause::started) continue;
        Suitor suitor = jobs_.suitor_of(*job, now.utc);
        if (job->is_blocked || suitor.waited < 0s) suitor.waited = {};
        asked[id].priority = factors_of(rulebook_->rules(), suitor);
        if (cause == Cause::begin_time) {
            asked[id].start = jobs_.submission_of(*job).spec.begin;
            asked[id].is_rough = true;
        } else if (cause != Cause::held && cause != Cause::dependency && cause != Cause::moving) {
            ++pending;
        }
    }
    project(asked, pending, now);

    std::vector<Prospect> prospects;
    for (const JobId id : jobs) {
        const auto found = asked.find(id);
        if (found == asked.end()) continue;
        found->second.waits_for = in_the_way_of(found->second, now);
        prospects.push_back(found->second);
    }
    return prospects;
}

/// The running jobs at their present sizes, and the reservations that are promises.
Projection Scheduler::projection_of_present(int most_planned, Moment now) const {
    Planner planner{nodes_.size()};
    CoreCount cores;
    for (const auto& [name, node] : nodes_) {
        planner.set_capacity(node.index(), node.capacity());
        cores += node.capacity().cores;
    }
    const std::ptrdiff_t affordable = max_nodes_planned / (std::ssize(nodes_) + 1) + 1;
    most_planned = static_cast<int>(std::min<std::ptrdiff_t>(most_planned, affordable));
    Projection projection{std::move(planner), cores, config_.policy.backfill,
                          now.steady,         plan_, most_planned};
    for (const JobId id : jobs_.dispatched()) {
        const Job& job = *jobs_.run_of(id);
        projection.book(jobs_.family_of(job), expected_slots(job, now));
    }
    for (const auto& [id, reservation] : plan_.reservations()) {
        if (promise_to(id)) projection.book(jobs_.family_of(*jobs_.run_of(id)), reservation.slots);
    }
    return projection;
}

/// Null unless it has a reservation that stands. Others are planned afresh, on the likely times.
/// One that the enclosures know of would then be in its own way.
const Plan::Reservation* Scheduler::promise_to(JobId job) const {
    const auto found = plan_.reservations().find(job);
    if (found == plan_.reservations().end()) return nullptr;
    const bool stands = config_.policy.backfill == Backfill::conservative ||
                        found->second.request.access.closed != 0;
    return stands ? &found->second : nullptr;
}

/// Absent if it cannot start until someone acts.
std::optional<Projection::Entrant> Scheduler::entrant_for(const Job& job, Moment now) const {
    const Family& family = jobs_.family_of(job);
    if (needs_someone(shortage_for(job)) ||
        (family.standing && !plan_.enclosures().could_ever_admit(least_request(job, {}))))
        return std::nullopt;
    return Projection::Entrant{
        least_request(job, planned_time(family.run_times())),
        stretched(time_to_overtake(job, now), job.geometry, job.geometry.min_cores())};
}

/// Enough for extrapolating, and with no look at any node.
Projection::Entrant Scheduler::rough_entrant_for(const Job& job) const {
    const CoreCount cores = job.geometry.min_cores();
    const Duration time = planned_time(jobs_.family_of(job).run_times());
    return {{.each = {cores}, .duration = stretched(time, job.geometry, cores)}};
}

/// Like its booking, but ending when it is likely to, on the cores that it has.
Slots Scheduler::expected_slots(const Job& job, Moment now) const {
    Slots slots = booking_for(job, now).slots;
    const Duration used = used_time(job, now.utc);
    const auto median = median_time(jobs_.family_of(job).run_times(), used);
    if (!median || job.state == JobState::suspended) return slots;
    const Duration left = stretched(*median - used, job.geometry, job.attempts.back().cores());
    for (Slot& slot : slots) slot.to = slot.from + left;
    return slots;
}

/// Walks the queue until all `pending` of the jobs that are `asked` about have had their turn.
void Scheduler::project(std::map<JobId, Prospect>& asked, std::size_t pending, Moment now) const {
    if (pending == 0) return;
    Projection projection = projection_of_present(max_planned, now);
    std::vector<const std::string*> names(nodes_.size());
    for (const auto& [name, node] : nodes_) names[node.index()] = &name;

    // Jobs at a limit hold nobody back.
    std::vector<JobId> order = jobs_.queue().all();
    if (!rulebook_->is_empty())
        std::ranges::stable_partition(order,
                                      [&](JobId id) { return !limit_on(*jobs_.run_of(id)); });
    std::map<const Quota*, Instant> easings;
    const auto easing_of = [&](const Quota& quota) {
        if (!easings.contains(&quota)) easings[&quota] = first_easing_of(quota, now);
        return easings.at(&quota);
    };
    std::uint64_t ahead = 0;
    for (const JobId id : order) {
        const Job& job = *jobs_.run_of(id);
        const Family& family = jobs_.family_of(job);
        const auto first_asked = asked.lower_bound(id);
        const bool is_asked = first_asked != asked.end() && job.span.contains(first_asked->first);
        const std::optional<Projection::Entrant> entrant =
            projection.is_extrapolating() && !is_asked && !jobs_.queue().is_parked(id)
                ? rough_entrant_for(job)
                : entrant_for(job, now);
        JobId next = id;
        Projection::Start start;
        if (const Plan::Reservation* promise = promise_to(id)) {
            start = {std::max(promise->start(), now.steady), promise->slots.front().node};
            next = id + 1;
        }
        const auto advance_to = [&](JobId end) {
            if (!entrant || next >= end) return;
            start = projection.append(family, *entrant,
                                      static_cast<std::uint32_t>(end - std::exchange(next, end)));
        };

        for (auto task = first_asked; task != asked.end() && job.span.contains(task->first);
             ++task) {
            advance_to(task->first + 1);
            if (const Quota* quota = limit_on(job)) {
                start.time = std::max(start.time, easing_of(*quota));
            }
            Prospect& prospect = task->second;
            start = in_turn(start, turn_awaited_by(id), task->first - id);
            prospect.ahead = ahead + (task->first - id);
            note_start(prospect, start, names, is_planning(), now);
            if (--pending == 0) return;
        }
        advance_to(job.span.end());
        ahead += job.span.count;
    }
}

/// Null if none keeps it waiting.
const Quota* Scheduler::limit_on(const Job& job) const {
    if (plan_.reservations().contains(job.id()) || preempting_.contains(job.id())) return nullptr;
    return jobs_.standing_of(job).obstacle(job.id());
}

/// When the first of the jobs that count against it should end.
Instant Scheduler::first_easing_of(const Quota& quota, Moment now) const {
    Instant first = never;
    for (const auto& [name, node] : nodes_) {
        for (const JobId id : node.jobs()) {
            const Job& job = *jobs_.run_of(id);
            if (std::ranges::count(jobs_.standing_of(job).quotas, &quota) > 0)
                first = std::min(first, expected_slots(job, now).front().to);
        }
    }
    return first == never ? now.steady : first;
}

/// What the nodes lack for a pending job just now, or `next` if nothing.
Cause Scheduler::shortage_for(const Job& job) const {
    const Request request = least_request(job, {});
    // How many nodes could hold it at all, and have the cores, the memory too, and all else now.
    std::array<std::size_t, 4> having{};
    const auto could_hold = [&](const SiteNode& node) {
        return request.allows(node.index()) && node.capacity().holds(request.of(node.capacity()));
    };
    for (auto node = nodes_.begin(); node != nodes_.end() && having[0] < request.nodes; ++node)
        having[0] += could_hold(node->second) ? 1 : 0;
    const auto count = [&](const SiteNode* node) {
        if (!could_hold(*node)) return;
        const Resources need = request.of(node->capacity());
        const Resources available = node->available();
        if (available.cores < need.cores || (request.takes_all_cores && !node->jobs().empty()))
            return;
        ++having[1];
        if (available.memory >= need.memory) ++having[2];
        if (available.holds(need)) ++having[3];
    };
    if (job.geometry.is_size_zero()) {
        for (const auto& [name, node] : nodes_) count(&node);
    } else {
        for (const auto& [name, node] : nodes_with_room_) count(node);
    }
    constexpr std::array causes{Cause::node_down, Cause::cores, Cause::memory, Cause::devices};
    for (std::size_t test = 0; test < causes.size(); ++test) {
        if (having[test] < request.nodes) return causes[test];
    }
    return Cause::next;
}

/// Whether enclosures are why too few nodes could start it now.
bool Scheduler::is_kept_out(const Job& job, Instant now) const {
    const Request request = least_request(job, {});
    if (request.access.closed == 0) return false;
    const auto open = std::ranges::count_if(nodes_, [&](const auto& entry) {
        const SiteNode& node = entry.second;
        const Slot slot{node.index(), now, now + request.longest, request.of(node.capacity())};
        return could_start_on(node, request) && plan_.enclosures().admits(request.access, slot);
    });
    return open < job.geometry.nodes;
}

Cause Scheduler::cause_for(const Job& job, Moment now) const {
    if (job.is_dispatched()) return Cause::started;
    if (job.state == JobState::held) return Cause::held;
    if (job.recall != 0) return Cause::moving;
    if (job.is_blocked) return Cause::dependency;
    if (jobs_.submission_of(job).spec.begin > now.utc) return Cause::begin_time;
    if (const auto hindrance = hindrance_for(job)) return *hindrance;
    if (preempting_.contains(job.id())) return Cause::preempting;
    if (limit_on(job) || awaits_other_transfers(job)) return Cause::limit;
    if (const Cause shortage = shortage_for(job); shortage != Cause::next) return shortage;
    if (is_kept_out(job, now.steady)) return Cause::set_aside;
    if (job.geometry.is_size_zero())
        return host_for_size_zero(job, now.steady) ? Cause::next : Cause::limit;

    if (turn_awaited_by(job.id())) return Cause::behind;
    if (!is_planning()) {
        const JobQueue::Line& line = jobs_.queue().line();
        return line.empty() || line.begin()->first.job == job.id() ? Cause::next : Cause::behind;
    }
    const Duration time = time_to_overtake(job, now);
    const Request request = least_request(job, time);
    const auto with_room = std::ranges::count_if(nodes_, [&](const auto& entry) {
        const SiteNode& node = entry.second;
        return could_start_on(node, request) &&
               size_in_gap(job, node, request, request.each.cores, time, now.steady);
    });
    return with_room >= job.geometry.nodes ? Cause::next : Cause::reserved;
}

std::string Scheduler::set_aside_in_words(const Job& job) const {
    const Enclosures& enclosures = plan_.enclosures();
    const Request request = least_request(job, {});
    const std::string& own = jobs_.submission_of(job).terms.reservation;
    if (!own.empty() && enclosures.is_open(request.access) &&
        std::ranges::count(request.allowed, true) < job.geometry.nodes)
        return fmt::format("reservation {} has too few nodes for it", own);
    Names closed;
    for (std::size_t index = 0; index < enclosures.all().size(); ++index) {
        const Enclosures::Enclosure& each = enclosures.all()[index];
        if (each.rule->name == own && !enclosures.is_open(request.access))
            return fmt::format(
                fmt::runtime(each.windows.empty() ? "its reservation, {}, is over"
                                                  : "waiting for reservation {} to begin"),
                own);
        if ((request.access.closed & Access::bit(index)) != 0 && !each.windows.empty() &&
            each.windows.front().first < enclosures.next_change() + request.longest)
            closed.push_back(each.rule->name);
    }
    if (closed.empty()) return fmt::format("reservation {} has too few nodes for it", own);
    const std::string names =
        fmt::format("reservation{} {}", closed.size() > 1 ? "s" : "", join(closed, ", "));
    if (enclosures.could_ever_admit(request)) return "it could run into " + names;
    return fmt::format("with its size and time limit it would always run into {}", names);
}

std::string Scheduler::in_words(Cause cause, const Job& job) const {
    const Submission& submission = jobs_.submission_of(job);
    const Geometry& geometry = job.geometry;
    const auto waiting_for = [&](const std::string& what) {
        if (geometry.nodes == 1) return "waiting for " + what;
        return fmt::format("waiting for {} on each of {} nodes", what, geometry.nodes);
    };
    switch (cause) {
    case Cause::started:
    case Cause::held: return job.reason;
    case Cause::next: return "about to start";
    case Cause::throttled:
        return fmt::format("its array runs {} at a time", submission.spec.array->throttle);
    case Cause::too_large: return "no node of the site is large enough any more";
    case Cause::node_down: {
        const bool is_any_drained = std::ranges::any_of(nodes_, [&](const auto& entry) {
            return entry.second.health.is_drained() &&
                   suits(entry.second.shape(), submission.spec.constraints);
        });
        return is_any_drained ? "waiting for a drained node to resume"
                              : "waiting for a node to come up";
    }
    case Cause::cores:
        return waiting_for(geometry.exclusive ? "all cores"
                                              : to_string(geometry.widest_part().min_cores()));
    case Cause::memory: return waiting_for(to_string(submission.limits.memory) + " of memory");
    case Cause::devices: return waiting_for(to_string(submission.spec.constraints.devices));
    case Cause::reserved:
        if (job.eviction)
            return fmt::format("requeued: preempted for job {}", job.eviction->beneficiary.value());
        return "it would delay a job that holds a reservation";
    case Cause::dependency: return blockage_of(submission);
    case Cause::begin_time:
        return "not to begin before " + local_time(submission.spec.begin.value());
    case Cause::limit: {
        const Standing& standing = jobs_.standing_of(job);
        const Quota* obstacle = standing.obstacle(job.id());
        if (!obstacle && awaits_other_transfers(job))
            return "the site runs as many transfers as staging.max_transfers allows";
        return obstacle ? obstacle->objection(standing.size)
                        : "no node takes another job of size zero";
    }
    case Cause::set_aside: return set_aside_in_words(job);
    case Cause::preempting: return "waiting for the jobs that it preempts to make way";
    case Cause::moving: return "being moved to another site";
    case Cause::batch:
    case Cause::behind: break;
    }
    const Turn* turn = turn_awaited_by(job.id());
    if (turn && turn->awaits_measure)
        return fmt::format("waiting a moment to see how job {} scales", turn->after.value());
    if (turn)
        return fmt::format("waiting for the cores of job {}: both scale, so they run in turn",
                           turn->after.value());
    return fmt::format("behind earlier jobs, which {} lets nobody overtake", config_.policy.name);
}

std::vector<JobId> Scheduler::in_the_way_of(const Prospect& prospect, Moment now) const {
    std::vector<std::pair<Instant, JobId>> found;
    if (prospect.cause == Cause::reserved) {
        for (const auto& [id, reservation] : plan_.reservations()) {
            const Instant start = reservation.start();
            const bool is_earlier = !prospect.start || now.in_utc(start) < *prospect.start;
            if (id != prospect.job && is_earlier) found.emplace_back(start, id);
        }
    } else if (prospect.cause == Cause::behind) {
        const Turn* turn = turn_awaited_by(jobs_.run_of(prospect.job)->id());
        found.emplace_back(now.steady,
                           turn ? turn->after : jobs_.queue().line().begin()->first.job);
    } else if (prospect.cause == Cause::preempting) {
        for (const JobId id : evicted_) {
            if (jobs_.run_of(id)->eviction->beneficiary == prospect.job)
                found.emplace_back(now.steady, id);
        }
    } else if (!prospect.node.empty() && prospect.start) {
        for (const JobId id : nodes_.at(prospect.node).jobs()) {
            const Instant end = expected_slots(*jobs_.run_of(id), now).front().to;
            // A promise was made on an earlier reading of the two clocks.
            if (now.in_utc(end) <= *prospect.start + 1s) found.emplace_back(end, id);
        }
    }
    std::ranges::sort(found);
    std::vector<JobId> ids(std::min(found.size(), max_jobs_in_the_way));
    for (std::size_t index = 0; index < ids.size(); ++index) ids[index] = found[index].second;
    return ids;
}

}  // namespace tercet

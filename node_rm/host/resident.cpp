#include "node_rm/host/resident.h"

#include <algorithm>
#include <set>

#include <fcntl.h>

#include "common/error.h"
#include "common/text.h"
#include "node_rm/shepherd/protocol.h"

namespace tercet {
namespace {

/// Short jobs are spared the look, and a job's ranks are still found soon after they start.
constexpr Duration first_inspection = 125ms;
constexpr Duration max_inspection_interval = 1s;
/// A thread that is born during one round of binding is caught by the next.
constexpr int max_binding_rounds = 8;
constexpr std::size_t max_remembered_processes = page::max_slots;

/// The next whole multiple of `interval`, so that all jobs come due together and share one reading
/// of /proc.
Instant next_multiple(Duration interval, Instant now) {
    return now - now.time_since_epoch() % interval + interval;
}

}  // namespace

Resident::Resident(const Premises& premises, Grant grant, JobFolder folder, Claim claim,
                   Shepherd shepherd, std::optional<SharedPage> page, Instant now)
    : premises_(premises),
      grant_(std::move(grant)),
      folder_(std::move(folder)),
      cgroup_(premises.cgroups.of(premises.shape.name, grant_.attempt)),
      claim_(std::move(claim)),
      shepherd_(std::move(shepherd)),
      page_(std::move(page)),
      // The earlier agent may have died in the middle of a resize.
      owes_rebinding_(!page_ && grant_.malleable),
      inspection_interval_(first_inspection),
      next_inspection_(next_multiple(first_inspection, now + first_inspection / 2)) {}

Observation Resident::glance() {
    const Progress progress = read_progress();
    const bool has_ended = progress.stage == Stage::ended;
    if (progress.stage == Stage::started) {
        if (!page_) {
            const std::string path = shepherd_fd_path(shepherd_.pid, shepherd::page_fd);
            page_ = SharedPage::map(os::Fd{::open(path.c_str(), O_RDWR | O_CLOEXEC)});
        }
        if (std::exchange(owes_rebinding_, false)) rebind();
    }

    Observation seen{.attempt = grant_.attempt, .time = Moment::now().utc};
    seen.is_ready = progress.stage >= Stage::ready && !has_ended;
    seen.port = progress.port;
    if (progress.stage < Stage::started) return seen;
    if (progress.start_time != TimePoint{}) seen.start_time = progress.start_time;
    if (has_ended) {
        seen.outcome = progress.outcome;
        seen.time = progress.outcome.time;
    }

    std::vector<Nominee> roster = choose_rosters(nominees(has_ended), has_ended);
    // Without the page, our predecessor knew more about a job that has ended than we do.
    const bool has_first_process = progress.pid > 0 && progress.pid != progress.steward;
    if (roster.empty() && has_first_process && (page_ || !has_ended)) {
        roster.push_back({{progress.pid}, !has_ended});
    }
    for (const Nominee& nominee : roster) {
        seen.processes.push_back(describe(nominee));
        const RankPlace& place = nominee.registration.place;
        if (!place.portion.is_partial()) seen.ranks = place.local_ranks;
        has_had_ranks_ |= place.is_rank();
    }
    seen.reading.processes = readings_of(roster);
    for (const Member& member : members_) {
        if (!member.out_of_reach.empty()) seen.fixed_because = member.out_of_reach;
        seen.awaits_ranks |= grant_.malleable && member.is_launcher && !has_had_ranks_;
    }
    return seen;
}

Observation Resident::inspect(const ProcessTree& tree, Instant now) {
    inspection_interval_ = std::min(2 * inspection_interval_, max_inspection_interval);
    next_inspection_ = next_multiple(inspection_interval_, now);
    if (!claim_.is_held() || claim_.progress().stage < Stage::started) return glance();

    take_census(tree);
    watch_memory(tree.descendants_of(shepherd_.pid));
    if (grant_.is_suspended()) {
        keep_stopped();
    } else {
        const Binding usual = grant_.malleable ? Binding::whole_share : Binding::inside_share;
        bind_members(members_, grant_, premises_.topology,
                     grant_.division.lending ? Binding::inside_pool : usual);
    }
    Observation seen = glance();
    seen.reading.cpu_time = 0;
    for (const Member& member : members_) *seen.reading.cpu_time += tree.cpu_time_of(member.pid);
    return seen;
}

Observation Resident::regrant(const Grant& grant) {
    const Grant before = std::exchange(grant_, grant);
    const bool has_moved = grant.pool != before.pool || grant.division != before.division;
    const bool resumes = before.is_suspended() && !grant.is_suspended();
    const auto record = [&] {
        claim_.write(premises_.terms_for(grant_, shepherd_.pid, folder_));
        claim_.poke();
    };

    // Should we die halfway, the claim must say suspended: the next agent can mend only that.
    if (!resumes) record();
    // A process that is being started just now may take the old binding with it.
    if (has_moved) owes_rebinding_ = claim_.progress().stage < Stage::started;
    if (claim_.is_held()) {
        if (has_moved) rebind();
        if (resumes) continue_descendants(shepherd_.pid);
        if (grant.is_suspended()) keep_stopped();
    }
    if (resumes) record();
    return glance();
}

/// One that has yet to start has nothing to save, and would die of the signal.
void Resident::warn() const {
    if (claim_.progress().stage == Stage::started) claim_.order_warning();
}

void Resident::signal(Signalling signalling) const {
    claim_.order_signal(signalling);
}

void Resident::renew(Instant confirmed_at) const {
    if (grant_.lease > 0s) claim_.confirm(confirmed_at);
}

void Resident::watch_memory(const std::vector<pid_t>& pids) const {
    const std::vector<pid_t> owners = with_own_memory(pids);
    const Megabytes in_use = memory_of(owners);
    claim_.note_memory(in_use);
    if (cgroup_ || grant_.memory == 0_mb || in_use <= grant_.memory) return;
    if (exact_memory_of(owners) > grant_.memory) claim_.cancel(Recall::over_memory);
}

/// Again at each inspection, as anybody may send SIGCONT. One that is cancelled gets its grace.
void Resident::keep_stopped() const {
    if (claim_.recall() == Recall::none) stop_descendants(shepherd_.pid);
}

/// Also closes the claim of a shepherd that was killed.
Progress Resident::read_progress() {
    const bool is_held = claim_.is_held();
    Progress progress = claim_.progress();
    if (is_held || progress.stage == Stage::ended) return progress;

    cgroup_.kill_all();
    kill_strays(grant_.attempt, premises_.home, premises_.shape.name);
    folder_.remove();
    shepherd_.socket = {};
    progress.stage = Stage::ended;
    progress.outcome = {.time = Moment::now().utc, .reason = "its shepherd was killed"};
    claim_.write(progress);
    return progress;
}

void Resident::take_census(const ProcessTree& tree) {
    members_ = members_under(shepherd_.pid, tree, grant_.malleable);
}

void Resident::rebind() {
    const CpuList cpus = grant_.real_cpus(premises_.topology);
    cgroup_.set_cpus(cpus);
    if (page_) page_->publish(grant_, premises_.topology);
    bind_thread(shepherd_.pid, cpus);
    // Before it has started, only its prolog runs.
    if (claim_.progress().stage < Stage::ready) return;
    for (int round = 0; round < max_binding_rounds; ++round) {
        take_census(ProcessTree::read());
        if (!bind_members(members_, grant_, premises_.topology, Binding::whole_share)) return;
    }
}

std::vector<Nominee> Resident::nominees(bool has_ended) {
    std::vector<Nominee> found;
    std::set<pid_t> registered;
    const auto were_gone = std::exchange(gone_, {});
    const auto add = [&](const Registration& said) {
        if (!registered.insert(said.pid).second) return;
        // Once gone, it stays gone: its pid may come back as somebody else's.
        const std::pair identity{said.pid, said.ticket};
        const bool is_alive =
            !has_ended && !were_gone.contains(identity) && ::kill(said.pid, 0) == 0;
        if (!is_alive) gone_.insert(identity);
        found.push_back({said, is_alive});
    };
    std::vector<Registration> newest_first =
        page_ ? page_->registrations() : std::vector<Registration>{};
    std::ranges::sort(newest_first, std::greater{}, &Registration::ticket);
    std::ranges::for_each(newest_first, add);
    // Ranks that the hooks do not reach.
    for (const Member& member : members_) {
        if (member.place.is_rank()) add({.pid = member.pid, .place = member.place});
    }
    // The first process of a step that has neither ranks nor regions.
    for (const Member& member : members_) {
        const auto is_of_its_step = [&](const Nominee& nominee) {
            return nominee.registration.place.step == member.place.step;
        };
        // Where a step has no seat, its processes only start it on other nodes.
        const bool is_seated = member.place.portion.count > 0 || grant_.is_size_zero();
        if (member.place.step > 0 && is_seated && !member.is_launcher &&
            std::ranges::none_of(found, is_of_its_step))
            add({.pid = member.pid, .place = member.place});
    }
    return found;
}

std::vector<ProcessReading> Resident::readings_of(const std::vector<Nominee>& roster) const {
    std::vector<ProcessReading> readings;
    for (const auto& [said, is_alive] : roster) {
        const bool is_whole = roster.size() == std::max(said.place.local_ranks, 1U);
        const bool is_in_place = said.place.local_rank == readings.size();
        if (!page_ || !said.slot || !is_whole || !is_in_place || said.place.portion.is_partial())
            return {};
        readings.push_back(page_->reading_of(said, is_alive));
    }
    return readings;
}

Process Resident::describe(const Nominee& nominee) {
    const Registration& said = nominee.registration;
    if (last_seen_.size() > max_remembered_processes) last_seen_.clear();
    Process& process = last_seen_[said.pid];
    process.pid = said.pid;
    process.rank = said.place.rank;
    process.step = said.place.step;
    process.threads = std::max(said.team, 1U);

    const Topology& topology = premises_.topology;
    std::set<std::uint32_t> bound;
    if (const auto threads = nominee.is_alive ? threads_of(said.pid) : std::vector<pid_t>{};
        !threads.empty()) {
        process.thread_ids = threads;
        process.cpus.clear();
        // A virtual CPU exists only in the plan, and a borrowed core is still its lender's.
        const bool goes_by_plan = topology.virtual_cpus || grant_.division.lending;
        for (const pid_t thread : goes_by_plan ? std::vector<pid_t>{} : threads) {
            for (const std::uint32_t cpu : binding_of(thread)) bound.insert(cpu);
        }
    }
    if (!bound.empty()) process.cpus.assign(bound.begin(), bound.end());
    if (process.cpus.empty() && grant_.is_size_zero())
        process.cpus = topology.cpus_of(topology.all());
    if (process.cpus.empty()) process.cpus = topology.cpus_of(cores_for(grant_, said.place));
    if (process.thread_ids.empty()) process.thread_ids = {said.pid};
    return process;
}

}  // namespace tercet

#include "node_rm/host/host.h"

#include <algorithm>

#include "bus/errand.h"
#include "common/os/files.h"
#include "common/os/local_socket.h"
#include "common/os/process.h"
#include "common/store/codec.h"
#include "common/text.h"
#include "node_rm/balancer.h"
#include "node_rm/host/job_environment.h"
#include "node_rm/recording/block_spool.h"
#include "node_rm/shepherd/protocol.h"

namespace tercet {
namespace {

constexpr Duration tidying_interval = 1s;
/// So that a busy link does not have us write to every claim at each frame.
constexpr Duration least_renewal = 100ms;
constexpr int most_shepherds_tried = 3;

}  // namespace

Host::Host(Premises premises)
    : premises_(std::move(premises)),
      shepherds_(premises_.spool, premises_.cgroups),
      claims_(premises_.spool),
      examiner_(premises_, shepherds_) {}

void Host::reconfigure(const Config& config) {
    const NodeConfig before = std::exchange(premises_.config, config.node);
    NodeConfig& node = premises_.config;
    // These were settled when the agent started.
    node.tmp = before.tmp;
    node.cgroup = before.cgroup;
    node.listen = before.listen;
    premises_.lending = allows_lending(node.under(config.site.policy), premises_.topology);
    if (node.health_check != before.health_check || node.health_interval != before.health_interval)
        examiner_.restart_routine();
}

std::vector<Inheritance> Host::recover() {
    residents_.clear();
    const ProcessTree tree = ProcessTree::read();
    std::vector<Inheritance> inherited;
    for (const std::string& path : Claim::paths_in(premises_.spool)) {
        if (auto attempt = take_over(path, tree)) {
            inherited.push_back(std::move(*attempt));
        } else {
            Claim::remove(path);
        }
    }
    return inherited;
}

/// Absent if the claim says nothing of use. The site then either sends the attempt again or, if
/// the machine has been restarted since, fails it.
std::optional<Inheritance> Host::take_over(const std::string& path, const ProcessTree& tree) {
    Claim claim = Claim::open(path);
    std::optional<ClaimTerms> terms = claim.terms();
    const bool is_held = claim.is_held();
    const Stage stage = claim.progress().stage;
    // A power cut can leave a file that was used again with one attempt's name and another's terms.
    if (!terms || path != Claim::path(premises_.spool, terms->grant.attempt)) return std::nullopt;
    if ((!is_held && stage == Stage::offered) ||
        (terms->boot != premises_.boot && stage != Stage::ended)) {
        vacated_.push_back(premises_.cgroups.of(premises_.shape.name, terms->grant.attempt));
        terms->folder.remove();
        return std::nullopt;
    }

    Grant grant = terms->grant;
    try {
        grant = premises_.grant_in(*terms);
    } catch (const Error&) {
        if (is_held) throw;
        grant.pool.clear();
    }
    // Our predecessor may have died between moving the deadline, or cancelling, and saying so.
    claim.poke();
    const Instant now = Moment::now().steady;
    Resident& resident =
        residents_
            .try_emplace(grant.attempt, premises_, grant, terms->folder, std::move(claim),
                         Shepherd{terms->shepherd}, std::nullopt, now)
            .first->second;

    return Inheritance{grant, noted(resident.inspect(tree, now))};
}

void Host::start(const Launch& launch, const Grant& grant, const LaunchFiles& files) {
    const User& owner = launch.submission.owner;
    if (owner.uid != ::geteuid() && ::geteuid() != 0) {
        throw Error{
            fmt::format("The agent of node {} is not root's, so it runs only its own user's jobs.",
                        premises_.shape.name)};
    }
    // Nobody can guess its name, and so nobody can take it first.
    const JobFolder folder{fmt::format("{}/tercet-{}-{:08x}", premises_.config.tmp,
                                       grant.attempt.job.value(), os::random_number() >> 32),
                           owner.uid, owner.gid};
    // One that was idle may have been told to stop just now.
    for (int tries = 0; !hand_over(launch, grant, files, folder); ++tries) {
        forget(grant.attempt);
        if (tries == most_shepherds_tried) throw os::Exhausted{"No shepherd would take the job."};
    }
}

bool Host::hand_over(const Launch& launch, const Grant& grant, const LaunchFiles& files,
                     const JobFolder& folder) {
    Shepherd shepherd = shepherds_.take();
    const CpuList cpus = grant.real_cpus(premises_.topology);
    bind_thread(shepherd.pid, cpus);
    const Cgroup cgroup = premises_.cgroups.of(premises_.shape.name, grant.attempt);
    if (cgroup) vacated_.push_back(cgroup);  // Unless we get to the end.
    cgroup.create(cpus, grant.memory, premises_.config.max_processes);

    const os::Fd page_file = SharedPage::create_file();
    std::optional<SharedPage> page = SharedPage::map(page_file);
    if (!page) os::fail("map", "a job's shared page");
    page->set_shepherd(shepherd.pid);
    page->publish(grant, premises_.topology);

    const os::Fd errand = write_errand(launch, grant, files, shepherd, folder);
    const std::string path = Claim::path(premises_.spool, grant.attempt);
    const Claim locked = claims_.create(path, premises_.terms_for(grant, shepherd.pid, folder));
    if (grant.lease > 0s) locked.confirm(confirmed_at_);
    Claim claim = Claim::open(path);
    std::vector fds{locked.fd().get(), errand.get(), page_file.get()};
    if (files.script) fds.push_back(files.script->get());
    if (!os::send_parcel(shepherd.socket, "errand", fds)) return false;

    if (cgroup)
        std::erase_if(vacated_, [&](const Cgroup& each) { return each.path() == cgroup.path(); });
    residents_.try_emplace(grant.attempt, premises_, grant, folder, std::move(claim),
                           std::move(shepherd), std::move(page), Moment::now().steady);
    return true;
}

os::Fd Host::write_errand(const Launch& launch, const Grant& grant, const LaunchFiles& files,
                          const Shepherd& shepherd, const JobFolder& folder) const {
    const Submission& submission = launch.submission;
    const Surroundings surroundings{.node = premises_.shape,
                                    .home = premises_.home,
                                    .hooks = shepherds_.hooks_path(shepherd),
                                    .page = shepherd_fd_path(shepherd.pid, shepherd::page_fd),
                                    .is_root = submission.owner.uid == 0,
                                    .lending = premises_.lending,
                                    .folder = folder,
                                    .pilot = premises_.pilot};
    const Environment environment = job_environment(
        Environment::unpack(os::contents_of(*files.environment)), launch, grant, surroundings);

    const NodeConfig& config = premises_.config;
    const bool is_ours = submission.owner.uid == ::geteuid();
    Errand errand{
        .crew = {grant.attempt, submission.spec.program.secret, launch.parts, launch.part},
        .owner = submission.owner,
        .program = submission.spec.program,
        .environment = environment.entries(),
        .script_path =
            fmt::format("{}/{}", is_ours ? shepherds_.folder_of(shepherd) : folder.inner(),
                        shepherd::script_file),
        .kill_grace = launch.kill_grace,
        .warning = submission.spec.warning,
        .node = premises_.shape.name,
        .listen = config.listen,
        .cgroup = premises_.cgroups.of(premises_.shape.name, grant.attempt).path(),
        .scripts = {config.prolog, config.epilog, config.script_timeout},
        .trace = submission.spec.trace,
        .trace_folder = BlockSpool::folder_in(premises_.spool),
        .trace_buffer = config.trace_buffer};
    if (!launch.parts.empty() && launch.part == 0)
        errand.clearance_path = Claim::clearance_path(Claim::path(premises_.spool, grant.attempt));
    for (Part& part : errand.crew.parts) part.guaranteed = steady_cores(launch, part);
    const auto expand = [&](std::string& file, bool& is_shared) {
        if (file.empty()) return;
        const auto path_of = [&](JobId job) {
            return output_path(file, submission, job, premises_.shape.name);
        };
        is_shared =
            grant.attempt.number > 1 || submission.spec.program.appends ||
            (submission.span().count > 1 && path_of(submission.id) == path_of(submission.id + 1));
        file = path_of(grant.attempt.job);
    };
    expand(errand.program.output, errand.shares_output);
    expand(errand.program.error, errand.shares_error);
    if (std::string& input = errand.program.input; !input.empty())
        input = output_path(input, submission, grant.attempt.job, premises_.shape.name);
    return os::memory_file("errand", encode(errand));
}

Observation Host::regrant(const Grant& grant) {
    const auto resident = residents_.find(grant.attempt);
    if (resident == residents_.end()) return {grant.attempt};  // Its end has just been reported.
    return noted(resident->second.regrant(grant));
}

void Host::clear(const Clearance& clearance) {
    const auto resident = residents_.find(clearance.attempt);
    if (resident == residents_.end()) return;
    std::string ports;
    for (const std::uint16_t port : clearance.ports) ports += fmt::format("{} ", port);
    os::write_file(Claim::clearance_path(Claim::path(premises_.spool, clearance.attempt)),
                   ports + "\n");
    resident->second.poke();
}

void Host::renew(Instant confirmed_at) {
    if (confirmed_at < confirmed_at_ + least_renewal) return;
    confirmed_at_ = confirmed_at;
    for (const auto& [attempt, resident] : residents_) resident.renew(confirmed_at);
}

void Host::cancel(AttemptId attempt) {
    if (residents_.contains(attempt)) residents_.at(attempt).cancel();
}

void Host::warn(AttemptId attempt) {
    if (residents_.contains(attempt)) residents_.at(attempt).warn();
}

void Host::signal(const SignalOrder& order) {
    if (residents_.contains(order.attempt)) residents_.at(order.attempt).signal(order.signalling);
}

void Host::forget(AttemptId attempt) {
    claims_.remove(Claim::path(premises_.spool, attempt));
}

std::vector<Observation> Host::poll(Instant now) {
    std::vector<Observation> news;
    for (const AttemptId attempt : shepherds_.take_rings()) {
        const auto resident = residents_.find(attempt);
        if (resident != residents_.end()) news.push_back(noted(resident->second.glance()));
    }
    if (now >= next_tidying_) {
        shepherds_.tidy(now);
        claims_.clear();
        std::erase_if(vacated_, [](const Cgroup& cgroup) { return cgroup.remove(); });
        next_tidying_ = now + tidying_interval;
    }
    const auto is_due = [&](const Resident& resident) { return resident.next_inspection() <= now; };
    std::ranges::move(inspect_if(is_due, now), std::back_inserter(news));
    return news;
}

Instant Host::next_poll() const {
    Instant next = next_tidying_;
    for (const auto& [attempt, resident] : residents_)
        next = std::min(next, resident.next_inspection());
    return next;
}

std::vector<Observation> Host::inspect() {
    return inspect_if(&Resident::is_malleable, Moment::now().steady);
}

std::vector<Observation> Host::inspect_if(const std::function<bool(const Resident&)>& is_wanted,
                                          Instant now) {
    std::optional<ProcessTree> tree;
    std::vector<Observation> news;
    for (auto next = residents_.begin(); next != residents_.end();) {
        Resident& resident = next++->second;
        if (!is_wanted(resident)) continue;
        if (!tree) tree = ProcessTree::read();
        news.push_back(noted(resident.inspect(*tree, now)));
    }
    return news;
}

Observation Host::noted(Observation seen) {
    if (seen.outcome) {
        auto entry = residents_.extract(seen.attempt);
        Shepherd shepherd = entry.mapped().release_shepherd();
        if (!shepherd.socket) {
            shepherds_.kill_orphans();
        } else if (seen.outcome->mishap != Mishap::node_lost) {  // That one may be about to exit.
            shepherds_.give_back(std::move(shepherd), Moment::now().steady);
        }
        Cgroup cgroup = premises_.cgroups.of(premises_.shape.name, seen.attempt);
        if (!cgroup.remove()) vacated_.push_back(std::move(cgroup));
    }
    return seen;
}

}  // namespace tercet

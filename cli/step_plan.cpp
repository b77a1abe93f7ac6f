#include "cli/step_plan.h"

#include <algorithm>
#include <numeric>

#include "common/parse.h"
#include "common/text.h"
#include "node_rm/steps/job_files.h"

namespace tercet {
namespace {

std::int32_t tasks_of(std::span<const Part> parts) {
    return std::accumulate(parts.begin(), parts.end(), 0,
                           [](std::int32_t sum, const Part& part) { return sum + part.tasks; });
}

std::int32_t cores_in(std::span<const Part> parts) {
    CoreCount cores;
    for (const Part& part : parts) cores += part.guaranteed;
    return cores.value();
}

page::Portion whole_of(const Part& part) {
    const auto cores = static_cast<std::uint16_t>(part.guaranteed.value());
    return {0, cores, cores};
}

/// So that any launcher in the step, ours or the command's own, keeps to its seats.
void direct_launchers(const SeatedStep& step, const Crew& crew, const std::string& folder,
                      Environment& environment) {
    std::vector<std::int32_t> tasks;
    tasks.reserve(step.seats.size());
    for (const Seat& seat : step.seats) tasks.push_back(seat.tasks);
    const std::string suffix = fmt::format(".{}", step.number);
    write_host_files(folder, suffix, crew, tasks);
    environment.inject_instead("HYDRA_HOST_FILE", folder + job_file::mpich_hosts + suffix);
    if (crew.parts.size() > 1) {
        environment.inject_instead("OMPI_MCA_orte_default_hostfile",
                                   folder + job_file::open_mpi_hosts + suffix);
    } else {
        environment.inject_instead("OMPI_MCA_orte_set_default_slots",
                                   std::to_string(tasks.front()));
    }
}

}  // namespace

std::int32_t count_in(const Environment& environment, std::string_view name) {
    return parse_count(environment.get(name).value_or("1"), max_width);
}

StepPlan::StepPlan(const StepWish& wish, const Crew& job, const Environment& environment)
    : among_(wish.among), whole_nodes_(wish.whole_nodes) {
    if (among_.empty()) {
        among_.resize(job.parts.size());
        std::iota(among_.begin(), among_.end(), 0);
    }
    for (const std::size_t part : among_) crew_.parts.push_back(job.parts.at(part));
    const std::int32_t jobs_tasks = tasks_of(crew_.parts);
    const std::int32_t cores = cores_in(crew_.parts);
    const bool names_cores = wish.cores_per_task.has_value();
    const std::int32_t top = names_cores ? wish.cores_per_task->max.value() : cores / jobs_tasks;
    shape(wish, std::min(top, cores));
    const bool is_like_the_job = shape_.tasks == jobs_tasks && !names_cores &&
                                 (wish.nodes == 0 || wish.nodes == std::ssize(among_));
    takes_all_ = is_like_the_job || !find_seats(shape_, vacant(crew_));

    // A malleable job may have more than it is sure of, and one step at a time can use that.
    const bool is_alone = job.parts.size() == 1;
    const std::int32_t most = is_alone ? count_in(environment, variable::max_cpus) : cores;
    const std::int32_t least = wish.cores_per_task.value_or(CoreRange{}).min.value();
    const bool is_possible = wish.nodes <= std::ssize(among_) &&
                             (wish.overcommits || (is_alone && shape_.tasks * least <= most));
    if (takes_all_ && !is_like_the_job && !is_possible) throw too_large(wish, most);

    if (whole_nodes_ && !is_like_the_job) {
        const std::vector<Seat> seats = own_seats_in(vacant(crew_)).value();
        const Seat& widest = *std::ranges::max_element(seats, {}, &Seat::tasks);
        team_ = std::max((is_alone ? most : widest.portion.count) / widest.tasks, 1);
    } else if (names_cores || shape_.cores_per_task < top || shape_.tasks > jobs_tasks) {
        const std::int32_t room = is_alone ? most / shape_.tasks : shape_.cores_per_task;
        team_ = std::max(names_cores ? std::min(top, room) : room, 1);
    }
}

void StepPlan::shape(const StepWish& wish, std::int32_t top) {
    const auto parts = static_cast<std::int32_t>(among_.size());
    const std::int32_t least = wish.cores_per_task.value_or(CoreRange{}).min.value();
    std::int32_t nodes = wish.nodes;
    std::int32_t tasks = tasks_of(crew_.parts);
    if (const auto each = wish.tasks_per_node) {
        if (nodes == 0) nodes = wish.tasks ? (*wish.tasks + *each - 1) / *each : parts;
        tasks = nodes * *each;
    } else if (nodes > 0) {
        tasks = tasks_of(std::span{crew_.parts}.first(std::min(nodes, parts)));
    }
    tasks = wish.tasks.value_or(tasks);

    const auto fit = [&](std::int32_t on) {
        shape_ = {tasks, top, on};
        while (shape_.cores_per_task > least && !find_seats(shape_, vacant(crew_)))
            --shape_.cores_per_task;
        shape_.cores_per_task = std::max(shape_.cores_per_task, least);
        return find_seats(shape_, vacant(crew_)).has_value();
    };
    if (nodes > 0 || !wish.spreads || !fit(std::min(parts, tasks))) fit(std::min(nodes, tasks));
}

InputError StepPlan::too_large(const StepWish& wish, std::int32_t most) const {
    const CoreCount cores = wish.cores_per_task.value_or(CoreRange{}).min * shape_.tasks;
    const std::int32_t nodes = std::max(wish.nodes, shape_.nodes);
    const std::string has =
        among_.size() == 1 ? fmt::format("{}{}", most, nodes > 1 ? " on one" : "")
                           : fmt::format("at most {} on each of {} nodes",
                                         crew_.parts.front().guaranteed.value(), among_.size());
    return InputError{
        fmt::format("The step asks for {}{}, but its job has {}.", to_string(cores),
                    nodes > 1 ? fmt::format(" on {} nodes", nodes) : "", has),
        "Lower -n, -c or -N, or ask for more in the job: --exclusive for whole nodes."};
}

std::optional<std::vector<Seat>> StepPlan::own_seats_in(Occupancy taken) const {
    if (takes_all_) {
        if (taken != vacant(crew_)) return std::nullopt;
        const Geometry even{.tasks = shape_.tasks,
                            .nodes = shape_.nodes > 0 && shape_.tasks != tasks_of(crew_.parts)
                                         ? shape_.nodes
                                         : static_cast<std::int32_t>(among_.size())};
        std::vector<Seat> seats(among_.size());
        for (std::int32_t node = 0; node < even.nodes; ++node)
            seats[node] = {even.part(node).tasks, whole_of(crew_.parts[node])};
        return seats;
    }
    for (std::vector<bool>& cores : taken) {
        if (whole_nodes_ && std::ranges::count(cores, true) > 0) cores.assign(cores.size(), true);
    }
    std::optional<std::vector<Seat>> seats = find_seats(shape_, taken);
    for (std::size_t node = 0; seats && whole_nodes_ && node < seats->size(); ++node) {
        if ((*seats)[node].tasks > 0) (*seats)[node].portion = whole_of(crew_.parts[node]);
    }
    return seats;
}

std::optional<std::vector<Seat>> StepPlan::seats_in(const Occupancy& taken) const {
    Occupancy own;
    for (const std::size_t part : among_) own.push_back(taken.at(part));
    const std::optional<std::vector<Seat>> found = own_seats_in(std::move(own));
    if (!found) return std::nullopt;
    std::vector<Seat> seats(taken.size());
    for (std::size_t index = 0; index < among_.size(); ++index)
        seats[among_[index]] = (*found)[index];
    return seats;
}

void settle_in(const SeatedStep& step, const Crew& crew, Environment& environment) {
    note_seats(step, environment);
    take_seat(crew.own, environment);
    hold_open_mpi_folder(environment);
    direct_launchers(step, crew, std::string{environment.get(variable::folder).value()},
                     environment);
}

}  // namespace tercet

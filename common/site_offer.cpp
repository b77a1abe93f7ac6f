#include "common/site_offer.h"

#include <algorithm>

#include "common/parse.h"
#include "common/text.h"

namespace tercet {
namespace {

InputError too_many_cores(const Geometry& geometry, const NodeShape& largest) {
    const std::int32_t cores = largest.cores.value();
    const std::int32_t each = geometry.cores_per_task.min.value();
    const std::int32_t fitting = cores / geometry.tasks;
    const std::string asked = geometry.tasks == 1
                                  ? fmt::format("{} cores a task were", each)
                                  : fmt::format("{} cores ({} tasks of {}) were",
                                                geometry.min_cores().value(), geometry.tasks, each);
    std::string remedy = fmt::format("Lower -n to {} or fewer: a job runs on one node.", cores);
    if (fitting == 1) remedy = fmt::format("Lower -c, or give a range such as -c 1-{}.", each);
    if (fitting > 1) {
        remedy = fmt::format("Lower -c, or give a range such as -c {}-{}.",
                             std::max(fitting / 4, 1), fitting);
    }
    return InputError{
        fmt::format("{} asked for, but the largest node ({}) has {}.", asked, largest.name, cores),
        remedy}
        .about(fitting > 0 ? "cpus-per-task" : "ntasks");
}

}  // namespace

Limits limits_for(const JobSpec& spec, const SiteOffer& offer) {
    Megabytes per_core = offer.default_memory_per_core;
    std::optional<Megabytes> whole_node;
    for (const NodeShape& shape : offer.shapes) {
        per_core = std::min(per_core, shape.memory / shape.cores.value());
        if (shape.cores < spec.geometry.min_cores()) continue;
        whole_node = std::min(whole_node.value_or(shape.memory), shape.memory);
    }

    Limits limits{.memory = spec.memory.value_or(per_core * spec.geometry.min_cores().value())};
    if (spec.memory == 0_mb) limits.memory = whole_node.value_or(0_mb);
    const Duration time = spec.time_limit.value_or(offer.default_time);
    if (time != unlimited) limits.time = time;
    return limits;
}

std::optional<InputError> misfit(const Geometry& geometry, Megabytes memory,
                                 std::span<const NodeShape> shapes) {
    if (shapes.empty()) return InputError{"The site has no nodes.", "Start them: tercet up"};

    const NodeShape* roomiest = nullptr;
    for (const NodeShape& shape : shapes) {
        if (shape.cores < geometry.min_cores()) continue;
        if (shape.memory >= memory) return std::nullopt;
        if (!roomiest || shape.memory > roomiest->memory) roomiest = &shape;
    }
    if (!roomiest) {
        return too_many_cores(geometry, *std::ranges::max_element(shapes, {}, &NodeShape::cores));
    }
    return InputError{fmt::format("{} of memory was asked for, but the largest node ({}) has {}.",
                                  to_string(memory), roomiest->name, to_string(roomiest->memory)),
                      fmt::format("Lower --mem to {}M or less.", roomiest->memory.value())}
        .about("mem");
}

}  // namespace tercet

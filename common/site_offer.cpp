#include "common/site_offer.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "common/parse.h"
#include "common/text.h"

namespace tercet {
namespace {

using Shapes = std::vector<const NodeShape*>;

template <typename Predicate>
Shapes those(const Shapes& shapes, Predicate holds) {
    Shapes kept;
    for (const NodeShape* shape : shapes) {
        if (holds(*shape)) kept.push_back(shape);
    }
    return kept;
}

Shapes all_of(std::span<const NodeShape> shapes) {
    Shapes all;
    for (const NodeShape& shape : shapes) all.push_back(&shape);
    return all;
}

InputError unsuitable(const Constraints& constraints, const Shapes& all) {
    const auto none_has = [&](auto holds) { return those(all, holds).empty(); };
    if (none_has([&](const NodeShape& node) { return has_features(node, constraints.features); })) {
        std::set<std::string> known;
        for (const NodeShape* node : all)
            known.insert(node->features.begin(), node->features.end());
        const std::vector<std::string> features{known.begin(), known.end()};
        return InputError{fmt::format("No node has {}.", in_quotes(constraints.features)),
                          features.empty() ? "The nodes have no features but their names."
                                           : "The features are: " + join(features, ", ")}
            .about("constraint");
    }
    for (const Devices& wanted : constraints.devices) {
        if (!none_has([&](const NodeShape& node) { return has_devices(node, wanted); })) continue;
        return InputError{fmt::format("No node has {}.", to_string(std::vector{wanted})),
                          "See what they have: tercet nodes"}
            .about("gres");
    }
    const std::int32_t threads = constraints.threads_per_core;
    if (none_has([&](const NodeShape& node) { return node.threads_per_core >= threads; })) {
        return InputError{fmt::format("No node has {} threads a core.", threads),
                          "Leave out --threads-per-core."}
            .about("threads-per-core");
    }
    return InputError{"No node has all of the features, devices and threads that were asked for.",
                      "See what they have: tercet nodes"};
}

InputError too_many_cores(const Geometry& geometry, const Shapes& shapes) {
    const NodeShape& largest =
        **std::ranges::max_element(shapes, {}, [](const NodeShape* node) { return node->cores; });
    const Geometry part = geometry.widest_part();
    const std::int32_t cores = largest.cores.value();
    const std::int32_t each = part.cores_per_task.min.value();
    const std::int32_t fitting = cores / part.tasks;
    const std::string asked =
        part.tasks == 1 ? fmt::format("{} cores a task were", each)
                        : fmt::format("{} cores ({} tasks of {}){} were", part.min_cores().value(),
                                      part.tasks, each, shapes.size() > 1 ? " a node" : "");
    std::string remedy = fmt::format("Lower -n to {} or fewer.", cores / each * geometry.nodes);
    if (fitting == 1) remedy = fmt::format("Lower -c, or give a range such as -c 1-{}.", each);
    if (fitting > 1) {
        remedy = fmt::format("Lower -c, or give a range such as -c {}-{}.",
                             std::max(fitting / 4, 1), fitting);
    }
    if (each <= cores && std::cmp_less(geometry.nodes, shapes.size())) remedy += " Or raise -N.";
    return InputError{
        fmt::format("{} asked for, but the largest node ({}) has {}.", asked, largest.name, cores),
        remedy}
        .about(fitting > 0 ? "cpus-per-task" : "ntasks");
}

InputError too_much_memory(Megabytes memory, const Shapes& shapes) {
    const NodeShape& roomiest =
        **std::ranges::max_element(shapes, {}, [](const NodeShape* node) { return node->memory; });
    return InputError{fmt::format("{} of memory was asked for, but the largest node ({}) has {}.",
                                  to_string(memory), roomiest.name, to_string(roomiest.memory)),
                      fmt::format("Lower --mem to {}M or less.", roomiest.memory.value())}
        .about("mem");
}

InputError explain_misfit(const Geometry& geometry, const Constraints& constraints,
                          Megabytes memory, const Shapes& all) {
    const CoreCount cores = geometry.widest_part().min_cores();
    const Shapes suitable =
        those(all, [&](const NodeShape& node) { return suits(node, constraints); });
    if (suitable.empty()) return unsuitable(constraints, all);
    const Shapes wide = those(suitable, [&](const NodeShape& node) { return node.cores >= cores; });
    if (wide.empty()) return too_many_cores(geometry, suitable);
    const Shapes roomy = those(wide, [&](const NodeShape& node) { return node.memory >= memory; });
    if (roomy.empty()) return too_much_memory(memory, wide);
    return InputError{
        fmt::format("The job needs {} nodes with {} and {} each, but the site has {}.",
                    geometry.nodes, to_string(cores), to_string(memory), roomy.size()),
        "Lower -N or -n. To see the nodes: tercet nodes"}
        .about("nodes");
}

}  // namespace

SiteOffer sample_of(const SiteOffer& offer, std::int32_t each) {
    SiteOffer sample{{}, offer.default_time, offer.default_memory_per_core};
    std::map<std::tuple<CoreCount, Megabytes, std::int32_t, std::string>, std::int32_t> taken;
    for (const NodeShape& node : offer.shapes) {
        if (++taken[{node.cores, node.memory, node.threads_per_core, to_string(node.devices)}] <=
            each)
            sample.shapes.push_back(node);
    }
    return sample;
}

Geometry laid_out(const JobSpec& spec, const SiteOffer& offer) {
    std::vector<CoreCount> sizes;
    for (const NodeShape& node : offer.shapes) {
        if (!suits(node, spec.constraints) || node.memory < spec.memory.value_or(0_mb)) continue;
        const std::int64_t fed = spec.memory_per_core && !spec.memory
                                     ? node.memory.value() / spec.memory_per_core->value()
                                     : node.cores.value();
        sizes.push_back(CoreCount::of(std::min<std::int64_t>(node.cores.value(), fed)));
    }
    std::ranges::sort(sizes, std::greater{});

    Geometry geometry = spec.geometry;
    geometry.nodes = std::max(spec.nodes, 1);
    const std::int32_t most = std::min({static_cast<std::int32_t>(sizes.size()), geometry.tasks,
                                        spec.nodes == 0 ? max_width : spec.most_nodes});
    while (geometry.nodes < most && geometry.widest_part().min_cores() > sizes[geometry.nodes - 1])
        ++geometry.nodes;
    if (geometry.exclusive && !sizes.empty()) {
        CoreRange& range = geometry.cores_per_task;
        range.max = std::clamp(sizes.front() / geometry.widest_part().tasks, range.min, range.max);
    }
    return geometry;
}

Limits limits_for(const JobSpec& spec, const SiteOffer& offer) {
    const CoreCount cores = spec.geometry.widest_part().min_cores();
    Megabytes per_core = offer.default_memory_per_core;
    std::optional<Megabytes> whole_node;
    for (const NodeShape& shape : offer.shapes) {
        if (!suits(shape, spec.constraints)) continue;
        per_core = std::min(per_core, shape.memory / shape.cores.value());
        if (shape.cores < cores) continue;
        whole_node = std::min(whole_node.value_or(shape.memory), shape.memory);
    }

    Limits limits{.memory = spec.memory.value_or(per_core * std::max(cores.value(), 1))};
    if (spec.memory_per_core && !spec.memory) {
        // A program needs no less for having fewer threads, so a range counts with its top.
        const Megabytes least = *spec.memory_per_core * std::max(cores.value(), 1);
        const Megabytes most =
            *spec.memory_per_core * spec.geometry.widest_part().max_cores().value();
        limits.memory = std::max(least, std::min(most, whole_node.value_or(most)));
    } else if (spec.memory == 0_mb || (spec.geometry.exclusive && !spec.memory)) {
        limits.memory = whole_node.value_or(0_mb);
    }
    const Duration time = spec.time_limit.value_or(offer.default_time);
    if (time != unlimited) limits.time = time;
    return limits;
}

std::optional<InputError> misfit(const Geometry& geometry, const Constraints& constraints,
                                 Megabytes memory, std::span<const NodeShape> shapes) {
    if (shapes.empty()) {
        return InputError{
            "The site has no nodes.",
            "Start them with 'tercet up', after 'tercet enrol' if they are other hosts."};
    }
    const CoreCount cores = geometry.widest_part().min_cores();
    std::int32_t missing = geometry.nodes;
    for (const NodeShape& node : shapes) {
        const bool fits = node.cores >= cores && node.memory >= memory && suits(node, constraints);
        if (fits && --missing == 0) return std::nullopt;
    }
    return explain_misfit(geometry, constraints, memory, all_of(shapes));
}

}  // namespace tercet

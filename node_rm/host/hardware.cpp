#include "node_rm/host/hardware.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <hwloc.h>

#include "common/error.h"
#include "common/os/files.h"
#include "common/text.h"
#include "node_rm/host/processes.h"

namespace tercet {
namespace {

using Handle = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Handle load(const std::string& description) {
    // The plugins find devices, and would load several times the agent's own size in libraries.
    ::setenv("HWLOC_PLUGINS_PATH", "", 1);
    hwloc_topology_t topology = nullptr;
    if (hwloc_topology_init(&topology) != 0) os::fail("start", "hwloc");
    Handle handle{topology, hwloc_topology_destroy};
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    if (!description.empty() && hwloc_topology_set_synthetic(topology, description.c_str()) != 0) {
        throw InputError{
            fmt::format("local.topology: hwloc cannot read {}.", in_quotes(description)),
            "Write it as \"package:2 numa:1 core:8 pu:2\"."};
    }
    if (hwloc_topology_load(topology) != 0) os::fail("read", "the machine's topology");
    return handle;
}

std::int32_t domain_of(hwloc_topology_t topology, hwloc_obj_type_t type, hwloc_obj_t core) {
    const hwloc_obj* domain =
        hwloc_get_next_obj_covering_cpuset_by_type(topology, core->cpuset, type, nullptr);
    return domain ? static_cast<std::int32_t>(domain->logical_index) : 0;
}

}  // namespace

Hardware discover_hardware(const std::string& description) {
    const Handle handle = load(description);
    hwloc_topology_t topology = handle.get();
    Hardware hardware{
        .topology = {.virtual_cpus = hwloc_topology_is_thissystem(topology) == 0},
        .allowed = binding_of(0),
        .memory = Megabytes::of(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE) >> 20)};

    const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    for (hwloc_obj_t object = hwloc_get_obj_by_depth(topology, depth, 0); object;
         object = object->next_cousin) {
        Core core{.place = {domain_of(topology, HWLOC_OBJ_PACKAGE, object),
                            domain_of(topology, HWLOC_OBJ_NUMANODE, object),
                            domain_of(topology, HWLOC_OBJ_L3CACHE, object)}};
        for (int cpu = hwloc_bitmap_first(object->cpuset); cpu >= 0;
             cpu = hwloc_bitmap_next(object->cpuset, cpu)) {
            if (hardware.topology.virtual_cpus || std::ranges::count(hardware.allowed, cpu) > 0) {
                core.cpus.push_back(cpu);
            }
        }
        core.real_cpus = core.cpus;
        if (!core.cpus.empty()) hardware.topology.cores.push_back(std::move(core));
    }
    if (hardware.topology.cores.empty()) throw Error{"hwloc found no core that we may run on."};
    return hardware;
}

std::string boot_id() {
    const std::string path = "/proc/sys/kernel/random/boot_id";
    const auto text = os::try_read_file(path);
    if (!text) os::fail("read", path);
    return std::string{trim(*text)};
}

}  // namespace tercet

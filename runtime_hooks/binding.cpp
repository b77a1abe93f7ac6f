// The binding rules. `bind_rank` runs before libc has started, hence its bare system calls.
#include "runtime_hooks/binding.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "runtime_hooks/environment.h"
#include "runtime_hooks/job_page.h"
#include "runtime_hooks/slot.h"

namespace tercet::hooks {
namespace {

CpuSet current_cpus() {
    std::array<cpu_set_t, CpuSet::bytes / sizeof(cpu_set_t)> mask{};
    syscall(SYS_sched_getaffinity, 0, CpuSet::bytes, mask.data());
    return {mask.data(), CpuSet::bytes};
}

}  // namespace

CpuSet grant(const page::Page& page, const OwnShare& share, const CpuSet& wanted) {
    if (page.malleable != 0) return share.cpus;
    const CpuSet within = wanted & share.cpus;
    return within.empty() ? share.cpus : within;
}

void bind_rank(page::Page& page) {
    // The mask that a rank first comes with is the launcher's choice. A later one is the user's,
    // as in `mpirun taskset -c 3 ./app`.
    const CpuSet wanted = continues_a_rank(page) ? current_cpus() : CpuSet{};
    bind(page, wanted, [](const CpuSet& cpus) {
        return syscall(SYS_sched_setaffinity, 0, CpuSet::bytes, cpus.mask()) == 0;
    });
}

void show_room_to_grow(cpu_set_t* mask, std::size_t size) {
    long missing = long{launch_team().value_or(0)} - CPU_COUNT_S(size, mask);
    if (missing <= 0) return;
    page::Page* page = job_page();
    if (page == nullptr || page->malleable == 0 || !read_share(*page)) return;

    // Which CPUs we add does not matter, since `grant` ignores the places that libgomp makes of
    // them. They are real ones, so that it still holds back when virtual CPUs crowd the machine.
    const long machine = sysconf(_SC_NPROCESSORS_ONLN);
    for (long cpu = 0; cpu < machine && missing > 0; ++cpu) {
        if (CPU_ISSET_S(cpu, size, mask)) continue;
        CPU_SET_S(cpu, size, mask);
        --missing;
    }
}

}  // namespace tercet::hooks

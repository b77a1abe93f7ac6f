#include "node_rm/host/shared_page.h"

#include <algorithm>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/os/files.h"

namespace tercet {
namespace {

constexpr int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
static_assert(page::max_cores >= max_node_cores && page::max_ranks >= max_node_cores);

}  // namespace

void SharedPage::Unmap::operator()(page::Page* page) const {
    ::munmap(page, sizeof *page);
}

os::Fd SharedPage::create_file() {
    os::Fd file = os::memory_file("tercet-page", "");
    if (::ftruncate(file.get(), sizeof(page::Page)) != 0 ||
        ::fcntl(file.get(), F_ADD_SEALS, seals) != 0) {
        os::fail("prepare", "a job's shared page");
    }
    return file;
}

std::optional<SharedPage> SharedPage::map(const os::Fd& file) {
    struct stat status{};
    const int found_seals = ::fcntl(file.get(), F_GET_SEALS);
    if (found_seals < 0 || (found_seals & seals) != seals || ::fstat(file.get(), &status) != 0 ||
        status.st_size != sizeof(page::Page)) {
        return std::nullopt;
    }
    void* memory =
        ::mmap(nullptr, sizeof(page::Page), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (memory == MAP_FAILED) return std::nullopt;
    return SharedPage{static_cast<page::Page*>(memory)};
}

void SharedPage::publish(const Grant& grant, const Topology& topology, pid_t shepherd) {
    page_->magic = page::magic;
    page_->version = page::version;
    page_->shepherd = shepherd;
    page_->malleable = grant.malleable;

    const std::uint32_t generation = page_->generation.load() + 1;
    page::Plan& plan = page_->plans[generation % 2];
    const auto cores = static_cast<std::uint32_t>(grant.pool.size());
    plan.core_count = cores;
    for (std::uint32_t i = 0; i < cores; ++i) {
        const CpuList& cpus = topology.cores.at(grant.pool[i]).real_cpus;
        const std::size_t count = std::min<std::size_t>(cpus.size(), page::max_cpus_per_core);
        plan.cores[i].cpu_count = static_cast<std::uint16_t>(count);
        std::copy_n(cpus.begin(), count, plan.cores[i].cpus.begin());
    }
    plan.rank_count = grant.tasks;
    for (std::uint32_t rank = 0; rank < grant.tasks; ++rank) {
        plan.shares.at(rank) = page::equal_share(cores, grant.tasks, rank);
    }
    page_->generation.store(generation);
}

std::vector<Registration> SharedPage::registrations() const {
    std::vector<Registration> found;
    const std::uint32_t used = std::min(page_->tickets.load(), page::max_slots);
    for (const page::Slot& slot : std::span{page_->slots}.first(used)) {
        const pid_t pid = slot.pid.load();
        if (pid <= 0) continue;
        found.push_back(
            {pid, slot.ticket, {slot.rank, slot.local_rank, slot.local_ranks}, slot.team.load()});
    }
    return found;
}

}  // namespace tercet

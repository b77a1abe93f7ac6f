#include "common/os/limits.h"

#include <algorithm>
#include <array>

#include <sys/resource.h>

namespace tercet::os {
namespace {

/// Jobs are stored with their limits in this order: only append.
constexpr std::array resources{RLIMIT_STACK, RLIMIT_CORE, RLIMIT_MEMLOCK, RLIMIT_NOFILE,
                               RLIMIT_AS,    RLIMIT_DATA, RLIMIT_FSIZE};

}  // namespace

SoftLimits soft_limits() {
    SoftLimits limits;
    for (const auto resource : resources) {
        rlimit limit{};
        ::getrlimit(resource, &limit);
        limits.push_back(limit.rlim_cur);
    }
    return limits;
}

void set_soft_limits(const SoftLimits& limits) {
    for (std::size_t i = 0; i < std::min(limits.size(), resources.size()); ++i) {
        rlimit limit{};
        if (::getrlimit(resources[i], &limit) != 0 || limit.rlim_cur == limits[i]) continue;
        limit.rlim_cur = std::min(limits[i], limit.rlim_max);
        ::setrlimit(resources[i], &limit);
    }
}

}  // namespace tercet::os

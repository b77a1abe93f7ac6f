// Prunes a site's store, whether the site has its own scheduler or another batch system.
#pragma once

#include "common/store/pruner.h"

namespace tercet {

class SitePruner final : public Pruner {
public:
    using Pruner::Pruner;

private:
    bool is_needed(const Submission& submission) const override;
    void forget(JobSpan jobs) override;
    void forget(const Submission& submission) override;
    bool tidy(TimePoint before) override;

    std::uint64_t charges_summed_ = 0;  ///< Up to this row.
};

}  // namespace tercet

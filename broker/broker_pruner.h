// Prunes the broker's store.
#pragma once

#include "common/store/pruner.h"

namespace tercet {

class BrokerPruner final : public Pruner {
public:
    using Pruner::Pruner;

private:
    bool may_prune() const override;
    bool is_needed(const Submission& submission) const override;
    void forget(JobSpan jobs) override;
    void forget(const Submission& submission) override;
    bool tidy(TimePoint before) override;

    JobId next_of_members_;
};

}  // namespace tercet

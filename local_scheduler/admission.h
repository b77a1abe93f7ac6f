// Whether a job may start on a node now, and with how many cores.
#pragma once

#include <optional>

#include "bus/node_messages.h"
#include "common/config.h"

namespace tercet {

struct Admitted {
    Demand demand;
    CoreCount expected;  ///< The cores that it is likely to start with.
};

/// Absent if the job's minimum or its memory does not fit in `load`.
std::optional<Admitted> admit(Admission rule, const Job& job, const Submission& submission,
                              const NodeLoad& load);

}  // namespace tercet

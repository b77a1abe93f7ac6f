// A second opinion on dependencies, from the broker's records and from what really ran.
#pragma once

#include "common/store/job_store.h"
#include "tests/simulation/world.h"

namespace tercet::simulation {

bool dependency_holds(const Submission& job, const JobStore& broker, const World& world);
bool dependency_is_hopeless(const Submission& job, const JobStore& broker);
/// It was on record as lost before its node came back and said that it had completed.
bool was_revived(const Job& job);

}  // namespace tercet::simulation

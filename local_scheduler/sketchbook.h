// The sketches in a site's store. Any of them may be dropped: its submission is then read instead.
#pragma once

#include <vector>

#include "common/job.h"
#include "common/policy.h"
#include "common/store/database.h"
#include "local_scheduler/gist.h"

namespace tercet {

class Sketchbook {
public:
    explicit Sketchbook(Database& database) : database_(database) {}

    /// `source` is where its run times came from.
    void put(const Sketch& sketch, Estimates source);
    void drop(JobId submission);
    /// Those from `source` of the submissions of `jobs`, of which there are some, in order.
    std::vector<Sketch> find(const std::vector<Job>& jobs, Estimates source) const;

private:
    Database& database_;
};

}  // namespace tercet

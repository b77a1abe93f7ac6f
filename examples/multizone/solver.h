// One rank's zones, and the time step that advances them.
//
// It is safe to resize: no region knows its team's size, and no thread keeps data between regions.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "examples/multizone/options.h"
#include "examples/multizone/team_report.h"
#include "examples/multizone/zone.h"

namespace multizone {

struct World {
    int rank = 0;
    int ranks = 1;
};

class Solver {
public:
    Solver(const Options& options, World world);

    /// Collective. Exchanges the zones' edges, then sweeps each zone's rows and its columns.
    void step();

    std::int64_t steps() const { return steps_; }
    /// Whether every cell has been right after every step. Looking only at the end would not do:
    /// diffusion wears an early mistake away.
    bool exact() const { return exact_; }

private:
    void exchange_edges();
    void sweep_rows(Zone& zone, const Sweep& sweep);
    void sweep_columns(Zone& zone, const Sweep& sweep);
    /// Calls `solve` on each line, the serial share first, and adds up what it returns.
    int for_each_line(int lines, auto solve);

    World world_;
    double serial_share_;
    Fault fault_;
    int solves_per_sweep_ = 1;
    std::vector<Zone> zones_;
    std::optional<TeamReport> report_;
    std::int64_t steps_ = 0;
    bool exact_ = true;
};

}  // namespace multizone

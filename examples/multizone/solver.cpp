// A longer region solves each line more often rather than using a larger grid, so that the zones
// stay in cache and the program scales with cores, not with memory bandwidth.
#include "examples/multizone/solver.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <mpi.h>

namespace multizone {
namespace {

constexpr std::chrono::duration<double, std::nano> nominal_time_per_cell{5};
constexpr double most_cells_in_average_zone = 160 * 160;
constexpr double widest_to_narrowest_zone = 2;

/// Falls evenly from the first of `count` to the last, which has 1 / `ratio` of it. The mean is 1.
double weight(int index, int count, double ratio) {
    if (count == 1) return 1;
    return (ratio - (ratio - 1) * index / (count - 1)) * 2 / (ratio + 1);
}

std::vector<Extent> lay_out(const Options& options, World world, int side) {
    std::vector<Extent> own;
    int ring_columns = 0;
    for (int rank = 0; rank < world.ranks; ++rank) {
        for (int zone = 0; zone < options.zones_per_rank; ++zone) {
            const double width = side * weight(rank, world.ranks, options.imbalance) *
                                 weight(zone, options.zones_per_rank, widest_to_narrowest_zone);
            const int columns = std::max(1, static_cast<int>(std::lround(width)));
            if (rank == world.rank) {
                own.push_back({.first_column = ring_columns, .columns = columns, .rows = side});
            }
            ring_columns += columns;
        }
    }
    for (Extent& extent : own) extent.ring_columns = ring_columns;
    return own;
}

std::vector<double> pass_round(std::vector<double> edge, int to, int from) {
    MPI_Sendrecv_replace(edge.data(), static_cast<int>(edge.size()), MPI_DOUBLE, to, 0, from, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return edge;
}

}  // namespace

Solver::Solver(const Options& options, World world)
    : world_(world),
      serial_share_(options.serial_share),
      fault_(world.rank == world.ranks - 1 ? options.fault : Fault::none) {
    const double cells = options.region / nominal_time_per_cell;
    solves_per_sweep_ = static_cast<int>(std::ceil(cells / most_cells_in_average_zone));
    const int side = static_cast<int>(std::lround(std::sqrt(cells / solves_per_sweep_)));
    for (const Extent& extent : lay_out(options, world, side)) zones_.emplace_back(extent);
    if (options.report_teams) report_.emplace(world.rank);
}

int Solver::for_each_line(int lines, auto solve) {
    const int serial_lines = static_cast<int>(std::lround(lines * serial_share_));
    int sum = 0;
    for (int line = 0; line < serial_lines; ++line) sum += solve(line);

    if (report_) report_->before_region();
#pragma omp parallel reduction(+ : sum)
    {
        if (report_) report_->count_this_thread();
#pragma omp for schedule(static) nowait
        for (int line = serial_lines; line < lines; ++line) sum += solve(line);
    }
    if (report_) report_->after_region();
    return sum;
}

void Solver::exchange_edges() {
    for (std::size_t i = 1; i < zones_.size(); ++i) {
        zones_[i].set_halo(Side::west, zones_[i - 1].edge(Side::east));
        zones_[i - 1].set_halo(Side::east, zones_[i].edge(Side::west));
    }
    const int east = (world_.rank + 1) % world_.ranks;
    const int west = (world_.rank + world_.ranks - 1) % world_.ranks;
    zones_.front().set_halo(Side::west, pass_round(zones_.back().edge(Side::east), east, west));
    zones_.back().set_halo(Side::east, pass_round(zones_.front().edge(Side::west), west, east));
}

void Solver::sweep_rows(Zone& zone, const Sweep& sweep) {
    const Fault fault = std::exchange(fault_, Fault::none);
    for_each_line(zone.rows(), [&](int row) {
        const Fault mistake = row == zone.rows() / 2 ? fault : Fault::none;
        if (mistake != Fault::skip_row) zone.solve_row(row, sweep);
        if (mistake == Fault::double_row) zone.solve_row(row, sweep);
        return 0;
    });
}

void Solver::sweep_columns(Zone& zone, const Sweep& sweep) {
    // Counting the good columns, not the bad, also catches one that no thread visited.
    const int exact_columns = for_each_line(zone.columns(), [&](int column) {
        zone.solve_column(column, sweep);
        return zone.column_is_exact(column, sweep.level_after()) ? 1 : 0;
    });
    exact_ = exact_ && exact_columns == zone.columns();
}

void Solver::step() {
    // The level climbs from 0 to 2 in one step and comes back in the next, so it never grows large.
    const bool heating = steps_ % 2 == 0;
    const double rise = (heating ? 1.0 : -1.0) / solves_per_sweep_;
    const Sweep rows{.level = heating ? 0.0 : 2.0, .rise = rise, .solves = solves_per_sweep_};
    const Sweep columns{.level = rows.level_after(), .rise = rise, .solves = solves_per_sweep_};

    exchange_edges();
    for (Zone& zone : zones_) {
        sweep_rows(zone, rows);
        sweep_columns(zone, columns);
    }
    ++steps_;
}

}  // namespace multizone

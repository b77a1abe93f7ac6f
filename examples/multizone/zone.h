// One rectangular zone of the grid, and the implicit solves along its rows and columns.
//
// The zones lie side by side in a ring. The heat source is chosen so that the discrete solution is
// known exactly: cos(kx x) sin(ky y) plus a level, which each solve of a line raises by `rise`. So
// a line that is solved once too often, or not at all, is off by a whole `rise`.
#pragma once

#include <vector>

namespace multizone {

struct Extent {
    int first_column = 0;  ///< In the ring.
    int columns = 0;
    int ring_columns = 0;
    int rows = 0;
};

/// One pass over all the rows or all the columns.
struct Sweep {
    double level = 0;  ///< Before it.
    double rise = 0;
    int solves = 0;  ///< Of each line.

    double level_after() const { return level + rise * solves; }
};

enum class Side { west, east };

class Zone {
public:
    /// Starts at the exact solution for level 0.
    explicit Zone(Extent extent);

    int rows() const { return extent_.rows; }
    int columns() const { return extent_.columns; }

    std::vector<double> edge(Side side) const;
    /// Takes the edge of the neighbour on `side`, as it is before a sweep of the rows.
    void set_halo(Side side, std::vector<double> values);

    // Different lines of one sweep may be solved at the same time.
    void solve_row(int row, const Sweep& sweep);
    void solve_column(int column, const Sweep& sweep);

    bool column_is_exact(int column, double level) const;

private:
    Extent extent_;
    std::vector<double> cells_;
    std::vector<double> west_halo_;
    std::vector<double> east_halo_;
    std::vector<double> wave_x_;
    std::vector<double> wave_y_;
    double curvature_x_;
    double curvature_y_;
    std::vector<double> inverse_pivots_;
};

}  // namespace multizone

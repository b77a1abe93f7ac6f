// A solve is one backward Euler step along a line, by the Thomas algorithm:
//     (1 + 2r) v[i] - r (v[i-1] + v[i+1]) = u[i] + source[i]
#include "examples/multizone/zone.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>

namespace multizone {
namespace {

constexpr double diffusion = 0.5;  // r
constexpr double tolerance = 1e-9;

struct Line {
    double* first;
    std::ptrdiff_t stride;
    std::span<const double> wave;

    double& operator[](std::ptrdiff_t i) const { return first[i * stride]; }
};

/// The source is `rise + amplitude * wave`. `before` and `after` are the new values past its ends.
void solve(const Line& line, std::span<const double> inverse_pivots, double rise, double amplitude,
           double before, double after) {
    const std::ptrdiff_t size = std::ssize(line.wave);
    double carried = before;
    for (std::ptrdiff_t i = 0; i < size; ++i) {
        const double known = line[i] + rise + amplitude * line.wave[i];
        carried = known * inverse_pivots[i] + diffusion * inverse_pivots[i] * carried;
        line[i] = carried;
    }
    carried = after;
    for (std::ptrdiff_t i = size - 1; i >= 0; --i) {
        carried = line[i] + diffusion * inverse_pivots[i] * carried;
        line[i] = carried;
    }
}

/// A wave's second difference is minus this times itself.
double curvature(double wave_number) {
    return 2 - 2 * std::cos(wave_number);
}

}  // namespace

Zone::Zone(Extent extent) : extent_(extent) {
    const double kx = 2 * std::numbers::pi / extent.ring_columns;
    const double ky = std::numbers::pi / (extent.rows + 1);
    curvature_x_ = curvature(kx);
    curvature_y_ = curvature(ky);
    for (int x = 0; x < columns(); ++x) wave_x_.push_back(std::cos(kx * (extent.first_column + x)));
    for (int y = 0; y < rows(); ++y) wave_y_.push_back(std::sin(ky * (y + 1)));
    for (const double y : wave_y_) {
        for (const double x : wave_x_) cells_.push_back(x * y);
    }

    double inverse = 0;
    for (int i = 0; i < std::max(rows(), columns()); ++i) {
        inverse = 1 / (1 + 2 * diffusion - diffusion * diffusion * inverse);
        inverse_pivots_.push_back(inverse);
    }
}

std::vector<double> Zone::edge(Side side) const {
    std::vector<double> values(rows());
    const int column = side == Side::west ? 0 : columns() - 1;
    for (int row = 0; row < rows(); ++row) values[row] = cells_[row * columns() + column];
    return values;
}

void Zone::set_halo(Side side, std::vector<double> values) {
    (side == Side::west ? west_halo_ : east_halo_) = std::move(values);
}

void Zone::solve_row(int row, const Sweep& sweep) {
    const Line line{&cells_[std::ptrdiff_t{row} * columns()], 1, wave_x_};
    const double amplitude = diffusion * curvature_x_ * wave_y_[row];
    for (int done = 1; done <= sweep.solves; ++done) {
        // The halo is from before the sweep, but we know how far the neighbour has risen since.
        const double risen = sweep.rise * done;
        solve(line, inverse_pivots_, sweep.rise, amplitude, west_halo_[row] + risen,
              east_halo_[row] + risen);
    }
}

void Zone::solve_column(int column, const Sweep& sweep) {
    // A copy, so that threads on neighbouring columns do not fight over cache lines in each solve.
    const Line home{&cells_[column], columns(), wave_y_};
    std::vector<double> copy(rows());
    for (int row = 0; row < rows(); ++row) copy[row] = home[row];

    const double amplitude = diffusion * curvature_y_ * wave_x_[column];
    for (int done = 1; done <= sweep.solves; ++done) {
        const double wall = sweep.level + sweep.rise * done;
        solve({copy.data(), 1, wave_y_}, inverse_pivots_, sweep.rise, amplitude, wall, wall);
    }
    for (int row = 0; row < rows(); ++row) home[row] = copy[row];
}

bool Zone::column_is_exact(int column, double level) const {
    bool exact = true;
    for (int row = 0; row < rows(); ++row) {
        const double error = cells_[row * columns() + column] - wave_x_[column] * wave_y_[row];
        exact &= std::abs(error - level) <= tolerance;
    }
    return exact;
}

}  // namespace multizone

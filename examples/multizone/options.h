// The command line.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>

namespace multizone {

/// A deliberate mistake, of the kind that a badly resized team makes.
enum class Fault { none, skip_row, double_row };

struct Options {
    std::int64_t steps = 200;
    std::optional<std::filesystem::path> until;
    int zones_per_rank = 4;
    double imbalance = 1;
    double serial_share = 0;
    std::chrono::duration<double, std::micro> region{1000};
    Fault fault = Fault::none;
    bool report_teams = false;
    bool help = false;
};

struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

extern const char* const usage;

/// `arguments` leaves out the program's name. Throws `UsageError`.
Options parse_options(std::span<char* const> arguments);

}  // namespace multizone

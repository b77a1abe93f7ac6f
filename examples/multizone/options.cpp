// Parsed without a library, so that the example builds wherever there is an MPI compiler.
#include "examples/multizone/options.h"

#include <charconv>
#include <sstream>
#include <string>
#include <utility>

namespace multizone {

const char* const usage = R"(Usage: [mpirun] multizone [OPTIONS]

Solves the heat equation on a ring of uneven zones, and checks every step against the exact answer.

  --steps N        Run N steps (default 200).
  --until FILE     Instead, keep stepping until FILE exists.
  --zones N        Zones a rank (default 4). A step has two parallel regions a zone.
  --imbalance X    Give the first rank X times the work of the last (default 1).
  --serial X       Do this share of the work, 0 to 1, outside parallel regions (default 0).
  --region-us X    Make an average zone's sweep take roughly X microseconds on one thread
                   (default 1000). The work is fixed, so the time depends on the machine.
  --report-teams   Print a line when the team or its CPUs differ from the previous region's.
  --fault KIND     Get one row wrong, to see the check fail: skip-row or double-row.
  --help           Print this.

Exit status: 0 if the answer verifies, 1 if it does not, 2 for wrong usage.
)";

namespace {

/// An option, and the arguments after it from which it may take a value.
struct Cursor {
    std::string name;
    std::optional<std::string> attached;  ///< What followed `=`.
    std::span<char* const>& rest;

    std::string text() {
        if (attached) return *std::exchange(attached, std::nullopt);
        if (rest.empty()) throw UsageError(name + " needs a value.");
        const char* value = rest.front();
        rest = rest.subspan(1);
        return value;
    }

    template <typename Number>
    Number number(Number low, Number high) {
        const std::string value = text();
        Number parsed{};
        const char* end = value.data() + value.size();
        const auto result = std::from_chars(value.data(), end, parsed);
        if (result.ec == std::errc{} && result.ptr == end && parsed >= low && parsed <= high) {
            return parsed;
        }
        std::ostringstream message;
        message.precision(12);
        message << name << " takes a " << (std::is_integral_v<Number> ? "whole " : "")
                << "number from " << low << " to " << high << ", not '" << value << "'.";
        throw UsageError(message.str());
    }
};

Cursor take_option(std::span<char* const>& arguments) {
    const std::string word = arguments.front();
    arguments = arguments.subspan(1);
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) return {word, std::nullopt, arguments};
    return {word.substr(0, equals), word.substr(equals + 1), arguments};
}

Fault parse_fault(const std::string& kind) {
    if (kind == "skip-row") return Fault::skip_row;
    if (kind == "double-row") return Fault::double_row;
    throw UsageError("--fault takes skip-row or double-row, not '" + kind + "'.");
}

void apply(Cursor& option, Options& options) {
    if (option.name == "--steps") {
        options.steps = option.number<std::int64_t>(1, 1'000'000'000);
    } else if (option.name == "--until") {
        options.until = option.text();
    } else if (option.name == "--zones") {
        options.zones_per_rank = option.number(1, 256);
    } else if (option.name == "--imbalance") {
        options.imbalance = option.number(1.0, 100.0);
    } else if (option.name == "--serial") {
        options.serial_share = option.number(0.0, 1.0);
    } else if (option.name == "--region-us") {
        options.region = decltype(options.region){option.number(10.0, 1e7)};
    } else if (option.name == "--fault") {
        options.fault = parse_fault(option.text());
    } else if (option.name == "--report-teams") {
        options.report_teams = true;
    } else if (option.name == "--help" || option.name == "-h") {
        options.help = true;
    } else {
        throw UsageError("there is no option '" + option.name + "'.");
    }
    if (option.attached) throw UsageError(option.name + " takes no value.");
}

}  // namespace

Options parse_options(std::span<char* const> arguments) {
    Options options;
    bool has_steps = false;
    while (!arguments.empty()) {
        Cursor option = take_option(arguments);
        apply(option, options);
        has_steps = has_steps || option.name == "--steps";
    }
    if (options.until && options.until->empty()) throw UsageError("--until needs a file name.");
    if (options.until && has_steps) throw UsageError("give --steps or --until, not both.");
    return options;
}

}  // namespace multizone

// Finds a program's main loop in the sequence of its regions and MPI calls, in constant time a
// call.
//
// Any pair of consecutive calls is a landmark. One that comes round twice with the same calls in
// between has found a loop. Those calls are compared by the sum of their hashes, so no history is
// kept, a period may have any length, and a loop has one pattern wherever it is entered.
#pragma once

#include <array>
#include <cstdint>

namespace tercet::hooks {

enum class CallKind : std::uint8_t { region, mpi };

/// The start of an iteration.
struct Boundary {
    std::uint32_t pattern = 0;
    bool ends_iteration = false;  ///< Whether one of the same pattern began at the last boundary.

    bool operator==(const Boundary&) const = default;
};

class LoopDetector {
public:
    /// Whether the call starts an iteration. `identity` is the same whenever the program is at the
    /// same place.
    ///
    /// An optional `Boundary` would stall the processor: GCC stores it in parts and loads it whole.
    bool on_call(CallKind kind, std::uint64_t identity);
    /// Just after a call that starts an iteration.
    Boundary boundary() const { return {static_cast<std::uint32_t>(loop_.body.sum), has_ended_}; }

    /// The calls in the iteration that has just ended, if it had the loop's own. Otherwise 0.
    std::uint64_t exact_period() const;
    /// In place of so many more such iterations, after several with the same calls in one order.
    void repeat(std::uint64_t iterations);

private:
    /// Running totals, or the difference between two of them.
    struct Tally {
        std::uint64_t sum = 0;
        std::uint64_t calls = 0;
        std::uint64_t mpi_calls = 0;
        std::uint64_t repeats = 0;  ///< Exact iterations of whichever loop was followed.

        bool has_mpi() const { return mpi_calls != 0; }
        bool has_regions() const { return mpi_calls != calls; }
        bool lacks_a_kind_in(const Tally& other) const;
        void add(const Tally& other, std::uint64_t times);
    };

    struct Landmark {
        std::uint64_t key = 0;
        Tally seen_at;
        std::uint64_t round = 0;  ///< The sum of the calls between its last two sightings.
    };
    using Landmarks = std::array<std::array<Landmark, 4>, 256>;

    struct Loop {
        std::uint64_t landmark = 0;
        Tally body;
        std::uint64_t repeats = 0;
        std::uint64_t sum_at_boundary = 0;
        std::uint64_t calls_at_repeat = 0;
        bool announced = false;

        std::uint64_t calls() const { return repeats * body.calls; }
    };

    struct Sighting {
        Tally round;
        bool repeated = false;
    };

    Sighting sight(Landmarks& landmarks, std::uint64_t key);
    bool consider(std::uint64_t landmark, const Tally& body);
    bool is_main_loop_in(const Loop& loop, const Tally& period) const;
    bool is_lost() const;
    bool pass_boundary();
    bool announce();

    Tally now_;
    std::uint64_t previous_call_ = 0;
    bool has_ended_ = false;  ///< Whether the latest boundary ended an iteration.
    Loop loop_;               ///< Its body is empty until one is found.
    /// The greatest of the loops lately left. An odd iteration may hold a loop of its own.
    Loop earlier_;
    Landmarks pairs_{};
    Landmarks rounds_{};
};

}  // namespace tercet::hooks

#include "runtime_hooks/groove.h"

#include <memory>
#include <random>
#include <vector>

#include <gtest/gtest.h>

namespace tercet::hooks::test {
namespace {

/// Makes up a program of nested loops with odd iterations, and tells both of each call.
class Twins {
public:
    explicit Twins(unsigned seed) : random_(seed) {}

    void run() {
        const Calls outer = some_calls(6);
        const std::vector<Calls> loops{some_calls(4), some_calls(12), some_calls(1500)};
        const std::size_t length = 1 + below(6000);
        const bool is_regular = below(2) == 0;
        for (int step = 0; step < 6; ++step) {
            const Calls& loop = loops[is_regular ? length % loops.size() : below(loops.size())];
            const std::size_t count = is_regular ? length : below(9000);
            for (std::size_t call = 0; call < count; ++call) tell(loop[call % loop.size()]);
            for (const std::uint64_t call : outer) tell(call);
        }
    }

    int calls = 0;
    int calls_at_rest = 0;
    int disagreements = 0;

private:
    using Calls = std::vector<std::uint64_t>;

    std::size_t below(std::size_t bound) { return random_() % bound; }

    Calls some_calls(std::size_t most) {
        Calls made(1 + below(most));
        for (std::uint64_t& call : made) call = below(10);
        return made;
    }

    void tell(std::uint64_t call) {
        const CallKind kind = call < 3 ? CallKind::mpi : CallKind::region;
        ++calls;
        if (groove_->is_resting()) ++calls_at_rest;
        const bool starts = detector_->on_call(kind, call);
        if (groove_->on_call(kind, call) != starts) ++disagreements;
        if (starts && groove_->boundary() != detector_->boundary()) ++disagreements;
    }

    std::mt19937 random_;
    std::unique_ptr<Groove> groove_ = std::make_unique<Groove>();
    std::unique_ptr<LoopDetector> detector_ = std::make_unique<LoopDetector>();
};

TEST(Groove, FindsTheBoundariesThatTheDetectorWouldAlone) {
    int calls = 0;
    int calls_at_rest = 0;
    for (unsigned seed = 0; seed < 100; ++seed) {
        Twins twins(seed);
        twins.run();
        EXPECT_EQ(twins.disagreements, 0) << "seed " << seed;
        calls += twins.calls;
        calls_at_rest += twins.calls_at_rest;
    }
    EXPECT_GT(calls_at_rest, calls / 10);
}

}  // namespace
}  // namespace tercet::hooks::test

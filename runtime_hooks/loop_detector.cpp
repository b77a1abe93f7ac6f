// An outer loop and a loop with an odd iteration at fixed intervals are the same sequence. The
// constants here draw the line between them.
#include "runtime_hooks/loop_detector.h"

#include <algorithm>
#include <utility>

#include "runtime_hooks/hash.h"

namespace tercet::hooks {
namespace {

/// A loop is over when this many iterations' worth of calls have held no exact one.
constexpr std::uint64_t patience = 3;
/// A loop that runs this often between interruptions is the main one. Without MPI it must also
/// make this many calls, or it may well be going over a few zones of unequal size.
constexpr std::uint64_t steady_repeats = 8;
constexpr std::uint64_t steady_calls = 64;
/// In a hybrid program, a loop of only regions or only MPI is likely to be an inner one. It is not
/// reported until it has lasted for either of these.
constexpr std::uint64_t probation_repeats = 32;
constexpr std::uint64_t probation_calls = 256;

}  // namespace

bool LoopDetector::Tally::lacks_a_kind_in(const Tally& other) const {
    return (other.has_mpi() && !has_mpi()) || (other.has_regions() && !has_regions());
}

void LoopDetector::Tally::add(const Tally& other, std::uint64_t times) {
    sum += times * other.sum;
    calls += times * other.calls;
    mpi_calls += times * other.mpi_calls;
    repeats += times * other.repeats;
}

std::uint64_t LoopDetector::exact_period() const {
    return loop_.calls_at_repeat == now_.calls ? loop_.body.calls : 0;
}

void LoopDetector::repeat(std::uint64_t iterations) {
    Tally iteration = loop_.body;
    iteration.repeats = 1;
    for (Landmarks* table : {&pairs_, &rounds_}) {
        for (auto& bucket : *table) {
            for (Landmark& landmark : bucket) {
                const bool is_in_loop = now_.calls - landmark.seen_at.calls < iteration.calls;
                if (is_in_loop) landmark.seen_at.add(iteration, iterations);
            }
        }
    }
    now_.add(iteration, iterations);
    loop_.repeats += iterations;
    loop_.sum_at_boundary = now_.sum;
    loop_.calls_at_repeat = now_.calls;
}

bool LoopDetector::on_call(CallKind kind, std::uint64_t identity) {
    const std::uint64_t call = scatter(identity);
    const std::uint64_t pair = call + 3 * previous_call_;
    previous_call_ = call;
    now_.sum += call;
    ++now_.calls;
    if (kind == CallKind::mpi) ++now_.mpi_calls;

    const Sighting of_pair = sight(pairs_, pair);
    // Where every pair comes several times an iteration, the way to one of them is still unique.
    const std::uint64_t way = pair + 5 * of_pair.round.sum;
    const bool is_irregular = of_pair.round.calls != 0 && !of_pair.repeated;
    const Sighting of_way = is_irregular ? sight(rounds_, way) : Sighting{};

    if (of_pair.repeated && consider(pair, of_pair.round)) return announce();
    if (of_way.repeated && consider(way, of_way.round)) return announce();
    return (pair == loop_.landmark || (is_irregular && way == loop_.landmark)) && pass_boundary();
}

[[gnu::always_inline]] inline LoopDetector::Sighting LoopDetector::sight(Landmarks& landmarks,
                                                                         std::uint64_t key) {
    auto& bucket = landmarks[key % landmarks.size()];
    for (Landmark& landmark : bucket) {
        if (landmark.key != key) continue;
        // Field by field: a wide load of what was just stored narrowly stalls the processor.
        const auto since = [&](std::uint64_t Tally::* count) {
            return now_.*count - std::exchange(landmark.seen_at.*count, now_.*count);
        };
        const std::uint64_t sum = since(&Tally::sum);
        return {{sum, since(&Tally::calls), since(&Tally::mpi_calls), since(&Tally::repeats)},
                std::exchange(landmark.round, sum) == sum};
    }
    const auto age = [](const Landmark& landmark) { return landmark.seen_at.calls; };
    *std::ranges::min_element(bucket, {}, age) = {key, now_};
    return {};
}

/// Follows the loop of `body` from here on, if it is a better one.
inline bool LoopDetector::consider(std::uint64_t landmark, const Tally& body) {
    if (body.calls <= loop_.body.calls && !is_lost()) return false;
    const bool encloses = body.calls > loop_.body.calls && body.repeats != 0;
    if (!encloses && !is_lost()) return false;
    if (encloses && (is_main_loop_in(loop_, body) || is_main_loop_in(earlier_, body))) return false;

    const bool is_long_past = now_.calls - earlier_.calls_at_repeat > earlier_.calls();
    if (is_long_past || loop_.calls() >= earlier_.calls()) earlier_ = loop_;
    constexpr std::uint64_t seen = 2;
    now_.repeats += seen;
    loop_ = {landmark, body, seen, now_.sum, now_.calls};
    return true;
}

/// Whether the `period` that ends now is only a run of `loop` with an odd iteration.
bool LoopDetector::is_main_loop_in(const Loop& loop, const Tally& period) const {
    if (now_.calls - loop.calls_at_repeat >= period.calls) return false;
    const std::uint64_t repeats = std::min(loop.repeats, period.repeats);
    const std::uint64_t calls = repeats * loop.body.calls;
    const bool is_steady =
        repeats >= steady_repeats && (loop.body.has_mpi() || calls >= steady_calls);
    const bool is_most_of_it = 3 * calls >= 2 * period.calls;
    return is_steady && is_most_of_it && !loop.body.lacks_a_kind_in(period);
}

bool LoopDetector::is_lost() const {
    return now_.calls - loop_.calls_at_repeat > patience * loop_.body.calls;
}

inline bool LoopDetector::pass_boundary() {
    if (now_.sum - loop_.sum_at_boundary == loop_.body.sum) {
        ++now_.repeats;
        ++loop_.repeats;
        loop_.calls_at_repeat = now_.calls;
    }
    loop_.sum_at_boundary = now_.sum;
    return announce();
}

[[gnu::always_inline]] inline bool LoopDetector::announce() {
    const bool is_young = loop_.repeats < probation_repeats && loop_.calls() < probation_calls;
    if (is_young && loop_.body.lacks_a_kind_in(now_)) return false;
    has_ended_ = loop_.announced && !is_lost();
    loop_.announced = true;
    return true;
}

}  // namespace tercet::hooks

// A program is written as a string: capitals are MPI calls, and other letters regions.
#include "runtime_hooks/loop_detector.h"

#include <memory>
#include <random>
#include <set>
#include <string>

#include <gmock/gmock.h>

namespace tercet::hooks::test {
namespace {

using testing::ElementsAre;

std::string operator*(int times, const std::string& calls) {
    std::string all;
    for (int i = 0; i < times; ++i) all += calls;
    return all;
}
using namespace std::string_literals;

/// What the detector made of some calls.
struct Findings {
    std::set<std::uint32_t> patterns;
    std::set<std::size_t> lengths;
    int iterations = 0;
};

class Program {
public:
    Findings run(const std::string& calls) {
        Findings found;
        for (const char call : calls) {
            ++length_;
            const CallKind kind = std::isupper(call) != 0 ? CallKind::mpi : CallKind::region;
            if (!detector_->on_call(kind, call)) continue;
            const Boundary boundary = detector_->boundary();
            found.patterns.insert(boundary.pattern);
            if (boundary.ends_iteration) {
                found.lengths.insert(length_);
                ++found.iterations;
            }
            length_ = 0;
        }
        return found;
    }

private:
    std::unique_ptr<LoopDetector> detector_ = std::make_unique<LoopDetector>();
    std::size_t length_ = 0;
};

void expect_period(const std::string& prologue, const std::string& iteration, int to_lock) {
    SCOPED_TRACE(prologue + " " + iteration);
    Program program;
    program.run(prologue + to_lock * iteration);
    const Findings found = program.run(10 * iteration);
    EXPECT_THAT(found.lengths, ElementsAre(iteration.size()));
    EXPECT_EQ(found.patterns.size(), 1);
    EXPECT_GE(found.iterations, 9);
}

TEST(LoopDetector, LocksOnASimpleLoopInThreeIterations) {
    for (const char* iteration : {"a", "ab", "aab", "aSbR", "SR"}) expect_period("", iteration, 3);
}

TEST(LoopDetector, PrefersTheOuterLoop) {
    for (const int zones : {2, 8, 16, 256}) {
        expect_period("B", "SS" + zones * "rc"s, 3);
        expect_period("B", "SS" + zones * "rc"s + "A", 3);
    }
    expect_period("", "x" + 16 * "rc"s, 3);
    expect_period("", 100 * "RS"s + 100 * "TU"s + "A", 3);
}

TEST(LoopDetector, NeverReportsAShortLoopOverZones) {
    EXPECT_THAT(Program{}.run(10 * ("SS" + 8 * "rc"s)).lengths, ElementsAre(18));
}

TEST(LoopDetector, FindsALoopInWhichNoPairIsUnique) {
    expect_period("", "aaabaaaab", 4);
}

TEST(LoopDetector, KeepsItsPatternThroughOddIterations) {
    for (const auto& [step, odd, every] : {std::tuple{"aSbcR"s, "aSbnnncRAA"s, 100},
                                           {"aSbcR", "xyGaSbcR", 10},
                                           {"abc", "abxc", 100},
                                           {"aSbR", "aSbR" + 20 * "W"s, 50}}) {
        const Findings found = Program{}.run(10 * ((every - 1) * step + odd));
        EXPECT_EQ(found.patterns.size(), 1) << odd;
        EXPECT_GE(found.iterations, 10 * (every - 3) - 3) << odd;
    }
}

TEST(LoopDetector, ANewPhaseHasANewPatternAndAnOldOneItsOld) {
    Program program;
    const auto phase = [&](const std::string& iteration) {
        program.run(10 * iteration);
        return program.run(5 * iteration).patterns;
    };
    const auto first = phase("aSbcR");
    const auto second = phase("aSd");
    EXPECT_EQ(second.size(), 1);
    EXPECT_NE(second, first);
    EXPECT_EQ(phase("cRaSb"), first);
}

class RandomPrograms : public testing::TestWithParam<int> {
protected:
    int between(int low, int high) { return std::uniform_int_distribution(low, high)(random_); }

    std::string calls(int count, const std::string& alphabet) {
        std::string text;
        while (count-- > 0) text += alphabet[between(0, static_cast<int>(alphabet.size()) - 1)];
        return text;
    }

    /// Inner loops of regions, between calls of which one is made only once.
    std::string iteration() {
        std::string text = "Zz";
        for (int loops = between(0, 5); loops > 0; --loops) {
            text += between(1, 40) * calls(between(1, 6), "abcdefgh") + calls(between(0, 3), "RST");
        }
        return text;
    }

private:
    std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(RandomPrograms, TheOuterPeriodIsFoundAfterAnyPrologue) {
    for (int trial = 0; trial < 50; ++trial) {
        expect_period(calls(between(0, 200), "ijklmnopqBCDEFG"), iteration(), 4);
    }
}

TEST_P(RandomPrograms, APatternDoesNotDependOnWhereTheLoopIsEntered) {
    for (int trial = 0; trial < 50; ++trial) {
        const std::string body = iteration();
        Program from_start;
        Program from_middle;
        from_start.run(4 * body);
        from_middle.run(body.substr(between(0, static_cast<int>(body.size()))) + 4 * body);
        EXPECT_EQ(from_start.run(body).patterns, from_middle.run(body).patterns) << body;
    }
}

TEST_P(RandomPrograms, ScatteredOddIterationsChangeNoPattern) {
    for (int trial = 0; trial < 20; ++trial) {
        const std::string body = iteration();
        Program program;
        program.run(4 * body);
        std::string rest;
        for (int odd = 0; odd < 5; ++odd) {
            rest += between(15, 30) * body + calls(between(1, 4), "xyW");
        }
        EXPECT_EQ(program.run(rest).patterns.size(), 1) << body;
    }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomPrograms, testing::Range(0, 4));

}  // namespace
}  // namespace tercet::hooks::test

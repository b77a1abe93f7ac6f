// Changes to any field of a frame's body, in words: `spec.array.ranges.0.count=7`. They go by the
// schema, so a field that is added there is fuzzed at once.
#pragma once

#include <random>
#include <span>
#include <string>
#include <string_view>

#include "bus/frame.h"

namespace tercet::fuzz {

using Chance = std::minstd_rand;

template <typename Items>
auto one_of(const Items& items, Chance& chance) {
    return *std::next(std::begin(items), chance() % std::size(items));
}

/// An edit that names no field does nothing. A list grows to have the item that is named, and
/// `NAME=N` cuts it to N items. `TEXT*N` repeats a text. Throws a DecodeError if the result is one
/// that no daemon would take in.
Frame edited(const Frame& frame, std::span<const std::string_view> edits);

/// For a body of this kind, with a value that is likely to be at an edge.
std::string random_edit(const Body& body, Chance& chance);

}  // namespace tercet::fuzz

// Sound jobs and calls, for the targets to start from.
#pragma once

#include <map>
#include <string>

#include "bus/frame.h"

namespace tercet::fuzz {

inline constexpr Moment sample_moment{TimePoint{1'800'000'000s}, Instant{1s}};

JobSpec sample_spec();

/// An argument of each of a user's programs, which no other user may see.
std::string secret_of(const std::string& user);

/// Some of every kind, by name. Those about a job are about job 1.
std::map<std::string, Body> sample_calls(const std::string& user);

}  // namespace tercet::fuzz

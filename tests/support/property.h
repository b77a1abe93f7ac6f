// Property tests with RapidCheck, on a fixed seed so that a failure comes back on every run.
#pragma once

#include <sstream>

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace tercet {

template <typename Property>
void check_property(Property property) {
    rc::detail::TestParams params;
    params.seed = 2005;
    params.maxSuccess = 200;
    const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, params);
    std::ostringstream message;
    rc::detail::printResultMessage(result, message);
    EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

/// From `low` to `high`, both included, with the whole range in play from the first case on.
inline int pick(int low, int high) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

}  // namespace tercet

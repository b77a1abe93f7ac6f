// Hears what the daemons write to their log.
#pragma once

#include <functional>
#include <string_view>

namespace tercet::simulation {

/// There can be one at a time.
class LogTap {
public:
    explicit LogTap(std::function<void(std::string_view)> listener);
    LogTap(const LogTap&) = delete;
    LogTap& operator=(const LogTap&) = delete;
    ~LogTap();
};

}  // namespace tercet::simulation

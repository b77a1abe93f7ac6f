// A daemon's log. Until `open` is called, as in tests, nothing is written.
#pragma once

#include <string>
#include <string_view>

namespace tercet::log {

/// Keeps the latest few megabytes in `path` and one older file.
void open(const std::string& path);

void info(std::string_view message);
void error(std::string_view message);

}  // namespace tercet::log

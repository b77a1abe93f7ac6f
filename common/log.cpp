#include "common/log.h"

#include <fcntl.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/spdlog.h>

namespace tercet::log {
namespace {

void write(spdlog::level::level_enum level, std::string_view message) {
    if (const auto logger = spdlog::get("tercet")) logger->log(level, message);
}

}  // namespace

void open(const std::string& path) {
    constexpr std::size_t bytes_per_file = 4 << 20;
    spdlog::file_event_handlers handlers;
    handlers.after_open = [](const std::string&, std::FILE* file) {
        ::fcntl(::fileno(file), F_SETFD, FD_CLOEXEC);
    };
    const auto logger =
        spdlog::rotating_logger_st("tercet", path, bytes_per_file, 1, false, handlers);
    logger->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
    logger->flush_on(spdlog::level::info);
}

void info(std::string_view message) {
    write(spdlog::level::info, message);
}

void error(std::string_view message) {
    write(spdlog::level::err, message);
}

}  // namespace tercet::log

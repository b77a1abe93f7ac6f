#include "tests/simulation/log_tap.h"

#include <spdlog/sinks/sink.h>
#include <spdlog/spdlog.h>

namespace tercet::simulation {
namespace {

constexpr const char* logger_name = "tercet";

class ListeningSink : public spdlog::sinks::sink {
public:
    explicit ListeningSink(std::function<void(std::string_view)> listener)
        : listener_(std::move(listener)) {}

    void log(const spdlog::details::log_msg& message) override {
        listener_({message.payload.data(), message.payload.size()});
    }
    void flush() override {}
    void set_pattern(const std::string& /*pattern*/) override {}
    void set_formatter(std::unique_ptr<spdlog::formatter> /*formatter*/) override {}

private:
    std::function<void(std::string_view)> listener_;
};

}  // namespace

LogTap::LogTap(std::function<void(std::string_view)> listener) {
    spdlog::register_logger(std::make_shared<spdlog::logger>(
        logger_name, std::make_shared<ListeningSink>(std::move(listener))));
}

LogTap::~LogTap() {
    spdlog::drop(logger_name);
}

}  // namespace tercet::simulation

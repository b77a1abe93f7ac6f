#include "bus/reply_backlog.h"

#include <array>

namespace tercet {

struct ReplyBacklog::Held {
    Held(std::string content, Count of_route, Count of_all)
        : bytes(std::move(content)), counts{std::move(of_route), std::move(of_all)} {
        for (const Count& count : counts) *count += bytes.size();
    }
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() {
        for (const Count& count : counts) *count -= bytes.size();
    }

    std::string bytes;
    std::array<Count, 2> counts;
};

std::optional<zmq::message_t> ReplyBacklog::admit(const Route& route, std::string bytes) {
    if (by_route_.size() >= sweep_at_) {
        std::erase_if(by_route_, [](const auto& each) { return *each.second == 0; });
        sweep_at_ = 2 * by_route_.size() + 16;
    }
    Count& count = by_route_[route];
    if (!count) count = std::make_shared<Count::element_type>();
    if (*count > (*in_all_ > max_bytes_for_all ? 0 : max_bytes_for_one)) return std::nullopt;

    auto held = std::make_unique<Held>(std::move(bytes), count, in_all_);
    const auto release = [](void* /*data*/, void* hint) { delete static_cast<Held*>(hint); };
    zmq::message_t message{held->bytes.data(), held->bytes.size(), release, held.get()};
    held.release();  // NOLINT(bugprone-unused-return-value): the message owns it now.
    return message;
}

}  // namespace tercet

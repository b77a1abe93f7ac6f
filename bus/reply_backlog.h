// Bounds the memory of replies that callers have yet to read. ZeroMQ bounds only their number.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>

#include <zmq.hpp>

#include "bus/post.h"

namespace tercet {

class ReplyBacklog {
public:
    static constexpr std::size_t max_bytes_for_one = 8 << 20;
    /// Beyond this, only a caller that has read all of its replies is sent another.
    static constexpr std::size_t max_bytes_for_all = 128 << 20;

    /// A message that counts against `route` until it has left. Absent if too much waits there.
    std::optional<zmq::message_t> admit(const Route& route, std::string bytes);

private:
    /// ZeroMQ's thread counts down, and may outlast us.
    using Count = std::shared_ptr<std::atomic<std::size_t>>;
    struct Held;

    std::map<Route, Count> by_route_;
    Count in_all_ = std::make_shared<Count::element_type>();
    std::size_t sweep_at_ = 0;
};

}  // namespace tercet

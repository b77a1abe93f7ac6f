// Makes many calls to a daemon of this host at once, as many commands would.
#pragma once

#include <functional>

#include "bus/frame.h"
#include "common/home.h"

namespace tercet::load {

/// `make` gives the body and voucher of each of `count` calls. One that is lost, or refused for
/// now, is repeated. Throws an Error for any other refusal, or after a minute with no answer.
void call_many(const Home& home, Role role, std::uint64_t count,
               const std::function<Frame(std::uint64_t index)>& make,
               const std::function<void(std::uint64_t index, Body reply)>& on_reply);

}  // namespace tercet::load

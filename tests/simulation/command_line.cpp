#include "tests/simulation/command_line.h"

namespace tercet::simulation {

void CommandLine::run_for(Duration duration) {
    for (auto& [number, call] : open_) {
        if (world_.now.steady < call.repeat_at) continue;
        call.repeat_at = world_.now.steady + repeat_interval;
        for (const Instant arrival : cluster_.call(*call.to, number, call.body)) {
            if (call.on_sent) call.on_sent(arrival);
        }
    }
    cluster_.run_for(duration);
    for (const Frame& reply : cluster_.take_replies()) {
        const auto* refusal = std::get_if<Refusal>(&reply.body);
        if (refusal) world_.tell(refusal->message);
        if (refusal && !refusal->is_input_error) continue;
        const auto call = open_.extract(reply.number);
        if (call && call.mapped().on_reply) call.mapped().on_reply(reply.body);
    }
}

}  // namespace tercet::simulation

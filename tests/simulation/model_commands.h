// The commands that a broker runs, as models: a filter and a notify command.
#pragma once

#include "broker/commands.h"
#include "tests/simulation/world.h"

namespace tercet::simulation {

/// Its result is settled, and comes at a time.
class ModelCommand : public CommandRun {
public:
    ModelCommand(CommandResult result, Instant ends) : result_(std::move(result)), ends_(ends) {}

    std::optional<CommandResult> poll(Instant now) override {
        return now < ends_ ? std::nullopt : std::optional{result_};
    }
    Instant deadline() const override { return ends_; }

private:
    CommandResult result_;
    Instant ends_;
};

/// `/filter` refuses jobs named 7. Any other path delivers notices, unless it fails.
StartCommand brokers_commands(World& world);

}  // namespace tercet::simulation

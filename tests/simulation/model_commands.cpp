#include "tests/simulation/model_commands.h"

namespace tercet::simulation {
namespace {

std::string variable_in(const Command& command, std::string_view prefix) {
    for (const std::string& entry : command.variables) {
        if (entry.starts_with(prefix)) return entry.substr(prefix.size());
    }
    return {};
}

CommandResult run_filter(const Command& command) {
    const bool refuses = command.input.find(R"("name":"7")") != std::string::npos;
    return {.status = refuses ? 1 : 0, .errors = "Seven is unlucky."};
}

CommandResult run_notify(World& world, const Command& command) {
    if (world.strikes(world.faults.failed_command, "failed command")) return {.status = 1};
    const JobId job{std::stoull(variable_in(command, "TERCET_JOB_ID="))};
    ++world.notices[{job, variable_in(command, "TERCET_EVENT=")}];
    world.saw("notice", job);
    return {};
}

}  // namespace

StartCommand brokers_commands(World& world) {
    return [&world](const Command& command, Instant now) {
        CommandResult result =
            command.path == "/filter" ? run_filter(command) : run_notify(world, command);
        return std::make_unique<ModelCommand>(std::move(result), now + world.dice.up_to(20ms));
    };
}

}  // namespace tercet::simulation

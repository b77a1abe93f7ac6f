// tercet-tools: the commands that `tercet` hands on because they need shared libraries.
#include <map>

#include "cli/commands/commands.h"
#include "cli/pilot/outpost.h"
#include "cli/submit_options.h"

int main(int argc, char** argv) {
    using namespace tercet;
    return guarded_main([&] {
        const std::map<std::string, int (*)(const Words&)> commands{
            {"up", command::up},
            {"down", command::down},
            {"status", command::status},
            {"backup", command::backup},
            {"restore", command::restore},
            {"trace", command::trace},
            {"check", command::check},
            {"simulate", command::simulate},
            {"prime", command::prime},
            {"report", command::report},
            {"info", command::info},
            {"reload", command::reload},
            {"pilot", command::pilot},
            {workflow_command, command::submit_workflow},
            {pilot::outpost_command, pilot::run_outpost}};
        const auto found = commands.find(argc > 1 ? argv[1] : "");
        if (found == commands.end()) throw InputError{"This is a part of 'tercet'.", "Run that."};
        return found->second({argv + 2, argv + argc});
    });
}

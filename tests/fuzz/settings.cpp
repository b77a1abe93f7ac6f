// Files of settings: tercet.toml with its rules, workflows, and the notes in an installation's
// home.
#include "cli/pilot/settings.h"

#include "cli/workflow/workflow_file.h"
#include "common/config_file.h"
#include "common/home.h"
#include "common/os/files.h"
#include "common/pilot.h"
#include "common/remote_broker.h"
#include "common/roster.h"
#include "info_system/provider_list.h"
#include "tests/fuzz/target.h"

namespace tercet::fuzz {
namespace {

void fuzz_config(std::string_view text) {
    const auto config = accepted([&] { return parse_config(text, "tercet.toml"); });
    if (!config) return;
    expect(parse_config(text, "tercet.toml") == *config, "a reload of the same file is no change");
    config->daemons();

    const Policy policy = Policy::preset("fifo");
    const Config changed = parse_config(change_config(text, {.policy = policy}), "tercet.toml");
    expect(changed.site.policy == policy, "--policy takes effect");
    expect(changed.node == config->node && changed.local == config->local, "and no other");

    const std::string own{text};
    if (!accepted([&] { return pilot::parse_own_settings(own, "tercet.toml"); })) return;
    pilot::settings_of_head(own, {.local_nodes = 1, .closing = TimePoint{1'800'000'000s}});
    pilot::settings_of_agent(pilot::settings_of_nodes(own), {.memory = 1024_mb});
}

Texts config_seeds() {
    Texts seeds;
    for (const std::string& name : os::list_folder(TERCET_SOURCE "/examples/sites"))
        seeds.push_back(source_file("examples/sites/" + name));
    return seeds;
}

void fuzz_workflow(std::string_view text) {
    const auto file = accepted([&] { return WorkflowFile::parse(text, "flow.toml"); });
    if (!file) return;
    for (const WrittenStep& written : file->steps) {
        for (const auto* earlier : {&written.step.after, &written.step.after_previous}) {
            for (const std::uint32_t position : *earlier)
                expect(position < file->steps.size(), "a step follows steps that there are");
        }
    }
}

Texts workflow_seeds() {
    return {source_file("examples/ncrc-workflow.toml")};
}

void fuzz_home(std::string_view text) {
    const Home home{"."};
    os::make_folders(home.run());
    for (const char* name : {"grid", "run/roster", "run/pilot", "run/cluster", "run/providers"})
        scratch_file(name, text);
    accepted<Error>([&] { return read_remote_broker(home); });
    accepted<Error>([&] { return home.door(Role::broker); });
    accepted<Error>([&] { return info::published_providers(home); });
    read_roster(home);
    if (const auto mark = PilotMark::read(home)) mark->describe();
}

}  // namespace

Targets setting_targets() {
    return {{"config", fuzz_config, config_seeds},
            {"workflow", fuzz_workflow, workflow_seeds},
            {"home", fuzz_home}};
}

}  // namespace tercet::fuzz

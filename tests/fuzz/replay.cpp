// Runs every target on its seeds and findings, with no fuzzer. `fuzz_replay TARGET FILE...` runs
// one on those files.
#include <fmt/core.h>

#include "common/os/files.h"
#include "common/text.h"
#include "tests/fuzz/target.h"

namespace tercet::fuzz {
namespace {

bool passes(const Target& target, const std::string& label, const std::string& input) try {
    fmt::print(stderr, "{}: {}\n", target.name, label);
    target.run(input);
    return true;
} catch (const std::exception& error) {
    fmt::print(stderr, "FAILED: {}\n", error.what());
    return false;
}

bool replay_known(const Target& target) {
    const Texts seeds = seeds_of(target);
    bool is_sound = !seeds.empty();
    if (!is_sound) fmt::print(stderr, "FAILED: {} has no seeds.\n", target.name);
    for (const std::string& seed : seeds)
        is_sound &= passes(target, in_quotes(seed.substr(0, 60)), seed);
    for (const std::string& path : findings_of(target))
        is_sound &= passes(target, path, source_file(path));
    return is_sound;
}

bool replay(const Texts& words) {
    std::vector<std::pair<std::string, std::string>> files;
    for (std::size_t word = 1; word < words.size(); ++word)
        files.emplace_back(words[word], os::try_read_file(words[word]).value());
    enter_scratch_folder();

    bool is_known = false;
    bool is_sound = true;
    for (const Target& target : all_targets()) {
        if (!words.empty() && words.front() != target.name) continue;
        is_known = true;
        if (files.empty()) is_sound &= replay_known(target);
        for (const auto& [path, input] : files) is_sound &= passes(target, path, input);
    }
    if (!is_known) fmt::print(stderr, "There is no such target. List them: scripts/fuzz --list\n");
    return is_known && is_sound;
}

}  // namespace
}  // namespace tercet::fuzz

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that fails the test too.
    return tercet::fuzz::replay({argv + 1, argv + argc}) ? 0 : 1;
}

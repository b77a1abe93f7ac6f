// Changes to a play that keep it readable, so that nearly all of them reach a service.
#include <fmt/core.h>

#include "common/text.h"
#include "tests/fuzz/frame_edits.h"
#include "tests/fuzz/play.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"

namespace tercet::fuzz {
namespace {

const std::map<std::string, Body>& callable() {
    static const auto calls = sample_calls("");
    return calls;
}

std::string random_step(Scene scene, Chance& chance) {
    const auto dice = chance() % 12;
    if (dice == 0) return fmt::format("restart {}", chance() % 7);
    if (dice <= 2) return fmt::format("wait {}", 1 + chance() % 4);
    if (dice <= 6 && scene == Scene::forgery) return "forge " + one_of(forgeable(), chance).first;

    const char* user = one_of(std::array{"ada", "ada", "ada", "bob", "root"}, chance);
    if (scene != Scene::site && chance() % 3 == 0)
        user = one_of(std::array{"eve", "eve@local", "ada@member", "bob@member"}, chance);
    if (dice >= 10)
        return fmt::format("{} {}", user, one_of(std::array{"submit", "array", "wide"}, chance));
    return fmt::format("{} {}", user, one_of(callable(), chance).first);
}

void add_edit(std::string& step, Chance& chance) {
    const auto words = split(step, ' ');
    if (words.size() < 2) return;
    const auto& bodies = words[0] == "forge" ? forgeable() : callable();
    const auto body = bodies.find(std::string{words[1]});
    if (body == bodies.end()) return;
    // A call is refused for its first fault, but a report is not.
    for (int count = &bodies == &forgeable() ? 4 : 1; count > 0; --count)
        step += " " + random_edit(body->second, chance);
}

void drop_edit(std::string& step, Chance& chance) {
    const auto words = split(step, ' ');
    if (words.size() < 3) return;
    const std::string_view edit = words[2 + chance() % (words.size() - 2)];
    step.erase(edit.data() - step.data() - 1, edit.size() + 1);
}

void change(Texts& steps, Scene scene, Chance& chance) {
    const auto step = steps.begin() + static_cast<std::ptrdiff_t>(chance() % steps.size());
    const auto dice = chance() % 10;
    if (dice < 5) return add_edit(*step, chance);
    if (dice < 6) return drop_edit(*step, chance);
    if (dice < 7 && steps.size() > 1) return void(steps.erase(step));

    std::string added = dice < 8 ? one_of(steps, chance) : random_step(scene, chance);
    while (chance() % 2 == 0) add_edit(added, chance);
    steps.insert(step + static_cast<std::ptrdiff_t>(chance() % 2), std::move(added));
}

}  // namespace

std::string vary(std::string_view play, Scene scene, unsigned seed) {
    Chance chance{seed};
    const auto lines = split(play, '\n');
    Texts steps{lines.begin(), lines.end()};
    // Making the world costs more than a step does, so each run tries several changes.
    for (auto changes = 1 + chance() % 12; changes > 0; --changes) change(steps, scene, chance);
    return join(steps, "\n");
}

}  // namespace tercet::fuzz

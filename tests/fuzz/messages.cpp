// The daemons' handlers. A service that throws is rebuilt from its store, which all users feel.
#include "common/store/codec.h"
#include "tests/fuzz/play.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/world.h"

namespace tercet::fuzz {
namespace {

/// The input is a frame from an ordinary user, envelope and all. Each daemon gets it.
void fuzz_frames(std::string_view bytes) {
    const auto frame = accepted<DecodeError>([&] { return decode<Frame>(bytes); });
    if (!frame) return;
    World world{false};
    for (std::size_t daemon = 0; daemon < 3; ++daemon) world.deliver("ada", daemon, *frame);
    world.run_for(300ms);
    expect(world.rebuilds() == 0, "no service throws");
}

Texts frame_seeds() {
    Texts seeds;
    for (auto& [name, body] : sample_calls("ada")) {
        if (auto* submit = std::get_if<SubmitCall>(&body)) submit->key = name;
        seeds.push_back(encode(
            Frame{.kind = FrameKind::call, .body = body, .voucher = User{}, .path = {"n1"}}));
    }
    return seeds;
}

/// Each sample, beside jobs that run and jobs that wait.
Texts plays_of_samples() {
    Texts plays(6, "ada malleable\nada array\nbob wide\n");
    std::size_t count = 0;
    for (const auto& [name, body] : sample_calls("")) {
        const bool is_for_operators = std::holds_alternative<AdminCall>(body) ||
                                      std::holds_alternative<PrimeCall>(body) || name == "clear" ||
                                      name == "issue" || name == "revoke" || name == "reload";
        plays[count++ % plays.size()] += (is_for_operators ? "root " : "ada ") + name + "\n";
    }
    for (std::string& play : plays) play += "wait 4\nbob jobs";
    return plays;
}

template <Scene scene>
Target target_of(const char* name) {
    return {.name = name,
            .run = [](std::string_view play) { perform(play, scene); },
            .seeds = scene == Scene::forgery ? nullptr : plays_of_samples,
            .mutate = [](std::string_view play, unsigned seed) { return vary(play, scene, seed); }};
}

}  // namespace

Targets message_targets() {
    return {{"frames", fuzz_frames, frame_seeds},
            target_of<Scene::site>("calls"),
            target_of<Scene::grid>("grid"),
            target_of<Scene::forgery>("links")};
}

}  // namespace tercet::fuzz

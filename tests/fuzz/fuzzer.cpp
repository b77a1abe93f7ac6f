// libFuzzer's way in. TERCET_FUZZ_TARGET names the target, and without it they are listed. With
// TERCET_FUZZ_PREPARE, it only writes that target's seeds and dictionary in the folder of that
// name.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <set>

#include <fmt/core.h>

#include "common/os/files.h"
#include "tests/fuzz/target.h"

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace tercet::fuzz {
namespace {

Target chosen;

/// Where numbers of each width overflow, also once they are made microseconds.
constexpr auto edges = {"32768",
                        "65535",
                        "2147483647",
                        "4294967295",
                        "9223372036854",
                        "9007199254740992",
                        "1e308",
                        "nan",
                        "9223372036854775807",
                        "0.00000000001",
                        "99999999999.99",
                        "18446744073709551615"};

std::string dictionary_of(const Texts& texts) {
    constexpr std::string_view letters =
        "-_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    std::set<std::string> words{edges.begin(), edges.end()};
    for (const std::string& text : texts) {
        for (std::size_t at = 0; at < text.size(); ++at) {
            const std::string word = text.substr(at, text.find_first_not_of(letters, at) - at);
            if (word.size() > 1 && word.size() < 40) words.insert(word);
            at += word.size();
        }
    }
    std::string lines;
    for (const std::string& word : words) lines += fmt::format("\"{}\"\n", word);
    return lines;
}

void prepare(const std::string& folder) {
    Texts texts = seeds_of(chosen);
    for (const std::string& path : findings_of(chosen)) texts.push_back(source_file(path));
    os::make_folders(folder + "/corpus");
    for (std::size_t number = 0; number < texts.size(); ++number)
        os::write_file(fmt::format("{}/corpus/seed-{}", folder, number), texts[number]);
    for (std::string& word : chosen.words ? chosen.words() : Texts{})
        texts.push_back(std::move(word));
    os::write_file(folder + "/dictionary", dictionary_of(texts));
}

void begin() {
    const char* name = std::getenv("TERCET_FUZZ_TARGET");
    for (const Target& target : all_targets()) {
        if (!name) fmt::print("{}\n", target.name);
        if (name && name == target.name) chosen = target;
    }
    if (!chosen.run) std::exit(name ? 2 : 0);
    enter_scratch_folder();
    if (const char* folder = std::getenv("TERCET_FUZZ_PREPARE")) {
        prepare(folder);
        std::exit(0);
    }
}

}  // namespace
}  // namespace tercet::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    tercet::fuzz::begin();
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    tercet::fuzz::chosen.run({data, size});
    return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
    const auto mutate = tercet::fuzz::chosen.mutate;
    if (!mutate) return LLVMFuzzerMutate(data, size, room);
    char* const text = reinterpret_cast<char*>(data);
    return mutate({text, size}, seed).copy(text, room);
}
// NOLINTEND(readability-identifier-naming)

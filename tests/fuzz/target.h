// A fuzz target takes any bytes, and throws or crashes if they show a fault. None may open a
// socket, start a process, or write outside the scratch folder.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"

namespace tercet::fuzz {

using Texts = std::vector<std::string>;

struct Target {
    std::string name;
    void (*run)(std::string_view input) = nullptr;
    /// Beside those in seeds/NAME.txt, where lines of `----` part them if there are any, and
    /// otherwise each line is one.
    Texts (*seeds)() = nullptr;
    /// For the dictionary, beside the words of its seeds.
    Texts (*words)() = nullptr;
    /// In place of libFuzzer's own changes.
    std::string (*mutate)(std::string_view input, unsigned seed) = nullptr;
};
using Targets = std::vector<Target>;

Targets value_targets();
Targets setting_targets();
Targets command_targets();
Targets output_targets();
Targets log_targets();
Targets trace_targets();
Targets query_targets();
Targets node_targets();
Targets record_targets();
Targets message_targets();
Targets all_targets();

Texts seeds_of(const Target& target);

/// The inputs that once showed a fault: findings/NAME/*, by their paths.
Texts findings_of(const Target& target);

/// A file of the source tree.
std::string source_file(const std::string& path);

/// Makes a folder for this process, which becomes its working folder, HOME and TMPDIR.
void enter_scratch_folder();

/// In that folder. Returns `name`.
std::string scratch_file(const std::string& name, std::string_view bytes);

/// What it throws is no Error, so nothing takes it for a refusal.
inline void expect(bool holds, std::string_view promise) {
    if (!holds) throw std::logic_error{"Broken promise: " + std::string{promise}};
}

/// Absent if `read` refuses its input, which it may do in only one way.
template <typename Refused = InputError, typename Read>
auto accepted(Read read) -> std::optional<decltype(read())> {
    try {
        return read();
    } catch (const Refused& refusal) {
        expect(*refusal.what() != '\0', "a refusal says why");
        return std::nullopt;
    }
}

}  // namespace tercet::fuzz

#include "tests/fuzz/target.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "common/os/files.h"
#include "common/text.h"

namespace tercet::fuzz {
namespace {

class ScratchFolder {
public:
    ScratchFolder() : path_(std::filesystem::temp_directory_path() / "tercet-fuzz-XXXXXX") {
        if (!::mkdtemp(path_.data())) os::fail("create", path_);
        std::filesystem::current_path(path_);
        for (const char* name : {"HOME", "TMPDIR"}) ::setenv(name, path_.c_str(), 1);
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

private:
    std::string path_;
};

Texts seeds_in(std::string_view text) {
    constexpr std::string_view rule = "\n----\n";
    const std::string_view gap = text.find(rule) == std::string_view::npos ? "\n" : rule;
    Texts seeds;
    while (!text.empty()) {
        seeds.emplace_back(text.substr(0, text.find(gap)));
        text.remove_prefix(std::min(seeds.back().size() + gap.size(), text.size()));
    }
    return seeds;
}

}  // namespace

Targets all_targets() {
    Targets all;
    for (const auto some :
         {value_targets, setting_targets, command_targets, output_targets, log_targets,
          trace_targets, query_targets, node_targets, record_targets, message_targets}) {
        for (Target& target : some()) all.push_back(std::move(target));
    }
    return all;
}

Texts seeds_of(const Target& target) {
    const std::string path = TERCET_SOURCE "/tests/fuzz/seeds/" + target.name + ".txt";
    Texts seeds = seeds_in(os::try_read_file(path).value_or(""));
    for (std::string& seed : target.seeds ? target.seeds() : Texts{})
        seeds.push_back(std::move(seed));
    return seeds;
}

Texts findings_of(const Target& target) {
    const std::string folder = "tests/fuzz/findings/" + target.name + "/";
    Texts paths = os::list_folder(TERCET_SOURCE "/" + folder);
    for (std::string& path : paths) path.insert(0, folder);
    std::ranges::sort(paths);
    return paths;
}

std::string source_file(const std::string& path) {
    auto text = os::try_read_file(TERCET_SOURCE "/" + path);
    if (!text) os::fail("read", path);
    return std::move(*text);
}

void enter_scratch_folder() {
    static const ScratchFolder folder;
    // One with summer time, by a rule that needs no file.
    ::setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
}

std::string scratch_file(const std::string& name, std::string_view bytes) {
    // Some file systems sync a file that is emptied and written again.
    std::filesystem::remove(name);
    os::write_file(name, bytes);
    return name;
}

}  // namespace tercet::fuzz

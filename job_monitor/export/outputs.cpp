#include "job_monitor/export/outputs.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/os/files.h"
#include "common/os/umask.h"
#include "common/text.h"

namespace tercet::exporting {
namespace {

constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP};
const Outputs* outputs_in_progress = nullptr;

/// Keeps the handler out while the list of files changes.
class SignalsHeld {
public:
    SignalsHeld() {
        sigset_t held;
        ::sigemptyset(&held);
        for (const int number : ending_signals) ::sigaddset(&held, number);
        ::pthread_sigmask(SIG_BLOCK, &held, &before_);
    }
    SignalsHeld(const SignalsHeld&) = delete;
    SignalsHeld& operator=(const SignalsHeld&) = delete;
    ~SignalsHeld() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

[[noreturn]] void refuse_path(const std::string& path) {
    const char* reason = std::strerror(errno);
    throw Error{fmt::format("Cannot write {}: {}.", in_quotes(path), reason),
                "Name a file that you may write, in a folder that you may write to."};
}

mode_t mode_of_new_files() {
    return 0666 & ~os::current_umask();
}

}  // namespace

bool is_standard_output(const std::string& path) {
    return path == "-" || path == "/dev/stdout";
}

Outputs::Outputs() {
    outputs_in_progress = this;
    for (const int number : ending_signals) {
        if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);
    }
    // So that going beyond `ulimit -f` is an error like a full disk.
    std::signal(SIGXFSZ, SIG_IGN);
}

Outputs::~Outputs() {
    const SignalsHeld held;
    remove_drafts();
    outputs_in_progress = nullptr;
}

void Outputs::on_signal(int number) {
    if (outputs_in_progress) outputs_in_progress->remove_drafts();
    std::signal(number, SIG_DFL);
    std::raise(number);
}

void Outputs::remove_drafts() const {
    for (const File& file : files_) {
        if (!file.draft.empty()) ::unlink(file.draft.c_str());
    }
}

Writer& Outputs::open(const std::string& path) {
    if (const auto known = std::ranges::find(files_, path, &File::path); known != files_.end())
        return known->writer;

    struct stat status{};
    const bool exists = ::stat(path.c_str(), &status) == 0;
    if (is_standard_output(path) || (exists && !S_ISREG(status.st_mode))) {
        os::Fd file{is_standard_output(path) ? ::dup(STDOUT_FILENO)
                                             : ::open(path.c_str(), O_WRONLY | O_CLOEXEC)};
        if (!file) refuse_path(path);
        const SignalsHeld held;
        const std::string name = is_standard_output(path) ? "the standard output" : path;
        files_.push_back({path, path, {}, {std::move(file), name}});
        return files_.back().writer;
    }

    if (path.empty() || path.ends_with('/')) {
        throw InputError{in_quotes(path) + " is not the name of a file.",
                         "Give one such as trace.xml."};
    }
    if (exists && ::access(path.c_str(), W_OK) != 0) refuse_path(path);
    const std::string target =
        exists ? std::filesystem::canonical(path).string() : os::absolute_path(path);
    os::make_folders(os::folder_of(target));
    std::string draft = os::folder_of(target) + "/.tercet-draft.XXXXXX";

    const SignalsHeld held;
    os::Fd file{::mkostemp(draft.data(), O_CLOEXEC)};
    if (!file) refuse_path(path);
    ::fchmod(file.get(), exists ? status.st_mode & 0777 : mode_of_new_files());
    files_.push_back({path, target, draft, {std::move(file), path}});
    return files_.back().writer;
}

void Outputs::commit() {
    for (File& file : files_) {
        if (file.writer.fd() >= 0) file.writer.close();
    }
    const SignalsHeld held;
    for (File& file : files_) {
        if (file.draft.empty()) continue;
        if (std::rename(file.draft.c_str(), file.target.c_str()) != 0) refuse_path(file.path);
        file.draft.clear();
    }
}

std::vector<std::string> Outputs::paths() const {
    std::vector<std::string> all;
    all.reserve(files_.size());
    for (const File& file : files_) all.push_back(file.path);
    return all;
}

}  // namespace tercet::exporting

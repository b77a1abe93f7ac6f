#include "node_rm/shepherd/remains.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/os/files.h"
#include "common/text.h"
#include "node_rm/shepherd/protocol.h"

namespace tercet {
namespace {

/// A longer job gains nothing, and may have handed its folder to something that outlives it, such
/// as a container.
constexpr Duration brief = 10ms;

/// Only such a job has a folder of the shepherd's for its script.
bool is_own_users(const Errand& errand) {
    return errand.owner.uid == ::geteuid();
}

/// A job may have changed its mode, given it an ACL, or linked to it.
bool is_as_made(const std::string& path, mode_t type) {
    struct stat status{};
    return ::lstat(path.c_str(), &status) == 0 && status.st_mode == (type | 0700) &&
           status.st_uid == ::geteuid() && (type == S_IFDIR || status.st_nlink == 1) &&
           ::llistxattr(path.c_str(), nullptr, 0) <= 0;
}

bool move_to_new_name(const std::string& from, const std::string& to) {
    return ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0;
}

}  // namespace

void Remains::prepare(const Errand& errand, const JobFolder& folder) {
    const bool has_kept_one = is_own_users(errand) && !folder_.empty();
    if (has_kept_one && move_to_new_name(folder_, folder.path)) {
        folder_.clear();
    } else {
        if (!folder_.empty()) drop();
        folder.create();
    }
    if (script_ == errand.script_path && !errand.program.script.empty()) script_.clear();
}

void Remains::clear_away(const Errand& errand, const JobFolder& folder, Duration run_time) {
    if (is_own_users(errand) && !errand.program.script.empty()) keep_script(errand);
    // An epilog may unmount the folder's file system.
    if (errand.scripts.epilog.empty()) {
        if (is_own_users(errand) && run_time < brief && keep_folder(errand, folder)) return;
        removed_folder_ = os::Fd{::open(folder.path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)};
    }
    folder.remove();
}

void Remains::drop() {
    if (!script_.empty()) ::unlink(std::exchange(script_, {}).c_str());
    if (!folder_.empty()) ::rmdir(std::exchange(folder_, {}).c_str());
    removed_folder_ = {};
}

/// What the job has put beside its script stays, in a folder that is named after it.
void Remains::keep_script(const Errand& errand) {
    const std::string& script = errand.script_path;
    const std::string folder = os::folder_of(script);
    if (is_as_made(script, S_IFREG) && os::list_folder(folder).size() == 1) {
        script_ = script;
        return;
    }
    ::unlink(script.c_str());
    if (os::list_folder(folder).empty()) return;
    const AttemptId attempt = errand.crew.attempt;
    const std::string kept =
        fmt::format("{}/{}.{}", os::folder_of(folder), attempt.job.value(), attempt.number);
    ::rename(folder.c_str(), kept.c_str());
}

bool Remains::keep_folder(const Errand& errand, const JobFolder& folder) {
    std::error_code unreadable;
    if (!is_as_made(folder.path, S_IFDIR) || !std::filesystem::is_empty(folder.path, unreadable))
        return false;
    const std::string own = os::folder_of(errand.script_path);
    std::string kept = fmt::format("{}/{}", own, shepherd::spare_folder);
    const auto move = [&] { return move_to_new_name(folder.path, kept); };
    if (!move() && (errno != ENOENT || ::mkdir(own.c_str(), 0700) != 0 || !move())) return false;
    folder_ = std::move(kept);
    return true;
}

}  // namespace tercet

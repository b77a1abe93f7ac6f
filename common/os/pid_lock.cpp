#include "common/os/pid_lock.h"

#include <cerrno>

#include <fcntl.h>

#include "common/os/files.h"

namespace tercet::os {

Fd take_lock(const std::string& path, bool wait) {
    Fd file = open_file(path, O_RDWR | O_CREAT);
    flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (::fcntl(file.get(), wait ? F_SETLKW : F_SETLK, &whole) == 0) return file;
    if (errno != EAGAIN && errno != EACCES) fail("lock", path);
    return {};
}

std::optional<pid_t> lock_holder(const std::string& path) {
    const Fd file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (!file || ::fcntl(file.get(), F_GETLK, &whole) != 0 || whole.l_type == F_UNLCK) {
        return std::nullopt;
    }
    return whole.l_pid;
}

}  // namespace tercet::os

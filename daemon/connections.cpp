// Keeps callers from using up a daemon's descriptors. ZeroMQ accepts connections by itself, has no
// limit on them, and aborts when it cannot accept one on a Unix socket. So its calls of `accept4`
// come here. A connection that is turned away is closed, and its caller dials again.
#include <algorithm>
#include <cerrno>
#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tercet {
namespace {

/// For stores, claims and commands.
constexpr rlim_t most_kept_back = 256;
/// Of the descriptors, for each user but the daemon's own.
constexpr rlim_t parts_for_users = 4;

/// A new descriptor is the lowest that is free, so all below it are open.
bool may_keep(int connection) {
    rlimit files{};
    ::getrlimit(RLIMIT_NOFILE, &files);
    const auto open = static_cast<rlim_t>(connection);
    if (open >= files.rlim_cur - std::min(files.rlim_cur / parts_for_users, most_kept_back))
        return false;

    // Over TCP there is no uid, and a peer without a key does not last.
    ucred peer{.uid = ::geteuid()};
    socklen_t size = sizeof peer;
    ::getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    if (peer.uid == static_cast<uid_t>(-1)) peer.uid = ::geteuid();

    static std::mutex mutex;
    static std::vector<uid_t> callers;  // By descriptor.
    const std::lock_guard lock{mutex};
    callers.resize(std::max<std::size_t>(callers.size(), open + 1), ::geteuid());
    callers[open] = peer.uid;
    const rlim_t share = files.rlim_cur / parts_for_users;
    return peer.uid == ::geteuid() || open < share ||
           static_cast<rlim_t>(
               std::count(callers.begin(), callers.begin() + connection, peer.uid)) < share;
}

}  // namespace
}  // namespace tercet

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved.
extern "C" int accept4(int listener, sockaddr* address, socklen_t* size, int flags) {
    const auto connection =
        static_cast<int>(::syscall(SYS_accept4, listener, address, size, flags));
    if (connection >= 0 && tercet::may_keep(connection)) return connection;
    if (connection >= 0) {
        ::close(connection);
    } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
        // It stays readable meanwhile.
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
    } else {
        return connection;
    }
    errno = ECONNABORTED;
    return -1;
}

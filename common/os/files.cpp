#include "common/os/files.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/text.h"

namespace tercet::os {

void fail(std::string_view verb, std::string_view what) {
    const int code = errno;
    const std::string message =
        fmt::format("Cannot {} {}: {}.", verb, printable(what), std::strerror(code));
    if (code == ENOSPC || code == EMFILE || code == ENFILE || code == ENOMEM || code == EAGAIN)
        throw Exhausted{message};
    throw Error{message};
}

Fd open_file(const std::string& path, int flags, unsigned mode) {
    Fd file{::open(path.c_str(), flags | O_CLOEXEC, mode)};
    if (!file) fail("open", path);
    return file;
}

std::optional<std::string> read_rest(int fd, std::size_t limit) {
    std::string bytes;
    std::array<char, 16'384> block;
    while (bytes.size() <= limit) {
        const ssize_t count = ::read(fd, block.data(), block.size());
        if (count == 0) break;
        if (count < 0 && errno != EINTR) return std::nullopt;
        if (count > 0) bytes.append(block.data(), count);
    }
    return bytes;
}

std::optional<std::string> try_read_file(const std::string& path, std::size_t limit) {
    const Fd file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    return file ? read_rest(file.get(), limit) : std::nullopt;
}

void write_all(int fd, std::string_view bytes, std::string_view what) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(fd, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) fail("write", what);
        if (count > 0) bytes.remove_prefix(count);
    }
}

void replace_file(const std::string& path, std::string_view bytes) {
    const std::string draft = path + ".new";
    const Fd file = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    write_all(file.get(), bytes, draft);
    if (::fsync(file.get()) != 0 || ::rename(draft.c_str(), path.c_str()) != 0) fail("write", path);
}

void write_file(const std::string& path, std::string_view bytes, unsigned mode) {
    write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC, mode).get(), bytes, path);
}

std::pair<Fd, Fd> make_pipe(int flags) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), flags | O_CLOEXEC) != 0) fail("make", "a pipe");
    return {Fd{ends[0]}, Fd{ends[1]}};
}

Fd memory_file(const char* name, std::string_view bytes) {
    Fd file{::memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    if (!file) fail("create", name);
    write_all(file.get(), bytes, name);
    return file;
}

Fd sealed_file(const char* name, std::string_view bytes) {
    Fd file = memory_file(name, bytes);
    constexpr int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE | F_SEAL_SEAL;
    if (::fcntl(file.get(), F_ADD_SEALS, seals) != 0) fail("seal", name);
    return file;
}

std::string contents_of(const Fd& file) {
    struct stat status{};
    if (::fstat(file.get(), &status) != 0) fail("read", "a file in memory");
    std::string bytes(status.st_size, '\0');
    if (::pread(file.get(), bytes.data(), bytes.size(), 0) != status.st_size) {
        fail("read", "a file in memory");
    }
    return bytes;
}

void make_folders(const std::string& path) {
    std::error_code problem;
    std::filesystem::create_directories(path, problem);
    errno = problem.value();
    if (problem) fail("create the folder", path);
}

std::vector<std::string> list_folder(const std::string& path) {
    std::vector<std::string> names;
    const std::unique_ptr<DIR, int (*)(DIR*)> folder{::opendir(path.c_str()), ::closedir};
    if (!folder) return names;
    while (const dirent* entry = ::readdir(folder.get())) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") names.emplace_back(name);
    }
    return names;
}

std::string absolute_path(const std::string& path) {
    std::error_code problem;
    const std::string whole = std::filesystem::absolute(path, problem);
    errno = problem.value();
    if (problem) fail("find", "the current folder");
    std::string tidy;
    for (const std::string_view part : split(whole, '/')) {
        if (!part.empty() && part != ".") tidy.append("/").append(part);
    }
    return tidy.empty() ? "/" : tidy;
}

std::string folder_of(const std::string& path) {
    return path.substr(0, path.rfind('/') + (path.rfind('/') == 0 ? 1 : 0));
}

std::string_view base_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

}  // namespace tercet::os

// Files and folders. A failure throws an Error that names the path and the system's reason.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/error.h"
#include "common/os/fd.h"

namespace tercet::os {

/// This host is out of disk, descriptors, memory or processes, which may pass.
class Exhausted : public Error {
public:
    using Error::Error;
};

/// Throws "Cannot VERB WHAT: what errno says."
[[noreturn]] void fail(std::string_view verb, std::string_view what);

/// Always with O_CLOEXEC.
Fd open_file(const std::string& path, int flags, unsigned mode = 0600);

/// From where `fd` stands to its end, but stops soon after `limit` bytes. Absent on an error.
std::optional<std::string> read_rest(int fd, std::size_t limit = SIZE_MAX);
/// Absent, with errno set, if the file cannot be read.
std::optional<std::string> try_read_file(const std::string& path, std::size_t limit = SIZE_MAX);

void write_all(int fd, std::string_view bytes, std::string_view what);
/// Afterwards, even after a crash, `path` holds either what it held or all of `bytes`.
void replace_file(const std::string& path, std::string_view bytes);

/// In place of what it held, and with no sync.
void write_file(const std::string& path, std::string_view bytes, unsigned mode = 0600);

/// The end to read, and the end to write.
std::pair<Fd, Fd> make_pipe(int flags = 0);

/// A file in memory that holds `bytes`, to be handed to another process.
Fd memory_file(const char* name, std::string_view bytes);
/// Likewise, and nobody can change it.
Fd sealed_file(const char* name, std::string_view bytes);
/// All of a regular file, wherever its offset stands.
std::string contents_of(const Fd& file);

void make_folders(const std::string& path);
/// The names in a folder. None if it cannot be read.
std::vector<std::string> list_folder(const std::string& path);

/// Tidies `.` and doubled slashes, but leaves `..` alone, as it may follow a link.
std::string absolute_path(const std::string& path);
/// The folder that holds an absolute path.
std::string folder_of(const std::string& path);
std::string_view base_name(std::string_view path);

}  // namespace tercet::os

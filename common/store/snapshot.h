// A store as it was at one moment, while its daemon goes on writing. Nothing here changes it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace SQLite {
class Database;
}

namespace tercet {

class Snapshot {
public:
    /// Throws an Error unless there is a database at `path`.
    explicit Snapshot(std::string path);
    Snapshot(const Snapshot&) = delete;
    Snapshot& operator=(const Snapshot&) = delete;
    ~Snapshot();

    /// Moves it on to now.
    void renew();
    /// The first value that `sql` gives, or 0. It may have one parameter.
    std::uint64_t ask(const char* sql, const std::string& bytes = {}) const;
    /// Reads all of it, and throws an Error if it is damaged.
    void check() const;
    /// To a new file, which is on the disk when this returns.
    void copy_to(const std::string& path) const;

private:
    std::string path_;
    std::unique_ptr<SQLite::Database> file_;
};

}  // namespace tercet

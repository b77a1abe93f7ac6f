// A daemon's SQLite file. Writes gather in one transaction until `commit`, which returns only when
// they are on the disk, so that one sync covers all that a turn of the event loop did.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "common/ids.h"

struct sqlite3;
namespace SQLite {
class Database;
class Statement;
}  // namespace SQLite

namespace tercet {

class Checkpointer;

/// The SQL that takes a store from each version to the next, starting from an empty file. Once
/// released, a step never changes: a new version appends one.
using Migrations = std::span<const char* const>;

/// The rows of one query. Only one of these may exist for the same SQL at a time.
class Rows {
public:
    Rows(SQLite::Statement& statement, const std::string& path)
        : statement_(statement), path_(path) {}
    Rows(const Rows&) = delete;
    Rows& operator=(const Rows&) = delete;
    ~Rows();

    bool next();
    std::uint64_t number(int column) const;
    /// Good until `next`. Empty for NULL.
    std::string_view bytes(int column) const;

private:
    SQLite::Statement& statement_;
    const std::string& path_;
};

class Database {
public:
    /// Opens or creates the file, and brings it to the latest version. One that is damaged, newer
    /// or not Tercet's is refused and left as it is.
    Database(const std::string& path, Migrations migrations);
    ~Database();

    /// `sql` must be a literal: it is prepared once, and found again by its address.
    template <typename... Values>
    Rows read(const char* sql, const Values&... values) {
        SQLite::Statement& statement = prepare(sql);
        [[maybe_unused]] int position = 0;
        (bind(statement, ++position, values), ...);
        return Rows{statement, path_};
    }

    template <typename... Values>
    void write(const char* sql, const Values&... values) {
        begin();
        read(sql, values...).next();
    }

    bool has_uncommitted() const;
    void commit();
    void roll_back();

    /// For tests that make a commit fail.
    sqlite3* handle() const;

private:
    void migrate(Migrations migrations);
    void begin();
    SQLite::Statement& prepare(const char* sql);

    static void bind(SQLite::Statement& statement, int position, std::string_view bytes);
    static void bind_number(SQLite::Statement& statement, int position, std::int64_t number);
    static void bind(SQLite::Statement& statement, int position, std::integral auto number) {
        bind_number(statement, position, static_cast<std::int64_t>(number));
    }
    static void bind(SQLite::Statement& statement, int position, JobId id) {
        bind(statement, position, id.value());
    }

    std::string path_;
    std::unique_ptr<SQLite::Database> file_;
    std::unique_ptr<Checkpointer> checkpointer_;
    std::unordered_map<const char*, std::unique_ptr<SQLite::Statement>> statements_;
};

}  // namespace tercet

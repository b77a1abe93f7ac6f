#include "common/store/database.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>

#include "common/store/checkpointer.h"
#include "common/store/explained.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr int application_id = 0x54524354;  // "TRCT"

}  // namespace

Rows::~Rows() {
    statement_.tryReset();
}

bool Rows::next() {
    return explained(path_, [&] { return statement_.executeStep(); });
}

std::uint64_t Rows::number(int column) const {
    return static_cast<std::uint64_t>(statement_.getColumn(column).getInt64());
}

std::string_view Rows::bytes(int column) const {
    const SQLite::Column value = statement_.getColumn(column);
    const auto* data = static_cast<const char*>(value.getBlob());
    return {data, static_cast<std::size_t>(value.getBytes())};
}

Database::Database(const std::string& path, Migrations migrations) : path_(path) {
    // Otherwise each allocation takes a lock. It has no effect once SQLite is in use.
    [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    explained(path_, [&] {
        constexpr int patience_ms = 2000;
        file_ = std::make_unique<SQLite::Database>(
            path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, patience_ms);
        migrate(migrations);
    });
    checkpointer_ = std::make_unique<Checkpointer>(handle(), Checkpointer::Limits{});
}

Database::~Database() = default;

void Database::migrate(Migrations migrations) {
    const auto ask = [&](const char* sql) { return file_->execAndGet(sql).getInt(); };
    const bool is_new = ask("SELECT count(*) FROM sqlite_schema") == 0;
    if (!is_new && ask("PRAGMA application_id") != application_id) {
        throw Error{fmt::format("{} is not a store of Tercet's.", path_),
                    "Move it away, or choose another TERCET_HOME."};
    }
    const auto version = static_cast<std::size_t>(ask("PRAGMA user_version"));
    if (version > migrations.size()) {
        throw Error{fmt::format("The store {} is of version {}, and this Tercet reads up to {}.",
                                path_, version, migrations.size()),
                    "Upgrade Tercet."};
    }

    file_->exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    // Or the log stays as large as a backup, or one burst, has ever made it.
    file_->exec("PRAGMA journal_size_limit = 67108864");
    if (version == migrations.size()) return;
    begin();
    for (const char* step : migrations.subspan(version)) file_->exec(step);
    file_->exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id,
                            migrations.size()));
    commit();
}

bool Database::has_uncommitted() const {
    return sqlite3_get_autocommit(handle()) == 0;
}

void Database::begin() {
    if (!has_uncommitted()) read("BEGIN IMMEDIATE").next();
}

void Database::commit() {
    if (has_uncommitted()) read("COMMIT").next();
}

void Database::roll_back() {
    if (has_uncommitted()) read("ROLLBACK").next();
    // It may be that the disk has no room for a longer log.
    checkpointer_->copy_now();
}

sqlite3* Database::handle() const {
    return file_->getHandle();
}

SQLite::Statement& Database::prepare(const char* sql) {
    auto& statement = statements_[sql];
    if (!statement) {
        statement =
            explained(path_, [&] { return std::make_unique<SQLite::Statement>(*file_, sql); });
    }
    return *statement;
}

void Database::bind(SQLite::Statement& statement, int position, std::string_view bytes) {
    // A null pointer would bind NULL in place of no bytes.
    const void* data = bytes.empty() ? "" : bytes.data();
    statement.bind(position, data, static_cast<int>(bytes.size()));
}

void Database::bind_number(SQLite::Statement& statement, int position, std::int64_t number) {
    statement.bind(position, number);
}

}  // namespace tercet

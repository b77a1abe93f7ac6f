#include "common/store/snapshot.h"

#include <SQLiteCpp/Backup.h>
#include <SQLiteCpp/SQLiteCpp.h>

#include "common/store/explained.h"

namespace tercet {

Snapshot::Snapshot(std::string path) : path_(std::move(path)) {
    constexpr int patience_ms = 5000;
    // Even a reader writes to the log's index.
    file_ = explained(path_, [&] {
        return std::make_unique<SQLite::Database>(path_, SQLITE_OPEN_READWRITE, patience_ms);
    });
    renew();
}

Snapshot::~Snapshot() = default;

void Snapshot::renew() {
    explained(path_, [&] {
        if (sqlite3_get_autocommit(file_->getHandle()) == 0) file_->exec("ROLLBACK");
        file_->exec("BEGIN; SELECT count(*) FROM sqlite_schema");
    });
}

std::uint64_t Snapshot::ask(const char* sql, const std::string& bytes) const {
    return explained(path_, [&] {
        SQLite::Statement query{*file_, sql};
        if (query.getBindParameterCount() > 0)
            query.bind(1, static_cast<const void*>(bytes.data()), static_cast<int>(bytes.size()));
        return query.executeStep() ? static_cast<std::uint64_t>(query.getColumn(0).getInt64()) : 0;
    });
}

void Snapshot::check() const {
    explained(path_, [&] {
        if (file_->execAndGet("PRAGMA quick_check(1)").getString() != "ok")
            throw SQLite::Exception{"some of its pages are malformed", SQLITE_CORRUPT};
    });
}

void Snapshot::copy_to(const std::string& path) const {
    explained(path, [&] {
        SQLite::Database copy{path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
        if (SQLite::Backup{copy, *file_}.executeStep() != SQLITE_DONE)
            throw SQLite::Exception{"it is busy", SQLITE_BUSY};
        // One file, which can be read where nothing can be written.
        copy.exec("PRAGMA journal_mode = DELETE");
    });
}

}  // namespace tercet

#include "common/store/checkpointer.h"

#include <utility>

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>
#include <sys/stat.h>

namespace tercet {
namespace {

constexpr std::int64_t page_bytes = 4096;
/// About as many as a disk takes in a millisecond.
constexpr int pages_at_a_time = 64;
/// Each copies what was logged during the one before.
constexpr int most_rounds = 4;

/// Syncs a connection's file after every few writes, so that no other sync has many to wait behind.
class Trickle : sqlite3_io_methods {
public:
    explicit Trickle(sqlite3* connection) : sqlite3_io_methods{} {
        sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER,
                             static_cast<void*>(&file_));
        plain_ = file_->pMethods;
        static_cast<sqlite3_io_methods&>(*this) = *plain_;
        xWrite = write;
        file_->pMethods = this;
    }
    Trickle(const Trickle&) = delete;
    Trickle& operator=(const Trickle&) = delete;
    ~Trickle() { file_->pMethods = plain_; }

private:
    static int write(sqlite3_file* file, const void* bytes, int count, sqlite3_int64 offset) {
        const auto& self = static_cast<const Trickle&>(*file->pMethods);
        const int result = self.plain_->xWrite(file, bytes, count, offset);
        if (result != SQLITE_OK || ++self.written_ % pages_at_a_time != 0) return result;
        return self.plain_->xSync(file, SQLITE_SYNC_NORMAL);
    }

    sqlite3_file* file_ = nullptr;
    const sqlite3_io_methods* plain_ = nullptr;
    mutable int written_ = 0;
};

/// Returns how much of it is copied by now, or no more than 0 on failure, which loses nothing.
int copy_log(const std::string& path) try {
    SQLite::Database file{path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX};
    file.exec("PRAGMA synchronous = FULL");
    const Trickle trickle{file.getHandle()};
    SQLite::Statement checkpoint{file, "PRAGMA wal_checkpoint(PASSIVE)"};
    return checkpoint.executeStep() ? checkpoint.getColumn(2).getInt() : 0;
} catch (const std::exception&) {
    return 0;
}

}  // namespace

Checkpointer::Checkpointer(sqlite3* writer, Limits limits) : writer_(writer), limits_(limits) {
    if (const char* path = sqlite3_db_filename(writer, "main")) path_ = path;
    const auto hook = [](void* self, sqlite3* /*writer*/, const char* /*name*/, int logged) {
        static_cast<Checkpointer*>(self)->on_commit(logged);
        return SQLITE_OK;
    };
    sqlite3_wal_hook(writer_, hook, this);
}

Checkpointer::~Checkpointer() {
    sqlite3_wal_hook(writer_, nullptr, nullptr);
}

// Before SQLite 3.51.3, a log that starts over while a checkpoint begins can damage the store (its
// "WAL-reset bug"). Only a log that is wholly copied starts over. So checkpoints come one at a
// time, and the thread begins one only while something is known to be left to copy.
void Checkpointer::on_commit(int logged) {
    const bool is_overlong = logged >= 2 * limits_.large_log;
    bool is_much_left = true;
    if (round_.valid()) {
        const bool is_over = round_.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
        if (!is_over && !is_overlong) return;
        const int copied = round_.get();
        is_much_left = copied > 0 && logged - copied > pages_at_a_time;
    }
    const int rounds = std::exchange(rounds_, 0);
    if (logged < limits_.small_log || (is_large() && logged < limits_.large_log)) return;
    if (is_large() && is_much_left && !is_overlong && rounds < most_rounds && start_round()) {
        rounds_ = rounds + 1;
    } else {
        copy_now();
    }
}

void Checkpointer::copy_now() {
    round_ = {};  // Waits for it.
    rounds_ = 0;
    sqlite3_wal_checkpoint(writer_, nullptr);
}

/// A store never shrinks.
bool Checkpointer::is_large() {
    struct stat file{};
    if (!is_large_ && ::stat(path_.c_str(), &file) == 0)
        is_large_ = file.st_size / page_bytes >= limits_.large_store;
    return is_large_;
}

bool Checkpointer::start_round() try {
    // The thread would take another file of that name for the one that this log belongs to.
    int has_moved = 0;
    sqlite3_file_control(writer_, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (has_moved != 0) return false;
    round_ = std::async(std::launch::async, copy_log, path_);
    return true;
} catch (const std::exception&) {
    return false;
}

}  // namespace tercet

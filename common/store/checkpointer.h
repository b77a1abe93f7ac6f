// Copies a store's log into its file. In a large store that means scattered pages, which would keep
// the daemon from its calls, and the disk from every daemon's commits, for tens of milliseconds. So
// there a thread copies them, a few at a time, and leaves the daemon only the last.
#pragma once

#include <cstdint>
#include <future>
#include <string>

struct sqlite3;

namespace tercet {

class Checkpointer {
public:
    /// All are in pages.
    struct Limits {
        std::int64_t large_store = 16'000;
        int small_log = 1000;
        int large_log = 8000;  ///< At twice this, commits wait for the copying.
    };

    /// Takes the place of the connection's own checkpoints, and must not outlive it.
    Checkpointer(sqlite3* writer, Limits limits);
    Checkpointer(const Checkpointer&) = delete;
    Checkpointer& operator=(const Checkpointer&) = delete;
    ~Checkpointer();

    /// On this thread, between transactions. The log can then start over.
    void copy_now();

private:
    void on_commit(int logged);
    bool is_large();
    bool start_round();

    sqlite3* writer_;
    Limits limits_;
    std::string path_;
    bool is_large_ = false;
    int rounds_ = 0;
    std::future<int> round_;
};

}  // namespace tercet

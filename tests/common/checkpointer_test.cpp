#include "common/store/checkpointer.h"

#include <array>
#include <filesystem>
#include <optional>
#include <random>

#include "common/store/database.h"
#include "common/store/snapshot.h"
#include "tests/support/support.h"

namespace tercet {
namespace {

constexpr std::array table{"CREATE TABLE t (id INTEGER PRIMARY KEY, value INTEGER, padding BLOB)"};
constexpr int long_log = 200;
constexpr int pages_in_a_commit = 20;

/// Every store counts as large, and each row has a page to itself.
class ThreadOfCheckpoints : public testing::Test {
protected:
    void commit(int times) {
        for (int time = 0; time < times; ++time) {
            for (int page = 0; page < pages_in_a_commit; ++page) {
                const std::size_t id = random() % values.size();
                values.at(id) = random() % 1000;
                store.write("INSERT OR REPLACE INTO t VALUES (?, ?, zeroblob(3000))", id,
                            values.at(id));
            }
            store.commit();
        }
    }
    std::uint64_t sum() const {
        std::uint64_t total = 0;
        for (std::size_t id = 0; id < values.size(); ++id) total += id * values.at(id);
        return total;
    }
    std::uintmax_t pages_of_log() const { return std::filesystem::file_size(path + "-wal") / 4120; }

    static constexpr const char* ask_sum = "SELECT sum(id * value) FROM t";
    TemporaryFolder folder;
    std::string path = folder.path() + "/store.db";
    Database store{path, table};
    std::optional<Checkpointer> checkpointer{std::in_place, store.handle(),
                                             Checkpointer::Limits{0, 10, long_log}};
    std::vector<std::uint64_t> values = std::vector<std::uint64_t>(1000);
    std::seed_seq seed{11};
    std::mt19937 random{seed};
};

TEST_F(ThreadOfCheckpoints, CopiesALongLogWithNoFurtherCommit) {
    const std::uintmax_t at_first = std::filesystem::file_size(path);
    while (pages_of_log() < long_log) {
        ASSERT_EQ(std::filesystem::file_size(path), at_first);
        commit(1);
    }
    checkpointer.reset();
    EXPECT_GT(std::filesystem::file_size(path), at_first);
}

TEST_F(ThreadOfCheckpoints, TheLogStartsOverAfterAFailureRatherThanGrow) {
    commit(4);
    const std::uintmax_t room = pages_of_log();
    ASSERT_LT(room, long_log);
    store.roll_back();
    commit(2);
    EXPECT_EQ(pages_of_log(), room);
}

TEST_F(ThreadOfCheckpoints, KeepsTheLogShortAndTheStoreWholeWhileCommitsGoOn) {
    for (int round = 0; round < 10; ++round) {
        commit(30);
        const Snapshot snapshot{path};
        snapshot.check();
        ASSERT_EQ(snapshot.ask(ask_sum), sum());
    }
    EXPECT_GE(pages_of_log(), long_log);
    EXPECT_LT(pages_of_log(), 4 * long_log);
}

TEST_F(ThreadOfCheckpoints, LeavesAReaderItsViewAndCatchesUpAfterIt) {
    commit(5);
    const std::uint64_t before = sum();
    {
        const Snapshot backup{path};
        commit(60);
        EXPECT_EQ(backup.ask(ask_sum), before);
    }
    commit(1);
    const std::uintmax_t longest = pages_of_log();
    commit(60);
    EXPECT_EQ(pages_of_log(), longest);
    EXPECT_EQ(Snapshot{path}.ask(ask_sum), sum());
}

}  // namespace
}  // namespace tercet

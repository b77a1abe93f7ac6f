#include "tests/simulation/stores.h"

#include <list>

#include <sqlite3.h>

#include "common/error.h"
#include "common/text.h"

namespace tercet::simulation {
namespace {

class ReusedStore {
public:
    explicit ReusedStore(Migrations migrations)
        : steps(migrations.data()), database(":memory:", migrations) {
        std::vector<std::string> tables;
        for (Rows rows = database.read("SELECT name FROM sqlite_schema WHERE type = 'table'");
             rows.next();)
            tables.emplace_back(rows.bytes(0));
        execute("PRAGMA temp_store = MEMORY");
        for (const std::string& table : tables) {
            execute(fmt::format("CREATE TEMP TABLE new_{0} AS SELECT * FROM {0}", table));
            wipe_ += fmt::format("DELETE FROM {0}; INSERT INTO {0} SELECT * FROM new_{0};", table);
        }
    }

    void wipe() {
        sqlite3_commit_hook(database.handle(), nullptr, nullptr);
        database.roll_back();
        execute(wipe_);
    }

    const char* const* steps;
    Database database;
    bool is_lent = false;

private:
    void execute(const std::string& sql) const {
        if (sqlite3_exec(database.handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
            throw Error{sqlite3_errmsg(database.handle())};
    }

    std::string wipe_;
};

}  // namespace

std::shared_ptr<Database> borrow_store(Migrations migrations) {
    // Counting its memory has SQLite take a lock for each allocation.
    [[maybe_unused]] static const int is_configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    static std::list<ReusedStore> stores;
    const auto found = std::ranges::find_if(stores, [&](const ReusedStore& store) {
        return !store.is_lent && store.steps == migrations.data();
    });
    ReusedStore& store = found == stores.end() ? stores.emplace_back(migrations) : *found;
    store.wipe();
    store.is_lent = true;
    return {&store.database, [&store](Database*) { store.is_lent = false; }};
}

}  // namespace tercet::simulation

#include <array>

#include "common/os/files.h"
#include "common/store/job_store.h"
#include "common/store/migrations.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace tercet {
namespace {

constexpr std::array steps{"CREATE TABLE t (a); INSERT INTO t VALUES (41)",
                           "UPDATE t SET a = a + 1"};

std::uint64_t value_in(Database& database) {
    Rows row = database.read("SELECT a FROM t");
    row.next();
    return row.number(0);
}

TEST(Database, RunsEachMigrationOnce) {
    const TemporaryFolder folder;
    const std::string path = folder.path() + "/store.db";
    {
        const Database old{path, std::span{steps}.first(1)};
    }
    {
        const Database upgraded{path, steps};
    }
    Database reopened{path, steps};
    EXPECT_EQ(value_in(reopened), 42);
}

TEST(Database, KeepsOnlyWhatWasCommitted) {
    const TemporaryFolder folder;
    const std::string path = folder.path() + "/store.db";
    {
        Database database{path, steps};
        database.write("UPDATE t SET a = 1");
        database.commit();
        database.write("UPDATE t SET a = 2");
    }
    Database reopened{path, steps};
    EXPECT_EQ(value_in(reopened), 1);

    constexpr std::uint64_t full = 2;
    Rows setting = reopened.read("PRAGMA synchronous");
    setting.next();
    EXPECT_EQ(setting.number(0), full);
}

TEST(Database, RefusesANewerOrDamagedFileAndLeavesItAlone) {
    const TemporaryFolder folder;
    const std::string path = folder.path() + "/store.db";
    const auto open_as_old = [&] { const Database old{path, std::span{steps}.first(1)}; };
    {
        const Database newer{path, steps};
    }
    const auto before = os::try_read_file(path);
    EXPECT_THAT(error_of<Error>(open_as_old), HasSubstr("is of version 2"));
    EXPECT_EQ(os::try_read_file(path), before);

    const std::string garbage(5000, 'x');
    os::replace_file(path, garbage);
    EXPECT_THAT(error_of<Error>(open_as_old), HasSubstr("damaged"));
    EXPECT_EQ(os::try_read_file(path), garbage);
}

TEST(JobStore, KeepsEqualContentsOnce) {
    Database database{":memory:", broker_migrations()};
    JobStore store{database};
    for (const char* script : {"a", "b", "a", ""}) store.add(Content{digest_of(script), script});

    Rows count = database.read("SELECT count(*) FROM contents");
    count.next();
    EXPECT_EQ(count.number(0), 3);
    EXPECT_EQ(store.content(digest_of("b")).bytes, "b");
}

TEST(JobStore, ResolvesTheNamesOfAnArray) {
    Database database{":memory:", broker_migrations()};
    JobStore store{database};
    store.add(array_of(JobId{10}, "0-8:2"));
    const auto span = [&](JobName name) { return store.resolve(name).second; };

    EXPECT_EQ(span({JobId{10}}), (JobSpan{JobId{10}, 5}));
    EXPECT_EQ(span({JobId{10}, 0}), (JobSpan{JobId{10}, 1}));
    EXPECT_EQ(span({JobId{10}, 6}), (JobSpan{JobId{13}, 1}));
    EXPECT_EQ(span({JobId{13}}), (JobSpan{JobId{13}, 1}));
    EXPECT_THAT(error_of([&] { span({JobId{10}, 3}); }), HasSubstr("The array is 10_[0-8:2]."));
    EXPECT_THAT(error_of([&] { span({JobId{15}}); }), HasSubstr("There is no job 15."));
}

TEST(JobStore, HasEveryTaskOnceWhateverOrderThePartsOfARunArriveIn) {
    check_property([] {
        constexpr std::uint32_t size = 20;
        Database database{":memory:", broker_migrations()};
        JobStore store{database};
        std::vector<Job> parts{Job::of(array_of(JobId{1}, "1-20"))};
        store.put(parts[0]);
        for (std::uint32_t id = 2; id <= size; ++id) {
            if (pick(0, 2) == 0) parts.push_back(parts.back().split_at(JobId{id}));
        }

        std::vector<JobState> expected(size, JobState::pending);
        while (!parts.empty()) {
            const auto next = parts.begin() + pick(0, static_cast<int>(parts.size()) - 1);
            next->state = JobState::completed;
            store.overlay(*next);
            std::fill_n(expected.begin() + static_cast<int>(next->id() - JobId{1}),
                        next->span.count, next->state);
            RC_ASSERT(!store.has_unfinished(next->span));
            parts.erase(next);

            std::vector<JobState> stored;
            for (const Job& job : store.all_jobs({}, size))
                stored.insert(stored.end(), job.span.count, job.state);
            RC_ASSERT(stored == expected);
            RC_ASSERT(store.has_unfinished({JobId{1}, size}) == !parts.empty());
        }
    });
}

}  // namespace
}  // namespace tercet

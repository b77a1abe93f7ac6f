// What a daemon asks of its store at each turn must cost the same however much that holds.
#include <sqlite3.h>

#include "common/store/job_store.h"
#include "common/store/migrations.h"
#include "tests/support/support.h"

namespace tercet {
namespace {

/// In instructions of SQLite's machine.
int cost_of_questions(Migrations migrations, std::uint64_t jobs) {
    Database database{":memory:", migrations};
    JobStore store{database};
    for (std::uint64_t id = 1; id <= jobs; ++id) {
        const Submission submission{.id = JobId{id}};
        Job job = Job::of(submission);
        if (id <= jobs / 2) job.state = JobState::completed;
        store.add(submission);
        store.put(job, id);
    }
    int steps = 0;
    const auto count = [](void* counter) { return ++*static_cast<int*>(counter) < 0 ? 1 : 0; };
    sqlite3_progress_handler(database.handle(), 1, count, &steps);
    const JobId late{jobs - 5};
    EXPECT_EQ(store.changes_after(jobs - 5, 100).jobs.size(), 5);
    EXPECT_EQ(store.last_revision(), jobs);
    EXPECT_EQ(store.next_id(), JobId{jobs + 1});
    EXPECT_THAT(store.started_jobs({}, 10), IsEmpty());
    EXPECT_EQ(store.submissions_of(store.unfinished_jobs({}, 10)).size(), 10);
    EXPECT_EQ(store.submissions_of({store.jobs({JobId{1}}, 1)[0], store.jobs({late}, 1)[0]}).size(),
              2);
    EXPECT_TRUE(store.has(late) && store.has_unfinished({late}) && store.has_unstarted({late}));
    store.overlay(store.jobs({late}, 1).at(0));
    return steps;
}

TEST(StoreCost, DoesNotGrowWithTheQueueOrTheHistory) {
    for (const Migrations migrations : {broker_migrations(), site_migrations()})
        EXPECT_EQ(cost_of_questions(migrations, 2000), cost_of_questions(migrations, 200));
}

}  // namespace
}  // namespace tercet

#include "common/store/job_store.h"

#include <algorithm>

#include <sodium.h>

#include "common/store/codec.h"
#include "common/text.h"

namespace tercet {
namespace {

std::int64_t sql_limit(std::size_t limit) {
    return static_cast<std::int64_t>(std::min<std::size_t>(limit, INT64_MAX));
}

}  // namespace

// The queries spell "unfinished" as `state < 4`, since a partial index needs a literal.
static_assert(static_cast<int>(JobState::running) == 2 &&
              static_cast<int>(JobState::completed) == 4);

Digest digest_of(std::string_view bytes) {
    [[maybe_unused]] static const int picks_fastest_code = ::sodium_init();
    Digest digest(crypto_generichash_BYTES, '\0');
    ::crypto_generichash(reinterpret_cast<unsigned char*>(digest.data()), digest.size(),
                         reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                         nullptr, 0);
    return digest;
}

bool has_started(const Job& job) {
    return std::ranges::any_of(job.attempts,
                               [](const Attempt& each) { return each.start_time.has_value(); });
}

std::vector<Job> read_jobs(Rows rows) {
    std::vector<Job> jobs;
    while (rows.next()) jobs.push_back(decode<Job>(rows.bytes(0)));
    return jobs;
}

void JobStore::add(const Submission& submission) {
    database_.write("INSERT OR REPLACE INTO submissions VALUES (?, ?)", submission.id,
                    encode(submission));
    hold(submission.id, submission.spec.program);
}

void JobStore::hold(JobId submission, const Program& program) {
    for (const Digest* digest : {&program.script, &program.environment}) {
        if (digest->empty()) continue;
        database_.write(
            "INSERT OR IGNORE INTO holdings SELECT ?, id FROM contents WHERE digest = ?",
            submission, *digest);
    }
}

void JobStore::add(const Content& content) {
    if (database_.read("SELECT 1 FROM contents WHERE digest = ?", content.digest).next()) return;
    database_.write("INSERT INTO contents VALUES (NULL, ?, ?)", content.digest, content.bytes);
}

void JobStore::put(const Job& job, std::uint64_t revision) {
    database_.write("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?, ?)", job.id(), job.span.count,
                    static_cast<int>(job.state), revision, encode(job));
}

void JobStore::overlay(const Job& job, std::uint64_t* revisions) {
    const auto write = [&](const Job& record) { put(record, revisions ? ++*revisions : 0); };
    std::vector<Job> covering =
        read_jobs(database_.read("SELECT record FROM jobs WHERE id = (SELECT max(id) FROM jobs "
                                 "WHERE id <= ?1) AND count > 1",
                                 job.id()));
    for (Job& run : covering) {
        if (run.span.contains(job.span.end())) write(run.split_at(job.span.end()));
        if (run.id() < job.id() && run.span.contains(job.id())) {
            run.split_at(job.id());
            write(run);
        }
    }
    write(job);
}

Content JobStore::content(const Digest& digest) const {
    Rows rows = database_.read("SELECT bytes FROM contents WHERE digest = ?", digest);
    if (!rows.next()) throw Error{"A job's script or environment is missing from the store."};
    return {digest, std::string{rows.bytes(0)}};
}

std::optional<Submission> JobStore::submission_of(JobId job) const {
    Rows rows = database_.read(
        "SELECT record FROM submissions WHERE id <= ? ORDER BY id DESC LIMIT 1", job);
    if (!rows.next()) return std::nullopt;
    auto submission = decode<Submission>(rows.bytes(0));
    if (!submission.span().contains(job)) return std::nullopt;
    return submission;
}

std::pair<Submission, JobSpan> JobStore::resolve(const JobName& name) const {
    const std::optional<Submission> submission = submission_of(name.id);
    if (!submission) {
        const auto issuer = static_cast<std::uint32_t>(name.id.value() / ids_per_issuer);
        throw InputError{fmt::format("There is no job {}.", to_string(name)),
                         name.id != JobId{} && name.id < next_id(issuer)
                             ? "It may be so old that its record has been pruned."
                             : "List the jobs on record: tercet jobs --all"};
    }
    const bool is_whole = name.id == submission->id;
    if (!name.index) return {*submission, is_whole ? submission->span() : JobSpan{name.id}};

    const std::optional<ArraySpec>& array = submission->spec.array;
    if (!array || !is_whole) {
        throw InputError{fmt::format("Job {} is not an array, so there is no job {}.",
                                     name.id.value(), to_string(name))};
    }
    const auto position = array->position_of(*name.index);
    if (!position) {
        throw InputError{fmt::format("There is no job {}.", to_string(name)),
                         fmt::format("The array is {}.", label(*submission, submission->span()))};
    }
    return {*submission, {name.id + *position}};
}

void JobStore::for_each_submission(
    const std::vector<Job>& jobs,
    const std::function<void(const Job&, std::string_view)>& visit) const {
    // Stepping to the next row is far cheaper than seeking it.
    constexpr int most_steps = 4;
    for (auto job = jobs.begin(); job != jobs.end();) {
        Rows rows = database_.read("SELECT id, record FROM submissions WHERE id >= ? ORDER BY id",
                                   job->submission);
        for (int missed = 0; job != jobs.end() && missed < most_steps; ++missed) {
            const JobId id = rows.next() ? JobId{rows.number(0)} : JobId{UINT64_MAX};
            if (id > job->submission) throw Error{"A job's submission is missing from the store."};
            if (id < job->submission) continue;
            visit(*job, rows.bytes(1));
            while (job != jobs.end() && job->submission == id) ++job;
            missed = -1;
        }
    }
}

std::vector<Submission> JobStore::submissions_of(const std::vector<Job>& jobs) const {
    std::vector<Submission> submissions;
    submissions.reserve(jobs.size());
    for_each_submission(jobs, [&](const Job&, std::string_view record) {
        submissions.push_back(decode<Submission>(record));
    });
    return submissions;
}

std::vector<Submission> JobStore::submissions_of(const std::vector<Job>& jobs,
                                                 std::vector<Caption>& captions) const {
    std::vector<Submission> submissions;
    for_each_submission(jobs, [&](const Job& job, std::string_view record) {
        const bool simply_waits =
            job.state < JobState::running && job.attempts.empty() && !job.is_blocked;
        if (auto caption = simply_waits ? caption_in(record) : std::nullopt) {
            captions.push_back(std::move(*caption));
        } else {
            submissions.push_back(decode<Submission>(record));
        }
    });
    return submissions;
}

bool JobStore::has(JobId job) const {
    Rows row =
        database_.read("SELECT id + count FROM jobs WHERE id <= ? ORDER BY id DESC LIMIT 1", job);
    return row.next() && job < JobId{row.number(0)};
}

std::vector<Job> JobStore::jobs(JobSpan span, std::size_t limit) const {
    std::vector<Job> jobs = read_jobs(database_.read(
        "SELECT record FROM jobs WHERE id >= (SELECT max(id) FROM jobs WHERE id <= ?1) AND id < ?2 "
        "AND id + count > ?1 ORDER BY id LIMIT ?3",
        span.first, span.end(), sql_limit(limit)));
    if (jobs.empty()) return jobs;
    if (jobs.front().id() < span.first) jobs.front() = jobs.front().split_at(span.first);
    if (jobs.back().span.contains(span.end())) jobs.back().split_at(span.end());
    return jobs;
}

std::vector<Job> JobStore::all_jobs(JobId from, std::size_t limit) const {
    return read_jobs(database_.read("SELECT record FROM jobs WHERE id >= ? ORDER BY id LIMIT ?",
                                    from, sql_limit(limit)));
}

std::vector<Job> JobStore::unfinished_jobs(JobId from, std::size_t limit) const {
    return read_jobs(database_.read(
        "SELECT record FROM jobs INDEXED BY unfinished_jobs WHERE state < 4 AND id >= ? "
        "ORDER BY id LIMIT ?",
        from, sql_limit(limit)));
}

std::vector<Job> JobStore::started_jobs(JobId from, std::size_t limit) const {
    return read_jobs(database_.read(
        "SELECT record FROM jobs INDEXED BY started_jobs WHERE state IN (2, 3) AND id >= ? "
        "ORDER BY id LIMIT ?",
        from, sql_limit(limit)));
}

bool JobStore::has_unfinished(JobSpan span) const {
    // Records do not overlap, so only the last that starts before the span's end can matter.
    return last_unfinished(span.end()) >= span.first;
}

std::optional<JobId> JobStore::last_unfinished(JobId end) const {
    Rows rows = database_.read(
        "SELECT id + count - 1 FROM jobs INDEXED BY unfinished_jobs WHERE state < 4 AND id < ? "
        "ORDER BY id DESC LIMIT 1",
        end);
    return rows.next() ? std::optional{JobId{rows.number(0)}} : std::nullopt;
}

bool JobStore::has_unstarted(JobSpan span) const {
    // From the back, where an array's waiting tasks are.
    Rows rows = database_.read(
        "SELECT record FROM jobs INDEXED BY unfinished_jobs WHERE state < 4 AND state < ?3 AND "
        "id >= (SELECT max(id) FROM jobs WHERE id <= ?1) AND id < ?2 ORDER BY id DESC",
        span.first, span.end(), static_cast<int>(JobState::running));
    while (rows.next()) {
        if (!has_started(decode<Job>(rows.bytes(0)))) return true;
    }
    return false;
}

std::optional<Job> JobStore::last_unsuccessful(JobSpan span) const {
    Rows rows = database_.read(
        "SELECT id, id + count FROM jobs INDEXED BY unsuccessful_jobs WHERE state > 4 AND id < ? "
        "ORDER BY id DESC LIMIT 1",
        span.end());
    if (!rows.next() || JobId{rows.number(1)} <= span.first) return std::nullopt;
    return jobs(span.from(JobId{rows.number(0)}), 1).at(0);
}

JobStore::Changes JobStore::changes_after(std::uint64_t revision, std::size_t limit) const {
    Changes changes{.revision = revision};
    // SQLite seeks by the first of the two bounds. The second lets it use a partial index.
    Rows rows = database_.read(
        "SELECT record, revision FROM jobs WHERE revision > ? AND revision > 0 "
        "ORDER BY revision LIMIT ?",
        revision, sql_limit(limit));
    while (rows.next()) {
        changes.jobs.push_back(decode<Job>(rows.bytes(0)));
        changes.revision = rows.number(1);
    }
    return changes;
}

std::uint64_t JobStore::last_revision() const {
    Rows row = database_.read("SELECT max(revision) FROM jobs WHERE revision > 0");
    return row.next() ? row.number(0) : 0;
}

JobId JobStore::next_id(std::uint32_t issuer) const {
    const JobId base{issuer * ids_per_issuer};
    Rows rows = database_.read(
        "SELECT id + count FROM jobs WHERE id > ? AND id < ? ORDER BY id DESC LIMIT 1", base,
        base + ids_per_issuer);
    return rows.next() ? JobId{rows.number(0)} : base + 1;
}

}  // namespace tercet

#include "tests/simulation/model_batch.h"

#include <filesystem>

#include <unistd.h>

#include "broker/batch/scripts.h"
#include "common/os/files.h"
#include "common/store/job_store.h"
#include "common/text.h"
#include "tests/simulation/model_commands.h"

namespace tercet::simulation {
namespace {

constexpr int batch_slots = 4;
/// A job that is forgotten five times rightly fails.
constexpr int most_amnesias = 2;

/// In memory if possible, since each folder is synced.
std::string new_spool() {
    const bool has_memory = ::access("/dev/shm", W_OK) == 0;
    std::string path = fmt::format("{}/tercet-faults-XXXXXX", has_memory ? "/dev/shm" : "/tmp");
    if (!::mkdtemp(path.data())) os::fail("create", path);
    return path;
}

}  // namespace

ModelBatch::ModelBatch(Daemon& site, World& world, Referee& referee)
    : site_(site), world_(world), referee_(referee), spool_(new_spool()) {}

ModelBatch::~ModelBatch() {
    std::error_code ignored;
    std::filesystem::remove_all(spool_, ignored);
}

BatchConfig ModelBatch::config() const {
    return {.kind = BatchKind::templated,
            .spool = spool_,
            .poll_interval = 1s,
            .command_timeout = 2s,
            .lost_after = 4s,
            .max_jobs = 6,
            .own = {.submit = {{"submit", "{tag}", "{script}", "{nodes}", "{cores}"},
                               {"{memory_mb}"},
                               {"{queue}"},
                               {"{account}"}},
                    .submitted = "^([0-9]+)$",
                    .list = {{"list"}},
                    .listed = "^([0-9]+) ([^ ]+) (.)$",
                    .cancel = {{"cancel", "{id}", "{tag}"}},
                    .states = {{"P", BatchState::pending},
                               {"R", BatchState::running},
                               {"E", BatchState::ended},
                               {"C", BatchState::cancelled}},
                    .nodes = 2,
                    .cores = 4_cores,
                    .memory = 4096_mb}};
}

std::unique_ptr<CommandRun> ModelBatch::run(const Command& command, Instant now) {
    Dice& dice = world_.dice;
    const bool fails = world_.strikes(world_.faults.failed_command, "failed command");
    const std::vector<std::string>& words = command.arguments;
    CommandResult result;
    if (!fails || dice.percent(50)) {
        if (command.path == "submit")
            result.output = submit(words.at(0), words.at(1), dice.up_to(fails ? 6s : 1ms));
        if (command.path == "list") result.output = list();
        if (command.path == "cancel") cancel(words.at(0), words.at(1));
    }
    if (!fails) return std::make_unique<ModelCommand>(result, now + 1ms + dice.up_to(50ms));
    return std::make_unique<ModelCommand>(CommandResult{"took too long"}, now + command.timeout);
}

std::string ModelBatch::submit(const std::string& tag, const std::string& script, Duration delay) {
    const Instant now = world_.now.steady;
    const std::string folder{os::folder_of(script)};
    if (world_.strikes(world_.faults.batch_system, "batch twin"))
        entries_.push_back({std::to_string(++last_id_), tag, folder, now, now + delay + 100ms});
    entries_.push_back({std::to_string(++last_id_), tag, folder, now, now + delay});
    return entries_.back().id + "\n";
}

std::string ModelBatch::list() {
    const int chance = world_.faults.batch_system;
    if (amnesias_ < most_amnesias && world_.strikes(chance, "batch amnesia")) {
        ++amnesias_;
        entries_.remove_if([](const Entry& entry) { return entry.stage != Entry::Stage::running; });
    }
    std::string text;
    for (Entry& entry : entries_) {
        if (entry.stage == Entry::Stage::on_its_way) continue;
        // One that runs and stays missing is rightly given up, and may then run twice at once.
        entry.was_omitted = !entry.was_omitted && world_.strikes(chance, "batch omission");
        const char letter = std::string_view{"-PREC"}.at(static_cast<std::size_t>(entry.stage));
        if (!entry.was_omitted) text += fmt::format("{} {} {}\n", entry.id, entry.tag, letter);
    }
    return text;
}

void ModelBatch::cancel(const std::string& id, const std::string& tag) {
    for (Entry& entry : entries_) {
        if (entry.id != id || entry.tag != tag || entry.stage >= Entry::Stage::ended) continue;
        world_.saw("batch cancellation", entry.attempt.job);
        end(entry, Entry::Stage::cancelled);
    }
}

Instant ModelBatch::next_event() const {
    Instant next = never;
    for (const Entry& entry : entries_) next = std::min(next, entry.due);
    return next;
}

bool ModelBatch::is_empty() const {
    return std::ranges::all_of(
        entries_, [](const Entry& entry) { return entry.stage >= Entry::Stage::ended; });
}

void ModelBatch::let_time_pass() {
    using Stage = Entry::Stage;
    const Instant now = world_.now.steady;
    entries_.remove_if([&](const Entry& it) { return it.stage >= Stage::ended && it.due <= now; });
    for (Entry& entry : entries_) {
        if (entry.due > now) continue;
        if (entry.stage == Stage::running) {
            end(entry, Stage::ended);
        } else if (entry.stage == Stage::pending &&
                   std::ranges::count(entries_, Stage::running, &Entry::stage) < batch_slots) {
            start(entry);
        } else {
            entry.stage = Stage::pending;
            entry.due = now + world_.dice.up_to(600ms);
        }
    }
}

bool ModelBatch::leave_mark(const std::string& path, const std::string& text) const {
    const std::string mark = fmt::format("{}000 {}", unix_seconds(site_.clock.now().utc), text);
    return ::symlink(mark.c_str(), path.c_str()) == 0;
}

/// As the script that it was given would.
void ModelBatch::start(Entry& entry) {
    if (::access((entry.folder + batch::file::starter).c_str(), F_OK) != 0 ||
        !leave_mark(entry.folder + batch::file::claim, fmt::format("1 {} node1,node2,", entry.id)))
        return end(entry, Entry::Stage::ended);

    const JobId job{std::stoull(std::string{split(entry.tag, '-').at(2)})};
    entry.attempt = {job, 1};
    for (const auto& [attempt, run] : world_.runs_of({job}))
        entry.attempt.number += run.site == &site_ ? 1 : 0;
    entry.stage = Entry::Stage::running;
    entry.due = world_.now.steady + world_.dice.up_to(world_.dice.percent(70) ? 50ms : 4s);
    world_.runs[entry.attempt] = {JobStore{*site_.store}.submission_of(job).value(), &site_,
                                  entry.submitted};
    world_.saw("batch start", job);
    referee_.on_begin(entry.attempt);
}

void ModelBatch::end(Entry& entry, Entry::Stage stage) {
    entry.due = world_.now.steady + world_.dice.up_to(3s);
    if (std::exchange(entry.stage, stage) != Entry::Stage::running) return;

    const bool is_own = stage == Entry::Stage::ended;
    const std::int32_t code = is_own ? exit_code_of(entry.attempt.job) : 143;
    leave_mark(entry.folder + batch::file::exit,
               fmt::format("{} {}", code, is_own ? "" : "signalled"));
    world_.saw("end", entry.attempt.job);
    Run& run = world_.runs.at(entry.attempt);
    run.ended = world_.now.steady;
    run.outcome = {.state = code == 0 ? JobState::completed : JobState::failed, .exit_code = code};
    if (!is_own) run.outcome->state = JobState::cancelled;
}

}  // namespace tercet::simulation

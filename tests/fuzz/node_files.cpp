// What a node reads of its jobs: claims, the shared page, and their processes' names and variables.
#include <algorithm>
#include <cmath>
#include <cstring>

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/os/files.h"
#include "node_rm/host/census.h"
#include "node_rm/host/claim.h"
#include "node_rm/host/processes.h"
#include "node_rm/host/roster.h"
#include "node_rm/host/shared_page.h"
#include "node_rm/processor_manager.h"
#include "node_rm/recording/progeny.h"
#include "runtime_hooks/environment.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"

namespace tercet::fuzz {
namespace {

void fuzz_claim(std::string_view bytes) {
    const Claim claim{os::memory_file("claim", bytes)};
    expect(is_final(claim.progress().outcome.state), "an outcome is an end");
    std::uint64_t seen = 0;
    expect(claim.signals_ordered(seen).size() <= 16, "only the latest signals are kept");
    const auto terms = accepted<Error>([&] { return claim.terms(); });
    if (!terms || !*terms) return;
    claim.write(**terms);
    const Grant again = claim.terms().value().grant;
    expect(again.pool == (*terms)->grant.pool && again.division == (*terms)->grant.division,
           "a claim reads back");
}

Texts claim_seeds() {
    const Claim claim{os::memory_file("claim", std::string(4096, '\0'))};
    claim.write(ClaimTerms{{.pool = {0, 1, 2}, .division = {{2_cores, 1_cores}}}, "boot"});
    claim.write(Progress{.stage = Stage::ended, .outcome = {.reason = "why", .usage = Usage{1s}}});
    return {os::contents_of(claim.fd())};
}

/// A malleable job of two ranks, alone on a node, which writes in its page what it likes.
class PagedJob {
public:
    PagedJob() {
        Launch launch{.attempt = {JobId{1}, 1},
                      .submission = {.id = JobId{1}, .spec = sample_spec(), .limits = {1h, 10_mb}},
                      .geometry = {2, {1_cores, 4_cores}, true},
                      .demand = {2_cores, 8_cores}};
        launch.submission.spec.geometry = launch.geometry;
        NodeOutbox out;
        manager_.on_orders({.launches = {launch}}, now_, out);
        grant_ = out.starts.at(0).grant;
    }

    /// As a Resident looks at it.
    void inspect(const SharedPage& page) {
        now_ = {now_.utc + 1s, now_.steady + 1s};
        std::vector<Nominee> nominees;
        for (const Registration& said : page.registrations()) {
            expect(!cores_for(grant_, said.place).empty(), "a process has a core");
            nominees.push_back({said, true});
        }
        Observation seen{.attempt = grant_.attempt, .time = now_.utc, .start_time = start_.utc};
        for (const Nominee& nominee : choose_rosters(nominees, false)) {
            seen.ranks = nominee.registration.place.local_ranks;
            seen.reading.processes.push_back(page.reading_of(nominee.registration, false));
        }
        if (seen.reading.processes.size() != std::max(seen.ranks, 1U)) seen.reading = {};
        seen.reading.cpu_time = in_seconds(now_.utc - start_.utc);
        manager_.on_observation(seen, now_);

        NodeOutbox out;
        manager_.settle(now_, out);
        if (!out.regrants.empty()) grant_ = out.regrants.back();
        expect(grant_.cores() >= 2_cores && grant_.cores() <= 8_cores, "a job keeps to its range");
        for (const AttemptStatus& status : manager_.take_report().value_or(NodeReport{}).attempts)
            expect_sound(status.performance.value_or(Performance{}));
    }

private:
    static void expect_sound(const Performance& measured) {
        expect(std::isfinite(measured.speedup), "a speedup is finite");
        expect(measured.efficiency >= 0 && measured.efficiency <= 1, "an efficiency is a share");
        for (const ScalingPoint& point : measured.curve.points)
            expect(std::isfinite(point.speedup) && point.speedup >= 0, "so is a curve finite");
    }

    Moment start_ = sample_moment;
    Moment now_ = start_;
    ProcessorManager manager_{{.shape = {"n1", 8_cores, 1024_mb}},
                              carve_node({.allowed = {0}}, {.cpus = 8_cores}, 0).topology,
                              {Sharing::efficiency},
                              {},
                              now_};
    Grant grant_;
};

constexpr std::uint32_t slots_written = 2;

/// The input is the bytes of each process's slot and meter, for one inspection after another.
void fuzz_page(std::string_view bytes) {
    static const os::Fd file = SharedPage::create_file();
    static const SharedPage agents = SharedPage::map(file).value();
    static auto* const jobs = static_cast<page::Page*>(
        ::mmap(nullptr, sizeof(page::Page), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0));
    const auto fill = [&](auto& part) {
        std::memset(static_cast<void*>(&part), 0, sizeof part);
        bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&part), sizeof part));
    };
    jobs->tickets = slots_written;
    for (PagedJob job; !bytes.empty(); job.inspect(agents)) {
        for (std::uint32_t slot = 0; slot < slots_written; ++slot) {
            fill(jobs->slots.at(slot));
            fill(jobs->meters.at(slot));
        }
    }
}

Texts page_seeds() {
    std::string bytes;
    const auto add = [&](const auto& part) {
        bytes.append(reinterpret_cast<const char*>(&part), sizeof part);
    };
    for (std::uint32_t round = 1; round <= 3; ++round) {
        for (std::uint32_t rank = 0; rank < slots_written; ++rank) {
            const auto times = [&](std::uint64_t unit) {
                const std::uint64_t busy = (2 + 6 * rank) * unit;
                return page::Times{unit, busy, 8 * unit - busy, 4 * busy, 3 * busy, 10};
            };
            add(page::Slot{static_cast<std::int32_t>(100 + rank), rank, rank, rank, 2, 4});
            page::Meter meter{times(round * 100'000'000ULL), 4ULL * round, 0, 4 * round};
            meter.laps.fill({0, 1, 1, 8, 90'000'000, times(10'000'000)});
            add(meter);
        }
    }
    return {bytes};
}

/// Of all that is in /proc/PID/stat, a job chooses only its name.
void fuzz_process_name(std::string_view name) {
    const ThreadId self{::getpid(), ::gettid()};
    static Progeny family{::getppid()};
    static const bool has_looked = family.look_for_newcomers(Instant{});
    ::prctl(PR_SET_NAME, std::string{name}.c_str());
    const bool is_seen = is_running(self.pid);
    const auto threads = family.read_threads();
    ::prctl(PR_SET_NAME, "fuzzer");

    const auto own = std::ranges::find(threads, self, &std::pair<ThreadId, ThreadReading>::first);
    expect(is_seen && has_looked && own != threads.end(), "no name hides a process");
    expect(own->second.state == ThreadState::running, "no name changes its state");
}

/// The input has a variable a line.
void fuzz_hooks(std::string_view text) {
    std::string lines = "TERCET_PAGE=/page\n" + std::string{text};
    std::ranges::replace(lines, '\n', '\0');
    std::vector<const char*> variables;
    for (std::size_t at = 0; at < lines.size(); at += std::strlen(&lines[at]) + 1)
        variables.push_back(&lines[at]);
    variables.push_back(nullptr);
    hooks::read_environment(variables.data());

    const hooks::Place& place = hooks::environment().place;
    expect(!place.is_rank() || place.local_rank < place.local_ranks, "a rank is of its launch");
    if (!place.portion.is_partial()) return;
    for (const std::uint32_t cores : {1U, 7U, page::max_cores}) {
        const auto [first, count] =
            page::share_in(place.portion, cores, place.local_ranks, place.local_rank);
        expect(count >= 1 && std::cmp_less_equal(first + count, cores), "a share is in the pool");
    }
}

}  // namespace

Targets node_targets() {
    return {{"claim", fuzz_claim, claim_seeds},
            {"page", fuzz_page, page_seeds},
            {"process_name", fuzz_process_name},
            {"hooks", fuzz_hooks}};
}

}  // namespace tercet::fuzz

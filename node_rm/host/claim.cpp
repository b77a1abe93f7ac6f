#include "node_rm/host/claim.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdio>

#include <fcntl.h>

#include "common/error.h"
#include "common/os/files.h"
#include "common/text.h"
#include "node_rm/shepherd/protocol.h"

namespace tercet {
namespace {

constexpr std::uint32_t claim_magic = 0x4d4c4354;  // "TCLM"
constexpr std::uint32_t claim_version = 1;
constexpr std::string_view extension = ".claim";

// A shepherd of one release may be watched by an agent of a later one: these layouts are fixed.

struct StoredTerms {
    std::uint32_t magic = claim_magic;
    std::uint32_t version = claim_version;
    std::array<char, 40> boot{};
    std::uint64_t job = 0;
    std::uint64_t arrival = 0;
    std::int64_t memory = 0;
    std::int64_t due = 0;
    std::int64_t warn_at = 0;
    std::int64_t notice = 0;
    std::int64_t stopped_at = 0;
    std::uint32_t number = 0;
    std::int32_t shepherd = 0;
    std::uint32_t tasks = 0;
    std::uint32_t malleable = 0;
    std::int32_t least = 0;
    std::int32_t most = 0;
    std::uint32_t lending = 0;
    std::uint32_t core_count = 0;
    std::int64_t lease = 0;
    std::int32_t elsewhere = 0;
    std::uint32_t threads_per_core = 0;
    std::uint32_t uid = 0;
    std::uint32_t gid = 0;
    std::array<char, JobFolder::max_path> folder{};
    std::array<std::uint16_t, max_node_cores> cores{};
    /// A bit for each of `cores`, set for the last of a rank's share. None for Equipartition.
    std::array<std::uint8_t, max_node_cores / 8> share_ends{};
};

struct StoredProgress {
    std::int64_t start_time = 0;
    std::int64_t end_time = 0;
    std::int64_t user_time = -1;
    std::int64_t system_time = -1;
    std::int64_t memory = 0;
    std::int32_t pid = 0;
    std::int32_t state = 0;
    std::int32_t exit_code = -1;
    std::int32_t signal = -1;
    std::int32_t steward = 0;
    std::uint16_t port = 0;
    std::uint16_t mishap = 0;
    std::array<char, 768> reason{};
    std::array<char, 512> node_fault{};
};

struct StoredSignals {
    std::uint64_t count = 0;
    std::array<std::array<std::uint8_t, 2>, 16> latest{};  ///< A number and a reach.
};

/// Within one page, so that no write is cut short by a kill. It is all written at creation, so
/// that a disk that fills up later cannot lose the exit status.
struct Layout {
    StoredTerms terms;
    Recall recall = Recall::none;
    Stage stage = Stage::offered;
    std::int64_t memory_seen = 0;
    std::int64_t confirmed_at = 0;
    StoredProgress progress;
    std::uint64_t warnings_ordered = 0;
    StoredSignals signals;
};
static_assert(sizeof(Layout) == 4008);

template <typename Part>
std::optional<Part> read_part(const os::Fd& file, std::size_t offset) {
    Part part{};
    const ssize_t count = ::pread(file.get(), &part, sizeof part, static_cast<off_t>(offset));
    if (count < 0) os::fail("read", "a job's claim");
    return count == sizeof part ? std::optional{part} : std::nullopt;
}

template <typename Part>
void write_part(const os::Fd& file, std::size_t offset, const Part& part) {
    if (::pwrite(file.get(), &part, sizeof part, static_cast<off_t>(offset)) != sizeof part) {
        os::fail("write", "a job's claim");
    }
}

bool try_lock(const os::Fd& file) {
    flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return ::fcntl(file.get(), F_OFD_SETLK, &whole) == 0;
}

template <std::size_t Size>
std::string text_in(const std::array<char, Size>& field) {
    return {field.begin(), std::ranges::find(field, '\0')};
}

StoredTerms stored(const ClaimTerms& terms) {
    const Grant& grant = terms.grant;
    StoredTerms part{.job = grant.attempt.job.value(),
                     .arrival = grant.arrival,
                     .memory = grant.memory.value(),
                     .due = grant.clock.due.time_since_epoch().count(),
                     .warn_at = grant.clock.warn_at.time_since_epoch().count(),
                     .notice = grant.clock.notice.count(),
                     .stopped_at = grant.clock.stopped_at.time_since_epoch().count(),
                     .number = grant.attempt.number,
                     .shepherd = terms.shepherd,
                     .tasks = grant.tasks,
                     .malleable = grant.malleable,
                     .least = grant.demand.least.value(),
                     .most = grant.demand.most.value(),
                     .lending = grant.division.lending,
                     .core_count = static_cast<std::uint32_t>(grant.pool.size()),
                     .lease = grant.lease.count(),
                     .elsewhere = grant.elsewhere.value(),
                     .threads_per_core = grant.threads_per_core,
                     .uid = terms.folder.uid,
                     .gid = terms.folder.gid};
    terms.folder.path.copy(part.folder.data(), part.folder.size());
    terms.boot.copy(part.boot.data(), part.boot.size());
    for (std::size_t i = 0; i < grant.pool.size(); ++i) part.cores.at(i) = grant.pool[i];
    int last = -1;
    for (const CoreCount share : grant.division.shares) {
        last += share.value();
        part.share_ends.at(last / 8) |= static_cast<std::uint8_t>(1U << (last % 8));
    }
    return part;
}

Shares shares_in(const StoredTerms& part) {
    Shares shares;
    CoreCount share;
    for (std::size_t i = 0; i < std::min<std::size_t>(part.core_count, max_node_cores); ++i) {
        share += 1_cores;
        if ((part.share_ends[i / 8] >> (i % 8) & 1) != 0)
            shares.push_back(std::exchange(share, {}));
    }
    return shares;
}

Megabytes memory_seen_in(const os::Fd& file) {
    return Megabytes{read_part<std::int64_t>(file, offsetof(Layout, memory_seen)).value_or(0)};
}

std::optional<std::int32_t> unless_absent(std::int32_t number) {
    return number < 0 ? std::nullopt : std::optional{number};
}

}  // namespace

std::string Claim::path(const std::string& spool, AttemptId attempt) {
    return fmt::format("{}/{}.{}{}", spool, attempt.job.value(), attempt.number, extension);
}

std::vector<std::string> Claim::paths_in(const std::string& spool) {
    std::vector<std::string> paths;
    for (const std::string& name : os::list_folder(spool)) {
        if (name.ends_with(extension)) paths.push_back(fmt::format("{}/{}", spool, name));
    }
    return paths;
}

std::string Claim::clearance_path(const std::string& claim_path) {
    return claim_path.substr(0, claim_path.size() - extension.size()) + ".ports";
}

void Claim::remove(const std::string& path) {
    ::unlink(clearance_path(path).c_str());
    ::unlink(path.c_str());
}

Claim Claim::create(const std::string& path, const ClaimTerms& terms) {
    Claim claim{os::open_file(path, O_RDWR | O_CREAT | O_EXCL)};
    if (!try_lock(claim.file_)) os::fail("lock", path);
    write_part(claim.file_, 0, Layout{stored(terms)});
    return claim;
}

std::optional<Claim> Claim::create_from(const std::string& spare, const std::string& path,
                                        const ClaimTerms& terms) {
    os::Fd file{::open(spare.c_str(), O_RDWR | O_CLOEXEC)};
    const Layout layout{stored(terms)};
    if (!file || !try_lock(file) ||
        ::pwrite(file.get(), &layout, sizeof layout, 0) != sizeof layout ||
        ::renameat2(AT_FDCWD, spare.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) != 0)
        return std::nullopt;
    return Claim{std::move(file)};
}

Claim Claim::open(const std::string& path) {
    return Claim{os::open_file(path, O_RDWR)};
}

bool Claim::is_held() const {
    flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (::fcntl(file_.get(), F_OFD_GETLK, &whole) != 0) os::fail("test", "a job's claim");
    return whole.l_type != F_UNLCK;
}

std::optional<ClaimTerms> Claim::terms() const {
    const auto part = read_part<StoredTerms>(file_, offsetof(Layout, terms));
    if (!part || part->magic != claim_magic) return std::nullopt;
    if (part->version > claim_version) {
        throw Error{"A job on this node was started by a newer Tercet.", "Upgrade Tercet."};
    }
    const auto cores =
        std::span{part->cores}.first(std::min<std::size_t>(part->core_count, max_node_cores));
    return ClaimTerms{{.attempt = {JobId{part->job}, part->number},
                       .arrival = part->arrival,
                       .tasks = part->tasks,
                       .malleable = part->malleable != 0,
                       .demand = {CoreCount{part->least}, CoreCount{part->most}},
                       .memory = Megabytes{part->memory},
                       .pool = {cores.begin(), cores.end()},
                       .division = {shares_in(*part), part->lending != 0},
                       .clock = {Instant{Duration{part->due}}, Instant{Duration{part->warn_at}},
                                 Duration{part->notice}, Instant{Duration{part->stopped_at}}},
                       .elsewhere = CoreCount{part->elsewhere},
                       .lease = Duration{part->lease},
                       .threads_per_core = part->threads_per_core},
                      text_in(part->boot),
                      part->shepherd,
                      {text_in(part->folder), part->uid, part->gid}};
}

void Claim::write(const ClaimTerms& terms) const {
    write_part(file_, offsetof(Layout, terms), stored(terms));
}

// The stage is written last and read first, so a reader never sees one before its facts.

Progress Claim::progress() const {
    const Stage stage = read_part<Stage>(file_, offsetof(Layout, stage)).value_or(Stage::offered);
    const auto part =
        read_part<StoredProgress>(file_, offsetof(Layout, progress)).value_or(StoredProgress{});
    const auto state = static_cast<JobState>(part.state);
    std::optional<Usage> usage;
    if (part.user_time >= 0) {
        usage = {Duration{part.user_time}, Duration{part.system_time},
                 std::max(Megabytes{part.memory}, memory_seen_in(file_))};
    }
    return {stage,
            part.pid,
            TimePoint{Duration{part.start_time}},
            {is_final(state) && state <= JobState::timeout ? state : JobState::failed,
             TimePoint{Duration{part.end_time}}, unless_absent(part.exit_code),
             unless_absent(part.signal), text_in(part.reason), usage,
             std::min(static_cast<Mishap>(part.mishap), Mishap::out_of_memory),
             text_in(part.node_fault)},
            part.steward,
            part.port};
}

void Claim::write(const Progress& progress) const {
    const Outcome& outcome = progress.outcome;
    StoredProgress part{.start_time = progress.start_time.time_since_epoch().count(),
                        .end_time = outcome.time.time_since_epoch().count(),
                        .user_time = outcome.usage ? outcome.usage->user.count() : -1,
                        .system_time = outcome.usage ? outcome.usage->system.count() : -1,
                        .memory = outcome.usage ? outcome.usage->memory.value() : 0,
                        .pid = progress.pid,
                        .state = static_cast<std::int32_t>(outcome.state),
                        .exit_code = outcome.exit_code.value_or(-1),
                        .signal = outcome.signal.value_or(-1),
                        .steward = progress.steward,
                        .port = progress.port,
                        .mishap = static_cast<std::uint16_t>(outcome.mishap)};
    outcome.node_fault.copy(part.node_fault.data(), part.node_fault.size());
    outcome.reason.copy(part.reason.data(), part.reason.size());
    write_part(file_, offsetof(Layout, progress), part);
    write_part(file_, offsetof(Layout, stage), progress.stage);
}

void Claim::note_memory(Megabytes in_use) const {
    if (in_use > memory_seen_in(file_))
        write_part(file_, offsetof(Layout, memory_seen), in_use.value());
}

Instant Claim::confirmed_at() const {
    return Instant{
        Duration{read_part<std::int64_t>(file_, offsetof(Layout, confirmed_at)).value_or(0)}};
}

void Claim::confirm(Instant time) const {
    write_part(file_, offsetof(Layout, confirmed_at), time.time_since_epoch().count());
}

std::uint64_t Claim::warnings_ordered() const {
    return read_part<std::uint64_t>(file_, offsetof(Layout, warnings_ordered)).value_or(0);
}

void Claim::order_warning() const {
    write_part(file_, offsetof(Layout, warnings_ordered), warnings_ordered() + 1);
    poke();
}

std::vector<Signalling> Claim::signals_ordered(std::uint64_t& seen) const {
    const auto [count, latest] =
        read_part<StoredSignals>(file_, offsetof(Layout, signals)).value_or(StoredSignals{});
    std::vector<Signalling> signals;
    for (seen = std::max(seen, count - std::min(count, latest.size())); seen < count; ++seen) {
        const auto [number, reach] = latest.at(seen % latest.size());
        signals.push_back({number, static_cast<Signalling::Reach>(reach)});
    }
    return signals;
}

void Claim::order_signal(Signalling signalling) const {
    constexpr std::size_t offset = offsetof(Layout, signals);
    auto signals = read_part<StoredSignals>(file_, offset).value_or(StoredSignals{});
    signals.latest.at(signals.count % signals.latest.size()) = {
        static_cast<std::uint8_t>(signalling.signal), static_cast<std::uint8_t>(signalling.reach)};
    // In two writes, so that a reader who sees the count sees the signal.
    write_part(file_, offset, signals);
    write_part(file_, offset, signals.count + 1);
    poke();
}

Recall Claim::recall() const {
    return read_part<Recall>(file_, offsetof(Layout, recall)).value_or(Recall::none);
}

void Claim::cancel(Recall why) const {
    if (recall() == Recall::none) write_part(file_, offsetof(Layout, recall), why);
    poke();
}

void Claim::poke() const {
    const std::optional<ClaimTerms> current = terms();
    if (current && current->shepherd > 0 && is_held())
        ::kill(current->shepherd, shepherd::poke_signal);
}

}  // namespace tercet

#include "node_rm/recording/switches.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

namespace tercet {
namespace {

/// 8,192 switches. A user may lock only so much memory, and then gets smaller rings.
constexpr std::size_t largest_ring = 256 << 10;
constexpr Duration count_interval = 250ms;
/// A record may be stamped this long before it shows in its ring.
constexpr Duration settling_time = 2ms;
constexpr int any_cpu = -1;

/// What ends every record, given our `sample_type`.
struct Stamp {
    ThreadId thread;
    std::uint64_t nanoseconds = 0;
    std::uint32_t cpu = 0;
    std::uint32_t reserved = 0;
};

/// What follows the header of a fork or an exit.
struct Kin {
    std::int32_t pid = 0;
    std::int32_t parent_pid = 0;
    std::int32_t tid = 0;
};

struct Loss {
    std::uint64_t id = 0;
    std::uint64_t count = 0;
};

template <typename Part>
Part part_at(std::span<const std::byte> record, std::size_t offset) {
    Part part{};
    if (offset + sizeof part <= record.size())
        std::memcpy(static_cast<void*>(&part), record.data() + offset, sizeof part);
    return part;
}

/// Of this process. It is off, and counts nothing.
perf_event_attr idle_event() {
    perf_event_attr wish{};
    wish.size = sizeof wish;
    wish.type = PERF_TYPE_SOFTWARE;
    wish.config = PERF_COUNT_SW_DUMMY;
    wish.disabled = 1;
    wish.exclude_kernel = 1;
    wish.exclude_hv = 1;
    wish.use_clockid = 1;
    wish.clockid = CLOCK_MONOTONIC;
    return wish;
}

/// It stays off for us, who never call exec, and comes on in each child that does.
perf_event_attr inherited_event() {
    perf_event_attr wish = idle_event();
    wish.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    wish.sample_id_all = 1;
    wish.inherit = 1;
    wish.enable_on_exec = 1;
    wish.context_switch = 1;
    wish.task = 1;
    wish.comm = 1;
    return wish;
}

os::Fd open_event(perf_event_attr wish, int cpu) {
    return os::Fd{
        static_cast<int>(::syscall(SYS_perf_event_open, &wish, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC))};
}

}  // namespace

void Switches::Unmap::operator()(std::byte* start) const {
    ::munmap(start, bytes);
}

std::unique_ptr<Switches> Switches::open() {
    const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    const auto cpus = static_cast<int>(::sysconf(_SC_NPROCESSORS_CONF));
    for (std::size_t size = largest_ring; size >= page; size /= 4) {
        auto switches = std::make_unique<Switches>();
        switches->anchor_ = open_event(idle_event(), any_cpu);
        if (!switches->anchor_) return nullptr;
        int cpu = 0;
        for (; cpu < cpus; ++cpu) {
            os::Fd file = open_event(inherited_event(), cpu);
            if (!file && errno == ENODEV) continue;  // It is offline.
            if (!file) return nullptr;
            void* start =
                ::mmap(nullptr, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
            if (start == MAP_FAILED) break;
            switches->rings_.push_back(
                {std::move(file), {static_cast<std::byte*>(start), Unmap{page + size}}});
        }
        if (cpu == cpus && !switches->rings_.empty()) return switches;
    }
    return nullptr;
}

Harvest Switches::harvest(Instant now, bool is_last) {
    Harvest harvest{.resolution = 1us};
    // Before the records, so that it covers nothing that they do not.
    if (is_last || now >= next_count_) {
        progeny_.look_for_newcomers(now);
        harvest.cpu_time = progeny_.cpu_time();
        next_count_ = now + count_interval;
    }
    const Instant drained_at = std::max(now, Moment::now().steady);
    for (const Ring& ring : rings_) harvest.lost += drain(ring);

    // A thread that moves has records in several rings.
    std::ranges::stable_sort(held_back_, {}, &ThreadEvent::time);
    settled_until_ =
        (is_last ? Moment::now().steady : drained_at - settling_time).time_since_epoch();
    const auto end = std::ranges::upper_bound(held_back_, settled_until_, {}, &ThreadEvent::time);
    for (const ThreadEvent& event : std::span{held_back_.begin(), end}) {
        end_former_self(event, harvest.events);
        add(event, harvest.events);
    }
    held_back_.erase(held_back_.begin(), end);
    while (is_last && !latest_.empty())
        add({settled_until_, latest_.begin()->first, ThreadState::ended}, harvest.events);
    return harvest;
}

std::uint64_t Switches::drain(const Ring& ring) {
    auto& control = *reinterpret_cast<perf_event_mmap_page*>(ring.memory.get());
    const std::byte* data = ring.memory.get() + control.data_offset;
    std::array<std::byte, 256> record{};
    const auto copy = [&](std::uint64_t position, std::size_t size) {
        const std::size_t offset = position % control.data_size;
        const std::size_t first = std::min<std::size_t>(size, control.data_size - offset);
        std::memcpy(record.data(), data + offset, first);
        std::memcpy(record.data() + first, data, size - first);
        return std::span{record}.first(size);
    };

    std::uint64_t lost = 0;
    const auto head = std::atomic_ref{control.data_head}.load(std::memory_order_acquire);
    for (auto tail = control.data_tail; tail < head;) {
        const std::size_t size =
            part_at<perf_event_header>(copy(tail, sizeof(perf_event_header)), 0).size;
        if (size < sizeof(perf_event_header) + sizeof(Stamp)) break;
        if (size <= record.size()) lost += take(copy(tail, size));
        tail += size;
    }
    std::atomic_ref{control.data_tail}.store(head, std::memory_order_release);
    return lost;
}

std::uint64_t Switches::take(std::span<const std::byte> record) {
    const auto header = part_at<perf_event_header>(record, 0);
    const auto stamp = part_at<Stamp>(record, record.size() - sizeof(Stamp));
    const auto hold = [&](ThreadId thread, ThreadState state) {
        // The kernel no longer has an id for a thread in its very last moments.
        if (thread.pid <= 0 || thread.tid <= 0) return;
        ThreadEvent event{Duration{stamp.nanoseconds / 1000}, thread, state};
        if (state == ThreadState::running) event.cpu = stamp.cpu;
        held_back_.push_back(event);
    };
    const auto kin = part_at<Kin>(record, sizeof header);
    const bool is_leaving = (header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0;
    const bool is_preempted = (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
    const ThreadState off_cpu = is_preempted ? ThreadState::ready : ThreadState::blocked;
    switch (header.type) {
    case PERF_RECORD_SWITCH: hold(stamp.thread, is_leaving ? off_cpu : ThreadState::running); break;
    // The first that we hear of the job's first process is its exec.
    case PERF_RECORD_COMM: hold(stamp.thread, ThreadState::running); break;
    case PERF_RECORD_FORK: hold({kin.pid, kin.tid}, ThreadState::ready); break;
    case PERF_RECORD_EXIT: hold({kin.pid, kin.tid}, ThreadState::ended); break;
    case PERF_RECORD_LOST: return part_at<Loss>(record, sizeof header).count;
    default: break;
    }
    return 0;
}

/// A thread that calls exec goes on under the id of its process's first, which has ended for that.
/// No record says that its own id is gone.
void Switches::end_former_self(const ThreadEvent& event, std::vector<ThreadEvent>& events) {
    const auto [pid, tid] = event.thread;
    if (pid != tid || event.state == ThreadState::ended || latest_.contains(event.thread)) return;
    for (auto other = latest_.lower_bound({pid, 0});
         other != latest_.end() && other->first.pid == pid;)
        add({event.time, (other++)->first, ThreadState::ended}, events);
}

void Switches::add(const ThreadEvent& event, std::vector<ThreadEvent>& events) {
    events.push_back(event);
    ThreadEvent& latest = latest_.try_emplace(event.thread, event).first->second;
    if (latest.state == ThreadState::running) ran_ += std::max(event.time - latest.time, 0us);
    latest = event;
    if (event.state == ThreadState::ended) latest_.erase(event.thread);
}

Duration Switches::attributed() const {
    Duration total = ran_;
    for (const auto& [thread, latest] : latest_) {
        if (latest.state == ThreadState::running)
            total += settled_until_ + settling_time - latest.time;
    }
    return total;
}

}  // namespace tercet

// Thread events from the kernel's record of each context switch: see perf_event_open(2).
#pragma once

#include <map>
#include <memory>

#include "node_rm/recording/progeny.h"
#include "node_rm/recording/thread_watch.h"

namespace tercet {

class Switches : public ThreadWatch {
public:
    /// For the programs that this process starts from now on. Null if the kernel refuses.
    static std::unique_ptr<Switches> open();

    ThreadSource source() const override { return ThreadSource::switches; }
    Harvest harvest(Instant now, bool is_last) override;
    Duration attributed() const override;

private:
    struct Unmap {
        std::size_t bytes;
        void operator()(std::byte* start) const;
    };
    /// One CPU's records.
    struct Ring {
        os::Fd file;
        std::unique_ptr<std::byte, Unmap> memory;
    };

    /// Returns how many records the kernel had no room for.
    std::uint64_t drain(const Ring& ring);
    std::uint64_t take(std::span<const std::byte> record);
    void end_former_self(const ThreadEvent& event, std::vector<ThreadEvent>& events);
    void add(const ThreadEvent& event, std::vector<ThreadEvent>& events);

    /// An event that no child inherits. If a child has copies of all of ours, the kernel may swap
    /// the two sets at a switch. Its exec then uses up the originals' `enable_on_exec`, and later
    /// children are never recorded.
    os::Fd anchor_;
    std::vector<Ring> rings_;
    std::vector<ThreadEvent> held_back_;
    std::map<ThreadId, ThreadEvent> latest_;
    Duration ran_{};  ///< Up to each thread's latest event.
    Duration settled_until_{};
    Progeny progeny_{::getpid()};
    Instant next_count_;
};

}  // namespace tercet

// An emulated node. Its link and its processor manager are the real ones, but no process runs: a
// job lasts for as many seconds as its last argument says.
#pragma once

#include <map>

#include "bus/link.h"
#include "node_rm/processor_manager.h"

namespace tercet::load {

/// Of all agents, from the moment that each has joined.
struct Score {
    std::uint64_t joined = 0;
    std::uint64_t links_lost = 0;
    std::uint64_t heartbeats_missed = 0;  ///< Whole intervals in which the site sent nothing.
    Duration interval{};
    Duration longest_silence{};
    std::uint64_t parts_started = 0;
    std::uint64_t parts_ended = 0;
};

class EmulatedAgent {
public:
    EmulatedAgent(const std::string& name, CoreCount cores, Score& score, Moment now);

    void on_frame(Frame frame, Moment now);
    /// Returns when it is next due.
    Instant end_turn(Moment now);
    std::vector<Letter> take_letters() { return post_.take(); }
    /// Counts the silence up to now.
    void note_silence(Instant now);

private:
    struct Run {
        Duration length{};
        std::optional<TimePoint> start_time;
        Instant end = never;
    };

    void on_events(LinkEvents events, Moment now);
    void carry_out(const NodeOutbox& out, Moment now);
    void begin(AttemptId attempt, Moment now);
    void end(AttemptId attempt, JobState state, Moment now);

    Score& score_;
    Post post_;
    Uplink site_;
    ProcessorManager manager_;
    std::map<AttemptId, Run> runs_;
    std::optional<Instant> heard_at_;
};

}  // namespace tercet::load

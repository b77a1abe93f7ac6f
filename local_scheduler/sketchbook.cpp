#include "local_scheduler/sketchbook.h"

#include <array>
#include <bit>
#include <cstring>

namespace tercet {
namespace {

/// In the host's byte order. One of another size or order has no `stamp` of ours, and is ignored.
struct StoredSketch {
    std::int64_t stamp = 0;
    std::int64_t count = 0;
    std::int64_t submit_time = 0;
    std::int64_t begin = -1;
    std::int64_t time_limit = -1;
    std::int64_t memory = 0;
    std::int64_t uid = 0;
    std::int64_t throttle = 0;
    RunTimes run_times;
};
using SketchBytes = std::array<char, sizeof(StoredSketch)>;

std::int64_t stamp_for(Estimates source) {
    constexpr std::int64_t layout = 0x100;
    return layout + static_cast<std::int64_t>(source);
}

std::optional<Sketch> sketch_in(std::string_view bytes, JobId id, Estimates source) {
    SketchBytes copy;
    if (bytes.size() != copy.size()) return std::nullopt;
    std::memcpy(copy.data(), bytes.data(), copy.size());
    const auto stored = std::bit_cast<StoredSketch>(copy);
    if (stored.stamp != stamp_for(source)) return std::nullopt;
    Gist gist{.span = {id, static_cast<std::uint32_t>(stored.count)},
              .submit_time = TimePoint{Duration{stored.submit_time}},
              .limits = {.memory = Megabytes{stored.memory}},
              .uid = static_cast<std::uint32_t>(stored.uid),
              .throttle = static_cast<std::uint32_t>(stored.throttle)};
    if (stored.begin != -1) gist.begin = TimePoint{Duration{stored.begin}};
    if (stored.time_limit != -1) gist.limits.time = Duration{stored.time_limit};
    return Sketch{gist, stored.run_times};
}

}  // namespace

void Sketchbook::put(const Sketch& sketch, Estimates source) {
    const Gist& gist = sketch.gist;
    const auto bytes = std::bit_cast<SketchBytes>(StoredSketch{
        stamp_for(source), gist.span.count, gist.submit_time.time_since_epoch().count(),
        gist.begin ? gist.begin->time_since_epoch().count() : -1,
        gist.limits.time ? gist.limits.time->count() : -1, gist.limits.memory.value(), gist.uid,
        gist.throttle, sketch.run_times});
    database_.write("INSERT OR REPLACE INTO sketches VALUES (?, ?)", gist.span.first,
                    std::string_view{bytes.data(), bytes.size()});
}

void Sketchbook::drop(JobId submission) {
    database_.write("DELETE FROM sketches WHERE submission = ?", submission);
}

std::vector<Sketch> Sketchbook::find(const std::vector<Job>& jobs, Estimates source) const {
    std::vector<Sketch> sketches;
    sketches.reserve(jobs.size());
    Rows rows = database_.read(
        "SELECT submission, record FROM sketches WHERE submission >= ? AND submission <= ? "
        "ORDER BY submission",
        jobs.front().submission, jobs.back().submission);
    for (auto job = jobs.begin(); rows.next();) {
        const JobId id{rows.number(0)};
        while (job->submission < id) ++job;
        const auto sketch =
            job->submission == id ? sketch_in(rows.bytes(1), id, source) : std::nullopt;
        if (sketch) sketches.push_back(*sketch);
    }
    return sketches;
}

}  // namespace tercet

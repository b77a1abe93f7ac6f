// The XML trace on its way to each format, and the blocks of thread events behind it.
#include <nlohmann/json.hpp>

#include "common/thread_events.h"
#include "job_monitor/export/excerpt.h"
#include "job_monitor/export/formats.h"
#include "job_monitor/export/timeline_reader.h"
#include "tests/fuzz/target.h"

namespace tercet::fuzz {
namespace {

std::string text_of(exporting::Spool& spool) {
    std::string text(spool.size(), ' ');
    exporting::SpoolReader{spool}.read(text.data(), text.size());
    return text;
}

void fuzz_trace(std::string_view text) {
    using exporting::Spool;
    Spool trace;
    trace.write(text);
    auto timeline = accepted([&] { return exporting::read_timeline({trace, "trace.xml"}, {}); });
    if (!timeline) return;

    Spool perfetto;
    exporting::write_perfetto(*timeline, perfetto);
    expect(nlohmann::json::accept(text_of(perfetto)), "Perfetto's file is JSON");
    Spool page;
    exporting::write_page(*timeline, page);
    exporting::Outputs drafts;
    accepted<Error>([&] { return exporting::write_paraver(*timeline, "trace", drafts), true; });

    Spool excerpt;
    Spool again;
    exporting::write_excerpt({trace, "trace.xml"}, {}, excerpt);
    exporting::write_excerpt({excerpt, "excerpt.xml"}, {}, again);
    expect(text_of(again) == text_of(excerpt), "an excerpt reads back");
}

Texts trace_seeds() {
    return {source_file("tests/e2e/sample_trace.xml")};
}

void fuzz_thread_events(std::string_view bytes) {
    const std::vector<ThreadEvent> events = unpack_thread_events(bytes);
    expect(unpack_thread_events(pack_thread_events(events)) == events, "events read back");
}

Texts thread_event_seeds() {
    return {pack_thread_events(std::vector<ThreadEvent>{{1ms, {7, 7}, ThreadState::running, 3},
                                                        {2s, {7, 9}, ThreadState::blocked},
                                                        {1s, {7, 8}, ThreadState::ended}})};
}

}  // namespace

Targets trace_targets() {
    return {{"trace", fuzz_trace, trace_seeds},
            {"thread_events", fuzz_thread_events, thread_event_seeds}};
}

}  // namespace tercet::fuzz

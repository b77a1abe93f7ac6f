// Every type that is kept or sent in Cap'n Proto, from its bytes.
#include "bus/errand.h"
#include "bus/frame.h"
#include "bus/relay_messages.h"
#include "common/store/codec.h"
#include "predictor/predictor.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"

namespace tercet::fuzz {
namespace {

struct RecordType {
    void (*read)(std::string_view bytes);
    std::string (*blank)();
};

template <typename Record>
void read_record(std::string_view bytes) {
    const auto record = accepted<DecodeError>([&] { return decode<Record>(bytes); });
    if (!record) return;
    const std::string written = encode(*record);
    expect(encode(decode<Record>(written)) == written, "a record reads back");
}

template <typename... Records>
constexpr auto record_types_of() {
    return std::array{RecordType{read_record<Records>, [] { return encode(Records{}); }}...};
}

/// An input's first byte says which it is, so new ones go last.
constexpr auto record_types =
    record_types_of<Frame, Crew, Errand, Outcome, RelayMessage, ThreadBlock, Control, Event,
                    Enrolment, GridCredential, Job, MemberSite, PastRun, NodeShape, SiteChoice,
                    SiteOffer, StepAccount, Submission, Workflow, learning::FirstAnswer,
                    learning::Run, learning::SiteRecord, learning::UserRecord>();

void fuzz_records(std::string_view bytes) {
    if (bytes.empty()) return;
    record_types.at((bytes.front() & 0xff) % record_types.size()).read(bytes.substr(1));
}

Texts record_seeds() {
    Texts seeds;
    for (const RecordType& type : record_types)
        seeds.push_back(static_cast<char>(seeds.size()) + type.blank());
    for (const auto& [name, body] : sample_calls("ada"))
        seeds.push_back('\0' + encode(Frame{.body = body}));
    return seeds;
}

}  // namespace

Targets record_targets() {
    return {{"records", fuzz_records, record_seeds}};
}

}  // namespace tercet::fuzz

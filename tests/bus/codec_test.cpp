#include "common/store/codec.h"

#include "bus/frame.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace tercet {
namespace {

Frame submit_frame() {
    JobSpec spec = array_of(JobId{1}, "1-9:2%3").spec;
    spec.name = std::string{"odd\0\xff", 5};
    spec.time_limit = 0us;
    spec.program.arguments = {"", "two words"};
    return {.kind = FrameKind::call, .number = 9, .body = SubmitCall{"key", spec}};
}

TEST(Codec, KeepsBytesAndTellsZeroFromAbsent) {
    const auto frame = decode<Frame>(encode(submit_frame()));
    const JobSpec& spec = std::get<SubmitCall>(frame.body).spec;
    EXPECT_EQ(spec.name, (std::string{"odd\0\xff", 5}));
    EXPECT_EQ(spec.time_limit, 0us);
    EXPECT_EQ(spec.memory, std::nullopt);
    EXPECT_EQ(spec.array->throttle, 3);
    EXPECT_THAT(spec.program.arguments, ElementsAre("", "two words"));
}

TEST(Codec, CarriesEveryKindOfBody) {
    const auto round_trip = []<std::size_t... Index>(std::index_sequence<Index...>) {
        return std::vector{
            decode<Frame>(encode(Frame{.body = Body{std::in_place_index<Index>}})).body.index()...};
    };
    const auto kinds = round_trip(std::make_index_sequence<std::variant_size_v<Body>>{});
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) EXPECT_EQ(kinds[kind], kind);
}

TEST(Codec, ReadsUnalignedBytes) {
    const std::string shifted = " " + encode(submit_frame());
    EXPECT_EQ(decode<Frame>(std::string_view{shifted}.substr(1)).number, 9);
}

TEST(Codec, TurnsDamageIntoAnErrorOrAWellFormedValue) {
    int refused = 0;
    check_property([&] {
        std::string bytes = encode(submit_frame());
        const int last = static_cast<int>(bytes.size()) - 1;
        for (int hits = pick(1, 8); hits > 0; --hits)
            bytes[pick(0, last)] = static_cast<char>(pick(0, 255));
        if (pick(0, 3) == 0) bytes.resize(pick(0, last));
        try {
            RC_ASSERT(decode<Frame>(bytes).kind <= FrameKind::reply);
        } catch (const DecodeError&) {
            ++refused;
        }
    });
    EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace tercet

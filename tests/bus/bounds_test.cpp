// What keeps one caller, or very many peers, from taking all of a daemon.
#include "bus/call_rate.h"
#include "bus/link.h"
#include "bus/reply_backlog.h"
#include "tests/support/support.h"

namespace tercet {
namespace {

int admitted_of(int calls, CallRate& rate, std::uint32_t uid, Instant now) {
    int admitted = 0;
    for (; calls > 0; --calls) admitted += rate.admits(uid, 100, now) ? 1 : 0;
    return admitted;
}

TEST(CallRate, AllowsABurstAndThenTheRateForEachUser) {
    CallRate rate;
    EXPECT_EQ(admitted_of(5000, rate, 1, Instant{1s}), 1000);
    EXPECT_EQ(admitted_of(5000, rate, 2, Instant{1s}), 1000);
    EXPECT_EQ(admitted_of(5000, rate, 1, Instant{2s}), 100);
    EXPECT_EQ(admitted_of(5000, rate, 1, Instant{1h}), 1000);
}

TEST(ReplyBacklog, StopsAtWhatOneCallerHasLeftUnreadAndGoesOnWhenItReads) {
    ReplyBacklog backlog;
    const std::string large(ReplyBacklog::max_bytes_for_one + 1, 'x');
    auto unread = backlog.admit("deaf", large);
    EXPECT_EQ(unread.value().to_string_view(), large);
    EXPECT_FALSE(backlog.admit("deaf", "more"));
    EXPECT_TRUE(backlog.admit("other", large));
    unread.reset();
    EXPECT_TRUE(backlog.admit("deaf", "more"));
}

TEST(Heartbeats, OfVeryManyLinksAreSpacedOutAtBothEnds) {
    std::vector<std::string> names(3 * static_cast<std::size_t>(heartbeats_a_second));
    for (std::size_t index = 0; index < names.size(); ++index) names[index] = std::to_string(index);
    Post upwards;
    Post downwards;
    Downlinks site{names, 1, downwards};
    Uplink node{"7", 1, upwards};
    std::size_t frames = 0;
    for (Instant now{1s}; now <= Instant{31s}; now += 100ms) {
        node.tick(now);
        site.tick(now);
        while (!upwards.empty() || !downwards.empty()) {
            for (Letter& letter : upwards.take())
                site.receive("route", letter.frame, now), ++frames;
            for (Letter& letter : downwards.take()) node.receive(letter.frame, now), ++frames;
        }
        ASSERT_TRUE(site.is_up("7") && node.is_up());
    }
    EXPECT_EQ(frames, 3 + 2 * 10);
}

}  // namespace
}  // namespace tercet

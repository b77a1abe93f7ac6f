#include "bus/link.h"

#include "tests/support/support.h"

namespace tercet {
namespace {

/// Both ends, with a network in the test's hands.
class LinkTest : public testing::Test {
protected:
    void SetUp() override {
        settle();
        ASSERT_THAT(std::exchange(heard_, {}), ElementsAre("up"));
    }

    Frame frame_saying(const std::string& text) {
        node_.send(Refusal{.message = text});
        return upwards_.take().at(0).frame;
    }

    void deliver(Frame frame) { note(site_.receive("route", std::move(frame), now_)); }

    void settle() {
        for (node_.tick(now_); !upwards_.empty() || !downwards_.empty(); node_.tick(now_)) {
            for (Letter& letter : upwards_.take()) deliver(std::move(letter.frame));
            for (Letter& letter : downwards_.take()) node_.receive(std::move(letter.frame), now_);
        }
    }

    void note(const LinkEvents& events) {
        for (const LinkEvent& event : events) {
            const auto* said = std::get_if<Refusal>(&event.body);
            heard_.push_back(said                                ? said->message
                             : event.kind == LinkEvent::Kind::up ? "up"
                                                                 : "down");
        }
    }

    Instant now_{1s};
    Post upwards_;
    Post downwards_;
    Uplink node_{"n01", 100, upwards_};
    Downlinks site_{{"n01"}, 200, downwards_};
    std::vector<std::string> heard_;
};

TEST_F(LinkTest, DeliversARepeatedFrameOnce) {
    const Frame frame = frame_saying("a");
    deliver(frame);
    deliver(frame);
    deliver(frame_saying("b"));
    EXPECT_THAT(heard_, ElementsAre("a", "b"));
}

TEST_F(LinkTest, StartsOverAtAGapAndIgnoresTheLatecomer) {
    const Frame late = frame_saying("late");
    deliver(frame_saying("after the gap"));
    settle();
    deliver(late);
    settle();
    deliver(frame_saying("fresh"));
    EXPECT_THAT(heard_, ElementsAre("down", "up", "fresh"));
}

TEST_F(LinkTest, FindsALostLastFrameByTheNextHeartbeat) {
    frame_saying("lost");
    now_ += heartbeat_interval;
    settle();
    EXPECT_THAT(heard_, ElementsAre("down", "up"));
}

TEST_F(LinkTest, SurvivesAStrayOldHello) {
    deliver({.kind = FrameKind::hello, .peer = "n01", .session = {7}});
    settle();
    deliver(frame_saying("still here"));
    EXPECT_THAT(heard_, ElementsAre("still here"));
}

TEST_F(LinkTest, EndsAfterALongSilence) {
    note(site_.tick(now_ + silence_limit - heartbeat_interval));
    EXPECT_THAT(heard_, IsEmpty());
    note(site_.tick(now_ + silence_limit));
    EXPECT_THAT(heard_, ElementsAre("down"));
}

TEST_F(LinkTest, IgnoresAnUnknownPeer) {
    deliver({.kind = FrameKind::hello, .peer = "stranger", .session = {7}});
    EXPECT_TRUE(downwards_.empty());
}

}  // namespace
}  // namespace tercet

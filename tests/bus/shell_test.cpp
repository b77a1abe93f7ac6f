#include "bus/shell.h"

#include "common/store/database.h"
#include "tests/support/support.h"

namespace tercet {
namespace {

constexpr std::uint32_t owner = 100;

/// Knows two hosts, and notes whom it takes each frame to be from.
class Porter : public Service {
public:
    explicit Porter(std::vector<std::string>& heard) : heard_(heard) {}

    const Enrolment* enrolment_with(const std::string& key) const override {
        return key == node_.key ? &node_ : key == login_.key ? &login_ : nullptr;
    }
    void on_call(const Viewer& caller, const ReturnAddress& /*sender*/, Body&& /*call*/,
                 Moment /*now*/) override {
        heard_.push_back("user " + std::to_string(caller.user.uid));
    }
    void on_frame_from_below(const Route& /*route*/, Frame&& frame, Moment /*now*/) override {
        heard_.push_back("peer " + frame.peer);
    }
    Instant end_turn(Moment /*now*/) override { return never; }

private:
    std::vector<std::string>& heard_;
    Enrolment node_{"n1", "node key"};
    Enrolment login_{"login", "login key", false, true};
};

class ShellTest : public testing::Test {
protected:
    std::vector<std::string> hears(const Caller& caller, Frame frame) {
        shell_.on_frame_from_below(caller, std::move(frame), moment_at(0s));
        return std::exchange(heard_, {});
    }
    static Frame call_for(std::uint32_t uid) {
        return {.kind = FrameKind::call, .body = NodesCall{}, .voucher = User{uid}};
    }
    static Frame hello_as(const char* peer) { return {.kind = FrameKind::hello, .peer = peer}; }
    static Caller host(const char* key) { return {"route", owner, owner, key}; }

private:
    std::vector<std::string> heard_;
    Shell shell_{[this](Post&, Moment) { return std::make_unique<Porter>(heard_); },
                 nullptr,
                 {owner, true},
                 moment_at(0s)};
};

TEST_F(ShellTest, TakesOnlyALoginKeyOrItsOwnerAtTheirWordForAUser) {
    EXPECT_THAT(hears(host("login key"), call_for(7)), ElementsAre("user 7"));
    EXPECT_THAT(hears({"route", owner}, call_for(7)), ElementsAre("user 7"));
    EXPECT_THAT(hears({"route", 8}, call_for(7)), ElementsAre("user 8"));
    EXPECT_THAT(hears(host("node key"), call_for(7)), IsEmpty());
    EXPECT_THAT(hears(host("revoked key"), call_for(7)), IsEmpty());
    EXPECT_THAT(hears(host("login key"), {.kind = FrameKind::call}), IsEmpty());
    EXPECT_THAT(hears(host("login key"), call_for(UINT32_MAX)), IsEmpty());
}

TEST_F(ShellTest, LetsAKeySpeakForItsOwnHostOnly) {
    EXPECT_THAT(hears(host("node key"), hello_as("n1")), ElementsAre("peer n1"));
    EXPECT_THAT(hears(host("node key"), hello_as("n2")), IsEmpty());
    EXPECT_THAT(hears(host("login key"), hello_as("n1")), IsEmpty());
    EXPECT_THAT(hears({"route", 8}, hello_as("n1")), IsEmpty());
}

TEST(Shell, WantsNoTurnForACommitThatItsServiceHasMade) {
    struct Idler : Service, Transport {
        Instant end_turn(Moment /*now*/) override { return never; }
        bool send(const Letter& /*letter*/) override { return true; }
    } transport;
    constexpr std::array schema{"CREATE TABLE marks (mark INTEGER)"};
    Database store{":memory:", schema};
    Shell shell{[](Post&, Moment) { return std::make_unique<Idler>(); }, &store, {}, moment_at(0s)};
    store.write("INSERT INTO marks VALUES (1)");
    EXPECT_NE(shell.end_turn(moment_at(0s), transport), never);
    store.commit();
    EXPECT_EQ(shell.end_turn(moment_at(1ms), transport), never);
}

}  // namespace
}  // namespace tercet

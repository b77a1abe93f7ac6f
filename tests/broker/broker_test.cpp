#include "broker/broker.h"

#include "tests/support/support.h"

namespace tercet {
namespace {

class BrokerTest : public testing::Test {
protected:
    void join(std::uint64_t applied = 0) {
        broker_.on_site_up("lab");
        broker_.on_report("lab", {.applied = applied}, out_);
    }
    JobId submit(const JobSpec& spec = spec_of("job")) {
        return broker_.on_submit(broker_.consider("lab", spec, {}, now_), out_);
    }
    BrokerOutbox settle() {
        broker_.settle(now_, out_);
        return std::exchange(out_, {});
    }
    Ticket cancel() { return broker_.on_control({{"lab", {.label = "1"}}}, now_, out_); }

    Moment now_ = moment_at(0s);
    Broker broker_{JobId{1}, {{{}, "lab", {{{"n01", 4_cores, 4096_mb}}, 1h, 1024_mb}}}};
    BrokerOutbox out_;
};

TEST_F(BrokerTest, GivesAnArrayConsecutiveIdsAndOneRecord) {
    EXPECT_EQ(submit(array_of({}, "0-999999").spec), JobId{1});
    EXPECT_EQ(submit(), JobId{1'000'001});
    EXPECT_EQ(out_.jobs.size(), 2);
}

TEST_F(BrokerTest, SpendsNoIdOnAJobThatItRefuses) {
    EXPECT_THAT(error_of([&] { submit(spec_of("wide", rigid(5))); }), HasSubstr("(n01) has 4"));
    EXPECT_EQ(submit(), JobId{1});
}

TEST_F(BrokerTest, KeepsJobsWhileTheSiteIsAwayAndResumesWhereItSaysItStands) {
    for (int i = 0; i < 3; ++i) submit();
    EXPECT_THAT(settle().dispatches, IsEmpty());

    join(1);
    const auto dispatch = settle().dispatches.at(0);
    EXPECT_EQ(dispatch.after, 1);
    EXPECT_EQ(dispatch.through, 3);
}

TEST_F(BrokerTest, SendsNoMoreThanAWindowAhead) {
    join();
    for (std::uint64_t i = 0; i < Broker::window + 10; ++i) submit();
    EXPECT_EQ(settle().dispatches.at(0).through, Broker::window);
    broker_.on_report("lab", {.applied = 4}, out_);
    EXPECT_EQ(settle().dispatches.at(0).through, Broker::window + 4);
}

TEST_F(BrokerTest, AnswersAControlWithTheSitesVerdict) {
    join();
    const Ticket ticket = cancel();
    EXPECT_THAT(settle().answers, IsEmpty());

    broker_.on_report(
        "lab", {.applied = 1, .rulings = {{1, {"1", Effect::refused}}}, .synced = ticket.value()},
        out_);
    const auto answer = settle().answers.at(0);
    EXPECT_EQ(answer.verdicts.at(0).effect, Effect::refused);
    EXPECT_THAT(answer.silent_sites, IsEmpty());
}

TEST_F(BrokerTest, DefersAControlWhenTheSiteStaysSilent) {
    join();
    cancel();
    EXPECT_EQ(settle().directives.size(), 1);
    now_ = moment_at(Broker::sync_patience);
    const auto answer = settle().answers.at(0);
    EXPECT_EQ(answer.verdicts.at(0).effect, Effect::deferred);
    EXPECT_THAT(answer.silent_sites, ElementsAre("lab"));
}

TEST_F(BrokerTest, TrustsTheRecordsOfALargeSiteOnlyWhileItKeepsUp) {
    const auto catch_up = [&](std::size_t nodes) {
        const SiteOffer offer{{nodes, {"n", 4_cores, 4096_mb}}, 1h, 1024_mb};
        const Ticket ticket = broker_.on_sync(now_);
        broker_.on_report("lab", {.offer = offer, .synced = ticket.value()}, out_);
        settle();
    };
    const auto is_trusted = [&] { return broker_.trusts_records_of("lab", now_); };
    join();
    catch_up(Broker::nodes_of_a_quick_site);
    EXPECT_FALSE(is_trusted());
    catch_up(Broker::nodes_of_a_quick_site + 1);
    EXPECT_TRUE(is_trusted());

    now_ = moment_at(Broker::sync_patience);
    settle();
    EXPECT_FALSE(is_trusted());
    catch_up(Broker::nodes_of_a_quick_site + 1);
    EXPECT_TRUE(is_trusted());

    broker_.on_site_down("lab");
    EXPECT_FALSE(is_trusted());
    join();
    EXPECT_FALSE(is_trusted());
}

TEST_F(BrokerTest, RefusesASiteWithAnotherHistory) {
    EXPECT_THAT(error_of<Error>([&] { join(5); }), HasSubstr("do not belong together"));
}

}  // namespace
}  // namespace tercet

#include "node_rm/host/claim.h"

#include "common/os/files.h"
#include "common/os/local_socket.h"
#include "node_rm/host/claim_stock.h"
#include "node_rm/host/shared_page.h"
#include "tests/support/support.h"

namespace tercet {
namespace {

class ClaimTest : public testing::Test {
protected:
    TemporaryFolder spool_;
    ClaimTerms terms_{{{JobId{12}, 1},
                       5,
                       2,
                       true,
                       {2_cores, 6_cores},
                       512_mb,
                       {9, 3, 4},
                       {{1_cores, 2_cores}, true},
                       {Instant{7s}, Instant{5s}, 2s}},
                      "boot"};
    std::string path_ = Claim::path(spool_.path(), terms_.grant.attempt);
};

TEST_F(ClaimTest, CanBeMadeOnlyOnce) {
    Claim::create(path_, terms_);
    EXPECT_THAT(error_of<Error>([&] { Claim::create(path_, terms_); }), HasSubstr("File exists"));
}

TEST_F(ClaimTest, OneFromStockKeepsNothingOfTheLast) {
    ClaimStock stock{spool_.path()};
    {
        const Claim first = stock.create(path_, terms_);
        first.write(Progress{.stage = Stage::ended, .pid = 7});
        first.cancel();
    }
    stock.remove(path_);
    EXPECT_THAT(Claim::paths_in(spool_.path()), testing::IsEmpty());

    terms_.grant.attempt.number = 2;
    const std::string path = Claim::path(spool_.path(), terms_.grant.attempt);
    const Claim second = stock.create(path, terms_);
    EXPECT_THAT(os::list_folder(spool_.path()), testing::ElementsAre("12.2.claim"));
    EXPECT_TRUE(Claim::open(path).is_held());
    EXPECT_EQ(second.terms().value().grant.attempt, terms_.grant.attempt);
    EXPECT_EQ(second.progress().stage, Stage::offered);
    EXPECT_EQ(second.recall(), Recall::none);
}

TEST_F(ClaimTest, StockUsesNoFileThatIsStillHeldAndMakesNoClaimTwice) {
    ClaimStock stock{spool_.path()};
    const Claim lingering = stock.create(path_, terms_);
    stock.remove(path_);
    stock.create(path_, terms_);
    lingering.write(Progress{.stage = Stage::ended});
    EXPECT_EQ(Claim::open(path_).progress().stage, Stage::offered);

    const std::string other = spool_.path() + "/13.1.claim";
    stock.create(other, terms_);
    stock.remove(other);
    EXPECT_THAT(error_of<Error>([&] { stock.create(path_, terms_); }), HasSubstr("File exists"));
}

TEST_F(ClaimTest, StaysHeldWhileOnItsWayToAShepherd) {
    auto [agent, shepherd] = os::socket_pair();
    {
        const Claim claim = Claim::create(path_, terms_);
        ASSERT_TRUE(os::send_parcel(agent, "claim", std::vector{claim.fd().get()}));
    }
    agent = {};
    EXPECT_TRUE(Claim::open(path_).is_held());

    std::optional<os::Parcel> received = os::receive_parcel(shepherd);
    EXPECT_TRUE(Claim::open(path_).is_held());
    received.reset();
    EXPECT_FALSE(Claim::open(path_).is_held());
}

TEST_F(ClaimTest, KeepsEachWritersPartApart) {
    const Claim claim = Claim::create(path_, terms_);
    claim.write(Progress{
        Stage::ended, 99, TimePoint{1s}, {JobState::timeout, TimePoint{2s}, 143, 15, "late"}});
    claim.cancel();
    EXPECT_EQ(claim.terms()->grant.division, terms_.grant.division);
    terms_.grant.pool = {9, 4};
    terms_.grant.division = {};
    claim.write(terms_);

    const Claim reopened = Claim::open(path_);
    const Grant grant = reopened.terms()->grant;
    EXPECT_THAT(grant.pool, ElementsAre(9, 4));
    EXPECT_EQ(grant.demand, terms_.grant.demand);
    EXPECT_EQ(grant.division, Division{});
    EXPECT_EQ(grant.clock.deadline(), Instant{7s});
    EXPECT_EQ(grant.clock.warning_time(), Instant{5s});
    EXPECT_EQ(reopened.recall(), Recall::cancelled);
    EXPECT_EQ(reopened.progress().outcome.exit_code, 143);
    EXPECT_EQ(reopened.progress().outcome.reason, "late");
}

TEST_F(ClaimTest, KeepsTheMostMemoryThatAnyoneHasSeen) {
    const Claim claim = Claim::create(path_, terms_);
    claim.note_memory(300_mb);
    Claim::open(path_).note_memory(100_mb);
    const auto peak_with = [&](Megabytes largest_process) {
        claim.write(Progress{.stage = Stage::ended,
                             .outcome = {.usage = Usage{.memory = largest_process}}});
        return Claim::open(path_).progress().outcome.usage.value().memory;
    };
    EXPECT_EQ(peak_with(200_mb), 300_mb);
    EXPECT_EQ(peak_with(400_mb), 400_mb);
}

TEST_F(ClaimTest, ThatWasCutShortSaysNothing) {
    ASSERT_EQ(::ftruncate(Claim::create(path_, terms_).fd().get(), 100), 0);
    EXPECT_FALSE(Claim::open(path_).terms());
    EXPECT_EQ(Claim::open(path_).progress().stage, Stage::offered);
}

TEST(SharedPage, CannotBeTruncatedAndSurvivesGarbage) {
    const os::Fd file = SharedPage::create_file();
    const auto page = SharedPage::map(file);
    EXPECT_NE(::ftruncate(file.get(), 0), 0);

    const std::string garbage(sizeof(page::Page), '\x7f');
    ASSERT_EQ(::pwrite(file.get(), garbage.data(), garbage.size(), 0), garbage.size());
    EXPECT_EQ(page->registrations().size(), page::max_slots);
}

}  // namespace
}  // namespace tercet

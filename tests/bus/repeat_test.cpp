// A client repeats a call whose answer is lost, so an operator's order must succeed a second time,
// even if the daemon has been started again since the first.
#include <gmock/gmock.h>

#include "broker/broker_service.h"
#include "bus/shell.h"
#include "common/store/codec.h"
#include "common/store/migrations.h"
#include "local_scheduler/site_service.h"
#include "predictor/predictor_store.h"
#include "tests/support/support.h"

namespace tercet {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::SizeIs;

constexpr std::uint32_t owner_uid = 0;
constexpr const char* address = "127.0.0.1:7341";

std::string key_of(char digit) {
    std::string key(64, digit);
    return key;
}

class Daemon : Transport {
public:
    Daemon(Shell::Factory factory, Database& store) : factory_(std::move(factory)), store_(store) {
        restart();
    }

    /// Requires the same answer at once, and after a restart.
    template <typename Reply>
    Reply ask_thrice(const Body& call) {
        const Body first = ask(call);
        EXPECT_EQ(text_of(ask(call)), text_of(first));
        restart();
        EXPECT_EQ(text_of(ask(call)), text_of(first));
        return std::get<Reply>(first);
    }

private:
    static std::string text_of(const Body& reply) {
        const auto* refusal = std::get_if<Refusal>(&reply);
        return refusal ? refusal->message : encode(Frame{.body = reply});
    }

    void restart() { shell_ = std::make_unique<Shell>(factory_, &store_, Clientele{}, now_); }

    Body ask(const Body& call) {
        reply_ = Refusal{.message = "No answer."};
        shell_->on_frame_from_below({"operator", owner_uid},
                                    Frame{.kind = FrameKind::call, .body = call}, now_);
        shell_->end_turn(now_, *this);
        return reply_;
    }

    bool send(const Letter& letter) override {
        if (letter.frame.kind == FrameKind::reply) reply_ = letter.frame.body;
        return true;
    }

    Shell::Factory factory_;
    Database& store_;
    Moment now_ = moment_at(0s);
    std::unique_ptr<Shell> shell_;
    Body reply_;
};

TEST(RepeatedOrders, ToASiteSucceed) {
    Database store{":memory:", site_migrations()};
    Predictor predictor;
    const SiteService::Settings settings{.record_event = [](const Event&) {},
                                         .record_lessons = [&] { save_changes(predictor, store); },
                                         .address = address};
    Daemon site{[&](Post& post, Moment now) {
                    return std::make_unique<SiteService>(settings, predictor, store, post, now);
                },
                store};
    const auto hosts_after = [&](const AdminCall& call) {
        return site.ask_thrice<AdminReply>(call).hosts;
    };

    EXPECT_THAT(hosts_after({AdminVerb::enrol, {}, {"n1", key_of('1')}}), SizeIs(1));
    EXPECT_THAT(hosts_after({AdminVerb::enrol, {}, {"n2", key_of('2')}}), SizeIs(2));
    EXPECT_THAT(hosts_after({AdminVerb::drain, {"n1"}}), SizeIs(2));
    EXPECT_THAT(hosts_after({AdminVerb::resume, {"n1"}}), SizeIs(2));
    EXPECT_THAT(hosts_after({AdminVerb::revoke, {"n1"}}), SizeIs(1));
    EXPECT_THAT(hosts_after({AdminVerb::revoke, {"n1", "n2"}}), IsEmpty());
}

TEST(RepeatedOrders, ToABrokerSucceed) {
    Database store{":memory:", broker_migrations()};
    const BrokerService::Settings settings{.sites = {"local"}, .broker = {.listen = address}};
    Daemon broker{
        [&](Post& post, Moment) { return std::make_unique<BrokerService>(settings, store, post); },
        store};
    const auto after = [&](const GridCall& call) { return broker.ask_thrice<GridReply>(call); };

    EXPECT_THAT(after({GridVerb::enrol_site, "north", key_of('1')}).members, SizeIs(1));
    EXPECT_THAT(after({GridVerb::revoke_site, "north"}).members, IsEmpty());
    EXPECT_THAT(after({GridVerb::issue, "ada", key_of('2')}).credentials, SizeIs(1));
    EXPECT_THAT(after({GridVerb::renew, "ada"}).credentials, SizeIs(1));
    EXPECT_THAT(after({GridVerb::revoke_credential, "ada"}).credentials,
                ElementsAre(Field(&GridCredential::is_revoked, true)));

    // One of its own is no member, and is passed over as any unknown name is.
    EXPECT_THAT(after({GridVerb::revoke_site, "local"}).members, IsEmpty());
    EXPECT_THAT(broker.ask_thrice<SitesReply>(SitesCall{.wants_status = false}).sites,
                ElementsAre(Field(&SiteListing::name, "local")));
}

}  // namespace
}  // namespace tercet

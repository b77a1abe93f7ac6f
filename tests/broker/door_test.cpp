#include "common/rules/rules.h"
#include "common/text.h"
#include "tests/broker/rig.h"

namespace tercet {
namespace {

using testing::SizeIs;

Verdict verdict_in(const Body& reply) {
    return std::get<ControlReply>(reply).verdicts.at(0);
}

UpdateCall renaming(JobId id, const std::string& name) {
    return {{id}, spec_of(name), {"job-name"}, {}, name};
}

/// The reply to a submission, once the filter has answered so.
Body filtered_by(Rig& rig, const CommandResult& result) {
    const std::uint64_t number = rig.send(rig.submission(spec_of("job")));
    rig.turn();
    rig.commands.back()->result = result;
    rig.turn();
    return rig.replies.at(number);
}

JobSpec with_mail(const char* types, JobSpec spec = spec_of("job")) {
    spec.mail_events = parse_mail_types(types);
    return spec;
}

/// Lets each notify command succeed, and returns their events.
std::vector<std::string> deliver(Rig& rig) {
    std::vector<std::string> events;
    for (rig.settle(); !rig.commands.empty(); rig.settle()) {
        for (const auto& started : std::exchange(rig.commands, {})) {
            const std::string& variable = started->command.variables.at(0);
            events.push_back(variable.substr(variable.find('=') + 1));
            started->result = CommandResult{};
        }
    }
    return events;
}

TEST(Door, TakesNoneOfTheBrokersOwnVerbsFromAClient) {
    Rig rig;
    const JobId id = rig.submit(spec_of("job"));
    for (const Verb verb : {Verb::update, Verb::unblock, Verb::abandon})
        EXPECT_TRUE(std::get<Refusal>(rig.call(ControlCall{verb, {{id}}})).is_input_error);
}

TEST(Door, ChecksAWarningAgainstTheLimitThatTheQueueGives) {
    Rig rig{{.rules = SharedRules{
                 {.queues = {{.name = "short", .is_automatic = true, .max_time = 1min}}}}}};
    const JobId id = rig.submit(spec_of("job"));
    EXPECT_EQ(rig.site.submissions.at(id).terms.queue, "short");
    JobSpec warned = spec_of("job");
    warned.warning = {10, 2min};
    EXPECT_THAT(error_of([&] { rig.submit(warned); }), HasSubstr("limit is only 60"));
}

TEST(Update, IsDoneOnceHoweverOftenItIsRepeated) {
    Rig rig;
    const JobId id = rig.submit(spec_of("job"));
    rig.send(renaming(id, "first"));
    rig.turn();
    rig.crash();
    rig.settle();
    EXPECT_EQ(verdict_in(rig.call(renaming(id, "first"))).effect, Effect::done);
    EXPECT_EQ(verdict_in(rig.call(renaming(id, "second"))).effect, Effect::done);
    EXPECT_EQ(verdict_in(rig.call(renaming(id, "first"))).effect, Effect::done);
    EXPECT_EQ(rig.site.submissions.at(id).edition, 2);
    EXPECT_EQ(JobStore{rig.store}.submission_of(id).value().spec.name, "second");
}

TEST(Update, ThatWasRefusedIsNotSaidToBeDoneBecauseAnotherWas) {
    Rig rig;
    const JobId id = rig.submit(array_of({}, "1-2").spec);
    rig.site.start(id);
    EXPECT_EQ(verdict_in(rig.call(renaming(id, "late"))).effect, Effect::refused);
    EXPECT_EQ(verdict_in(rig.call(UpdateCall{{id}, {}, {}, 1, "throttle"})).effect, Effect::done);
    EXPECT_EQ(verdict_in(rig.call(renaming(id, "late"))).effect, Effect::refused);
}

TEST(Update, IsOnRecordOnlyOnceTheSiteHasIt) {
    Rig rig;
    const JobId id = rig.submit(spec_of("job"));
    rig.settle();
    rig.site_is_away = true;
    EXPECT_EQ(verdict_in(rig.call(renaming(id, "first"))).effect, Effect::deferred);
    EXPECT_THAT(verdict_in(rig.call(renaming(id, "second"))).message, HasSubstr("earlier update"));
    EXPECT_EQ(JobStore{rig.store}.submission_of(id).value().spec.name, "job");
    rig.site_is_away = false;
    rig.settle();
    EXPECT_EQ(JobStore{rig.store}.submission_of(id).value().spec.name, "first");
}

TEST(Update, IsForTheOwnerOrAnOperator) {
    Rig rig;
    const JobId id = rig.submit(spec_of("job"), 1);
    EXPECT_THAT(verdict_in(rig.call(renaming(id, "theirs"), 2)).message, HasSubstr("denied"));
    EXPECT_EQ(verdict_in(rig.call(renaming(id, "roots"), 0)).effect, Effect::done);
    EXPECT_EQ(rig.site.submissions.at(id).owner.uid, 1);
}

TEST(Filter, RunsOnceForARepeatedCall) {
    for (const int status : {0, 1}) {
        Rig rig{{.filter = "/filter"}};
        const SubmitCall call = rig.submission(spec_of("job"));
        rig.send(call);
        rig.turn();
        const std::uint64_t repeat = rig.send(call);
        rig.turn();
        rig.commands.at(0)->result = {.status = status};
        rig.turn();
        EXPECT_EQ(rig.call(call).index(), rig.replies.at(repeat).index());
        EXPECT_THAT(rig.commands, SizeIs(1));
        EXPECT_THAT(rig.site.submissions, SizeIs(1 - status));
    }
}

TEST(Filter, KeepsARepeatFromMeetingTheLimitOnSubmissions) {
    Rig rig{{.filter = "/filter"}, {.max_submissions = 2}};
    const SubmitCall slow = rig.submission(spec_of("slow"));
    rig.send(slow);
    rig.turn();
    for (int i = 0; i < 2; ++i) filtered_by(rig, {});
    ASSERT_TRUE(std::holds_alternative<Refusal>(rig.call(rig.submission(spec_of("over")))));

    const std::uint64_t repeat = rig.send(slow);
    rig.turn();
    rig.commands.at(0)->result = CommandResult{};
    rig.turn();
    EXPECT_TRUE(std::holds_alternative<SubmitReply>(rig.replies.at(repeat)));
}

TEST(Filter, LeavesRoomForOthersBesideOneUsersFlood) {
    Rig rig{{.filter = "/filter"}};
    for (int i = 0; i < 20; ++i) rig.send(rig.submission(spec_of("flood")));
    rig.turn();
    EXPECT_THAT(rig.commands, SizeIs(Filter::max_running_for_user));
    for (int i = 0; i < 20; ++i) rig.send(rig.submission(spec_of("other")), 2);
    rig.turn();
    EXPECT_THAT(rig.commands, SizeIs(Filter::max_running));
    EXPECT_TRUE(std::holds_alternative<JobsReply>(rig.call(JobsCall{})));

    rig.turn(Filter::max_wait);
    ASSERT_THAT(rig.replies, SizeIs(40 - Filter::max_running));
    EXPECT_THAT(std::get<Refusal>(rig.replies.begin()->second).message, HasSubstr("too busy"));
}

TEST(Filter, HasItsAnswerCheckedLikeAnyInput) {
    Rig rig{{.filter = "/filter"}};
    const std::pair<std::string, const char*> cases[]{
        {"ok", "'ok' is not a JSON object"},
        {R"({"qeue": "a"})", "Did you mean 'queue'?"},
        {R"({"uid": 0})", "not a field that it can change"},
        {R"({"tasks": -1})", "tasks: It must be a whole number"},
        {R"({"tasks": 0})", "number of tasks is out of range"},
        {R"({"time_limit": 1e300})", "time_limit: It must be from"},
        {R"({"name": 3})", "name: It must be text"},
        {R"({"mail_user": "-oQ"})", "not an address"},
        {R"({"throttle": 1})", "Only an array"},
        {R"({"dependency": "afterok:9"})", "There is no job 9"},
        {R"({"tasks": 5})", "(n01) has 4"},
        {"{\"name\":" + std::string(100'000, '[') + std::string(100'000, ']') + "}", "name: "}};
    for (const auto& [output, problem] : cases)
        EXPECT_THAT(std::get<Refusal>(filtered_by(rig, {.output = output})).message,
                    HasSubstr(problem));
    EXPECT_THAT(rig.site.submissions, IsEmpty());
}

TEST(Notices, AreOneForAnArraysBeginningAndOneForItsEnd) {
    Rig rig{{.notify = "/notify"}};
    const JobId id = rig.submit(with_mail("ALL", array_of({}, "1-2").spec));
    rig.site.start(id);
    rig.site.end(id, JobState::failed);
    EXPECT_THAT(deliver(rig), ElementsAre("BEGIN"));
    rig.site.start(id + 1);
    rig.site.end(id + 1, JobState::completed);
    EXPECT_THAT(deliver(rig), ElementsAre("FAIL"));
}

TEST(Notices, NameTheMostTellingEventThatWasAskedFor) {
    Rig rig{{.notify = "/notify"}};
    const JobId id = rig.submit(with_mail("REQUEUE,END,TIME_LIMIT"));
    rig.submit(with_mail("ALL", waiting_for("afterok:1")));
    rig.site.start(id);
    rig.site.requeue(id);
    EXPECT_THAT(deliver(rig), ElementsAre("REQUEUE"));
    rig.site.start(id);
    rig.site.end(id, JobState::timeout);
    EXPECT_THAT(deliver(rig), ElementsAre("TIME_LIMIT", "INVALID_DEPEND"));
}

TEST(Notices, OutliveACrashAndAFailingCommand) {
    Rig rig{{.notify = "/notify"}};
    const JobId id = rig.submit(with_mail("END"));
    rig.site.end(id, JobState::completed);
    rig.settle();
    rig.crash();
    rig.settle();
    ASSERT_THAT(rig.commands, SizeIs(2));
    std::exchange(rig.commands, {}).back()->result = {.status = 1};
    EXPECT_THAT(deliver(rig), IsEmpty());
    rig.turn(1s);
    EXPECT_THAT(deliver(rig), ElementsAre("END"));
    rig.turn(1s);
    rig.turn(1s);
    rig.crash();
    EXPECT_THAT(deliver(rig), IsEmpty());
}

TEST(Notices, DoNotWaitForACalendarThatHasBeenSetBack) {
    Rig rig{{.notify = "/notify"}};
    rig.site.end(rig.submit(with_mail("END")), JobState::completed);
    rig.settle();
    std::exchange(rig.commands, {}).back()->result = {.status = 1};
    EXPECT_THAT(deliver(rig), IsEmpty());
    rig.store.write("UPDATE notices SET due = due + ?", Duration{24h}.count());
    rig.turn(1s);
    EXPECT_THAT(deliver(rig), ElementsAre("END"));
}

TEST(Notices, GoOnlyOnceTheyAreOnRecord) {
    Rig rig{{.notify = "/notify"}};
    rig.site.end(rig.submit(with_mail("END")), JobState::completed);
    rig.settle();
    std::vector<bool> was_on_record;
    Courier courier{rig.store, [&](const Command&, Instant) -> std::unique_ptr<CommandRun> {
                        was_on_record.push_back(!rig.store.has_uncommitted());
                        throw Error{"The broker dies here."};
                    }};
    courier.add({JobId{1}, rig.commands.at(0)->command.input});
    EXPECT_THROW(courier.poll("/notify", 1s, moment_at(0s)), Error);
    EXPECT_THAT(was_on_record, ElementsAre(true));
}

TEST(Notices, GoAFewAtATime) {
    Rig rig{{.notify = "/notify"}};
    for (int i = 0; i < 10; ++i) rig.site.end(rig.submit(with_mail("END")), JobState::completed);
    rig.settle();
    EXPECT_THAT(rig.commands, SizeIs(Courier::max_running));
    EXPECT_THAT(deliver(rig), SizeIs(10));
}

}  // namespace
}  // namespace tercet

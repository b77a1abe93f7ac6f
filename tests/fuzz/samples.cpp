#include "tests/fuzz/samples.h"

#include "common/store/job_store.h"

namespace tercet::fuzz {
namespace {

using Calls = std::map<std::string, Body>;

SubmitCall workflow_of(JobSpec spec) {
    const Content environment{digest_of(""), ""};
    spec.program.environment = environment.digest;
    Workflow flow{2, {{"first", spec, true}, {"next", spec, false, {0}, {1}}}};
    flow.steps.back().spec.program.stage_out = {{"out-{segment}", "/home/out"}};
    return {.spec = spec, .workflow = flow, .contents = {environment}};
}

void add_submissions(const JobSpec& plain, Calls& calls) {
    const auto add = [&](const char* name) -> JobSpec& {
        return std::get<SubmitCall>(calls[name] = SubmitCall{.spec = plain}).spec;
    };
    add("submit");
    add("array").array = ArraySpec::parse("0-9:2,20%2");
    add("malleable").geometry = {2, {1_cores, 2_cores}, true};
    add("dependent").dependency = "afterok:1";
    add("staged").program.stage_in = {{"/home/in", "in"}};
    add("picky").constraints = {"n1|ib", 1, {{"gpu"}}};
    JobSpec& wide = add("wide");
    wide.geometry = {4, {2_cores, 2_cores}};
    wide.requeue = true;
    wide.warning = {10, 1s};
    calls["workflow"] = workflow_of(plain);
}

void add_orders(Calls& calls) {
    const JobName first{JobId{1}};
    for (const auto& [name, verb] : {std::pair{"cancel", Verb::cancel},
                                     {"hold", Verb::hold},
                                     {"release", Verb::release},
                                     {"resize", Verb::resize},
                                     {"suspend", Verb::suspend},
                                     {"resume", Verb::resume},
                                     {"requeue", Verb::requeue},
                                     {"signal", Verb::signal}})
        calls[name] = ControlCall{verb, {first}, {}, {10}};
    calls["update"] = UpdateCall{first, sample_spec(), {"time", "cpus-per-task", "dependency"}};
    calls["throttle"] = UpdateCall{.name = first, .throttle = 1};
    calls["step"] = StepCall{{{first.id, 1}, 1, "step", "n1"}};
}

void add_questions(Calls& calls) {
    const JobName first{JobId{1}};
    const Submission job{.spec = sample_spec(), .limits = {1h, 10_mb}};
    calls["jobs"] = JobsCall{.all = true, .with_accounts = true};
    calls["show"] = JobsCall{.name = first, .with_steps = true};
    calls["await"] = WaitCall{{first}};
    calls["trace"] = TraceCall{first};
    calls["why"] = WhyCall{{first.id, first.id + 1, first.id + 2}};
    calls["predict"] = PredictCall{job};
    calls["quote"] = QuoteCall{{job}};
    calls["sync"] = SyncCall{};
    calls["nodes"] = NodesCall{};
    calls["rules"] = RulesCall{};
    calls["sites"] = SitesCall{};
    calls["diag"] = DiagCall{};
    calls["joined"] = JoinedCall{};
}

void add_administration(const std::string& user, Calls& calls) {
    const std::string key(64, 'e');
    const LoggedJob logged{"1", user,    "",  "job", "",   sample_moment.utc - 1h, 1s, 1min,
                           1h,  1_cores, 50s, 1s,    10_mb};
    calls["prime"] = PrimeCall{{logged}};
    calls["drain"] = AdminCall{AdminVerb::drain, {"n1"}};
    calls["enrol"] = AdminCall{AdminVerb::enrol, {}, {"n3", key}};
    calls["issue"] = GridCall{GridVerb::issue, "eve", key};
    calls["renew"] = GridCall{GridVerb::renew};
    calls["revoke"] = GridCall{GridVerb::revoke_site, "member"};
    calls["clear"] = ClearCall{};
    calls["reload"] = ReloadCall{};
}

}  // namespace

JobSpec sample_spec() {
    return {.name = "job",
            .geometry = {1, {1_cores, 2_cores}},
            .time_limit = 1h,
            .memory = 10_mb,
            .program = {.arguments = {"true"}, .workdir = "/work", .output = "out"}};
}

std::string secret_of(const std::string& user) {
    return "secret-of-" + user;
}

Calls sample_calls(const std::string& user) {
    JobSpec spec = sample_spec();
    spec.program.arguments.push_back(secret_of(user));
    Calls calls;
    add_submissions(spec, calls);
    add_orders(calls);
    add_questions(calls);
    add_administration(user, calls);
    return calls;
}

}  // namespace tercet::fuzz

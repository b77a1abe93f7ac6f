#include "tests/simulation/workload.h"

#include "common/mail.h"
#include "common/store/job_store.h"
#include "common/text.h"
#include "tests/simulation/settings.h"

namespace tercet::simulation {
namespace {

int taste(Dice& dice, int most) {
    return dice.percent(60) ? dice.between(1, most) : 0;
}

}  // namespace

Workload::Workload(World& world, std::string site)
    : world_(world),
      dice_(world.dice),
      site_(std::move(site)),
      tastes_{.several_nodes = taste(dice_, 50),
              .devices = taste(dice_, 60),
              .size_zero = taste(dice_, 20),
              .arrays = taste(dice_, 40),
              .dependencies = taste(dice_, 50),
              .begin = taste(dice_, 25),
              .staging = taste(dice_, 20),
              .workflows = taste(dice_, 12),
              .mail = taste(dice_, 60),
              .time_limits = taste(dice_, 60),
              .warnings = taste(dice_, 60),
              .reservations = taste(dice_, 30)} {}

JobSpec Workload::plain_job() {
    // More different scripts than a node keeps.
    return {.name = std::to_string(dice_.between(1, 12)),
            .queue = dice_.one_of(queues),
            .account = dice_.one_of(accounts),
            .program = {.interpreter = {"/bin/sh"}, .workdir = "/", .output = "out"}};
}

Geometry Workload::geometry() {
    if (dice_.percent(tastes_.size_zero)) return {.cores_per_task = {0_cores, 0_cores}};
    const CoreCount least{dice_.between(1, 2)};
    return {.tasks = dice_.between(1, 2),
            .cores_per_task = {least, least + CoreCount{dice_.between(0, 3)}},
            .malleable = dice_.percent(50),
            .exclusive = dice_.percent(5)};
}

JobSpec Workload::job() {
    JobSpec spec = plain_job();
    spec.geometry = geometry();
    if (!spec.geometry.is_size_zero()) {
        if (dice_.percent(tastes_.several_nodes))
            spec.geometry.tasks += (spec.nodes = dice_.between(2, 3)) - 1;
        if (dice_.percent(tastes_.devices))
            spec.constraints.devices = {{"gpu", "", dice_.between(1, 2)}};
    }
    if (dice_.percent(40)) spec.site = site_;
    spec.requeue = dice_.percent(40);
    spec.memory = Megabytes{dice_.between(1, dice_.percent(50) ? 3000 : 500)};
    if (dice_.percent(tastes_.time_limits)) spec.time_limit = dice_.percent(60) ? 200ms : 2s;
    if (dice_.percent(tastes_.warnings))
        spec.warning = {10, dice_.up_to(spec.time_limit.value_or(4s) / 2)};
    if (dice_.percent(tastes_.arrays)) {
        const int last = dice_.between(1, 5);
        spec.array = ArraySpec::parse(fmt::format("0-{}%{}", last, dice_.between(1, 4)));
    }
    if (dice_.percent(tastes_.begin)) spec.begin = world_.now.utc + dice_.up_to(5s);
    if (spec.queue == queues[2] && dice_.percent(tastes_.reservations))
        spec.reservation = reservation_name;
    return spec;
}

std::string Workload::dependency(std::span<const Submission> earlier) {
    if (earlier.empty() || dice_.percent(15)) return "singleton";
    const auto condition = [&] {
        constexpr std::array kinds{"after", "afterok", "afterok", "afternotok", "afterany"};
        const Submission& other = dice_.one_of(earlier.last(std::min(earlier.size(), 4UL)));
        const bool names_task = other.spec.array && dice_.percent(30);
        return fmt::format("{}:{}{}", dice_.one_of(kinds), other.id.value(),
                           names_task ? "_1" : "");
    };
    std::string text = condition();
    if (dice_.percent(70)) return text;
    text += dice_.percent(50) ? "," : "?";
    return text + condition();
}

void Workload::stage(JobSpec& spec) {
    if (!dice_.percent(tastes_.staging)) return;
    const int directions = dice_.between(1, 3);
    if (directions != 1) spec.program.stage_in = {{"/far/in", "in"}};
    if (directions != 2) spec.program.stage_out = {{"out", "/far/out"}};
}

SubmitCall Workload::submission(const std::string& key, const std::vector<Submission>& earlier) {
    SubmitCall call{key, job()};
    JobSpec& spec = call.spec;
    call.script = script_of(spec.name);
    spec.program.workdir = "/" + key;
    spec.held = dice_.percent(10);
    if (dice_.percent(tastes_.dependencies)) spec.dependency = dependency(earlier);
    if (dice_.percent(tastes_.mail))
        spec.mail_events = bit_of(MailEvent::begin) | bit_of(MailEvent::end);
    dice_.percent(tastes_.workflows) ? add_workflow(call) : stage(spec);
    return call;
}

SubmitCall Workload::plain_submission(const std::string& key) {
    SubmitCall call{key, plain_job()};
    call.script = script_of(call.spec.name);
    call.spec.program.workdir = "/" + key;
    return call;
}

/// A chain of segments, something to follow each, and perhaps a step to follow all.
void Workload::add_workflow(SubmitCall& call) {
    Workflow& plan = call.workflow.emplace();
    plan.segments = dice_.between(1, 2);
    plan.steps = {{.name = "model", .after_previous = {0}}, {.name = "post", .after = {0}}};
    if (dice_.percent(40)) plan.steps.push_back({.name = "sum", .once = true, .after = {1}});

    call.contents = {{digest_of(""), ""}};
    for (WorkflowStep& step : plan.steps) {
        step.spec = job();
        step.retries = dice_.between(0, 2);
        step.retry_delay = 100ms;
        // It would be refused for ever once the reservation is over.
        step.spec.reservation.clear();
        // Of an array that is cancelled while it stages out, all tasks are rightly repeated.
        if (!step.spec.array) stage(step.spec);
        // Or else the site that it stays at might never take it.
        step.spec.site.clear();
        if (step.spec.stays() && step.spec.name == "7") step.spec.name = "8";
        const std::string script = script_of(step.spec.name);
        step.spec.program.script = digest_of(script);
        step.spec.program.environment = call.contents.front().digest;
        call.contents.push_back({step.spec.program.script, script});
    }
}

UpdateCall Workload::update(const std::string& key, const std::vector<Submission>& earlier) {
    const std::size_t position =
        earlier.size() - 1 - dice_.number() % std::min(earlier.size(), 6UL);
    UpdateCall call{{earlier[position].id}, job()};
    call.key = key;
    if (earlier[position].spec.array && dice_.percent(50)) {
        call.throttle = dice_.between(0, 3);
        return call;
    }
    constexpr std::array options{"time",  "cpus-per-task", "mem",        "partition", "account",
                                 "begin", "dependency",    "dependency", "requeue"};
    call.options = {dice_.one_of(options)};
    if (dice_.percent(70)) call.spec.dependency = dependency(std::span{earlier}.first(position));
    return call;
}

}  // namespace tercet::simulation

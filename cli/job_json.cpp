// The part of json.h that is about one job: what it is, why it waits, and what is predicted of it.
#include <cmath>

#include "cli/json_rows.h"
#include "cli/json_values.h"
#include "cli/prediction_text.h"
#include "common/mail.h"
#include "common/text.h"

namespace tercet::json {
namespace {

Json earlier_attempts(const JobView& view) {
    Json out = Json::array();
    for (const Attempt& attempt : view.job.attempts) {
        if (&attempt == view.attempt() || !attempt.outcome) continue;
        Json nodes = Json::array();
        for (const Allocation& allocation : attempt.allocations) nodes.push_back(allocation.node);
        out.push_back({{"attempt", attempt.number},
                       {"state", name_of(attempt.outcome->state)},
                       {"reason", text_or_null(attempt.outcome->reason)},
                       {"exit_code", or_null(attempt.outcome->exit_code)},
                       {"start_time", or_null(attempt.start_time)},
                       {"end_time", or_null(attempt.end_time)},
                       {"node_list", std::move(nodes)}});
    }
    return out;
}

void add_identity(Json& out, const JobView& view, const std::string& batch_id) {
    const Submission& submission = view.submission;
    const JobSpec& spec = submission.spec;
    const bool exists = submission.id != JobId{};
    out["id"] = exists ? Json(view.job.id().value()) : Json{};
    out["name"] = spec.name;
    out["user"] = text_or_null(submission.owner.name);
    out["grid_user"] = text_or_null(submission.grid_user);
    out["state"] = name_of(view.job.state);
    out["reason"] = exists ? text_or_null(view.reason()) : Json{};
    out["note"] = text_or_null(view.note());
    out["site"] = text_or_null(submission.site);
    out["batch_id"] = text_or_null(batch_id);
    out["queue"] = text_or_null(view.terms().queue);
    out["account"] = text_or_null(view.terms().account);
    out["qos"] = text_or_null(view.terms().level);
    out["reservation"] = text_or_null(view.terms().reservation);
    out["attempt"] = view.job.attempts.size();
    out["array_id"] = exists && spec.array ? Json(submission.id.value()) : Json{};
    out["array_index"] = exists ? or_null(submission.array_index(view.job.id())) : Json{};
    out["array_size"] = spec.array ? Json(spec.array->size()) : Json{};
}

void add_request(Json& out, const JobView& view) {
    const Submission& submission = view.submission;
    const Geometry& geometry = view.job.geometry;
    const Megabytes memory = submission.limits.memory;
    out["time_limit"] = or_null(submission.limits.time);
    out["warning"] = nullptr;
    if (const auto& warning = submission.spec.warning) {
        out["warning"] = {{"signal", warning->signal},
                          {"notice", warning->notice / 1s},
                          {"shell_only", warning->shell_only}};
    }
    const Constraints& constraints = submission.spec.constraints;
    out["dependency"] = text_or_null(view.dependency());
    out["begin"] = or_null(submission.spec.begin);
    out["mail_type"] = mail_types(submission.spec.mail_events);
    out["mail_user"] = text_or_null(submission.spec.mail_user);
    out["requeue"] = submission.spec.requeue;
    out["constraint"] = text_or_null(constraints.features);
    out["gres"] = counts_of(constraints.devices);
    out["threads_per_core"] = constraints.threads_per_core;
    out["exclusive"] = geometry.exclusive;
    out["nodes"] = geometry.nodes;
    out["tasks"] = geometry.tasks;
    out["cpus_per_task_min"] = geometry.cores_per_task.min.value();
    out["cpus_per_task_max"] = geometry.cores_per_task.max.value();
    out["kind"] = name_of(geometry.kind());
    out["memory_mb"] = memory > 0_mb ? Json(memory.value()) : Json{};
    out["arguments"] = submission.is_withheld ? Json{} : Json(submission.spec.program.arguments);
    out["workdir"] = text_or_null(submission.spec.program.workdir);
    out["output"] = text_or_null(view.output());
    out["error"] = text_or_null(view.error());
}

void add_progress(Json& out, const JobView& view) {
    const Attempt* attempt = view.attempt();
    out["exit_code"] = or_null(view.job.exit_code);
    out["signal"] = or_null(view.job.signal);
    out["submit_time"] = or_null(std::optional{view.submission.submit_time});
    out["start_time"] = or_null(view.start_time());
    out["end_time"] = or_null(view.job.end_time);
    out["core_hours"] = is_final(view.job.state) ? Json(view.job.core_seconds() / 3600) : Json{};
    out["windfall"] = view.job.is_windfall;
    out["deadline"] = attempt ? or_null(attempt->deadline) : Json{};

    Json names = Json::array();
    Json allocations = Json::array();
    for (const Allocation& allocation :
         attempt ? attempt->allocations : std::vector<Allocation>{}) {
        names.push_back(allocation.node);
        Json devices = Json::object();
        for (const auto& [kind, indices] : allocation.devices) devices[kind] = indices;
        allocations.push_back({{"node", allocation.node},
                               {"tasks", allocation.tasks},
                               {"cores", allocation.cores.value()},
                               {"cpus", allocation.cpus},
                               {"gres", std::move(devices)}});
    }
    out["node_list"] = std::move(names);
    out["allocations"] = std::move(allocations);

    Json processes = Json::array();
    for (const Process& process : view.processes()) {
        processes.push_back({{"node", process.node},
                             {"rank", process.rank},
                             {"pid", process.pid},
                             {"threads", process.threads},
                             {"cpus", process.cpus},
                             {"step", process.step}});
    }
    out["processes"] = std::move(processes);
    out["earlier_attempts"] = earlier_attempts(view);
}

Json points_of(const ScalingCurve& curve) {
    Json out = Json::array();
    for (const auto& [cores, speedup, measured] : curve.points) {
        out.push_back(
            {{"cores", cores.value()}, {"speedup", rounded(speedup)}, {"measured", measured}});
    }
    return out;
}

Json estimate_of(const std::optional<Estimate>& estimate) {
    if (!estimate) return {};
    return {{"value", rounded(estimate->value)},
            {"low", rounded(estimate->low)},
            {"high", rounded(estimate->high)},
            {"deviation", rounded(estimate->deviation)},
            {"class", estimate->band},
            {"class_probability", rounded(estimate->band_probability)},
            {"method", name_of(estimate->method)},
            {"runs", estimate->runs}};
}

Json details_of(const Performance& figures) {
    Json out{{"basis", name_of(figures.basis)}, {"cores", figures.cores.value()},
             {"time_shares", nullptr},          {"iterations", nullptr},
             {"lending", figures.lending},      {"scaling", points_of(figures.curve)}};
    if (const auto& shares = figures.shares) {
        out["time_shares"] = {{"parallel", rounded(shares->parallel)},
                              {"serial", rounded(shares->serial)},
                              {"mpi", rounded(shares->mpi)}};
    }
    if (const auto& iterations = figures.iterations)
        out["iterations"] = {{"count", iterations->count}, {"seconds", iterations->seconds}};
    return out;
}

void add_figures(Json& out, const JobView& view) {
    for (const char* name :
         {"speedup", "efficiency", "load_balance", "performance", "cpu_time", "peak_memory_mb"})
        out[name] = nullptr;
    if (const Performance* figures = view.performance()) {
        out["speedup"] = rounded(figures->speedup);
        out["efficiency"] = rounded(figures->efficiency);
        if (figures->load_balance) out["load_balance"] = rounded(*figures->load_balance);
        out["performance"] = details_of(*figures);
    }
    if (!view.attempt()) return;
    if (const auto& usage = view.attempt()->usage) {
        out["cpu_time"] = {{"user", in_seconds(usage->user)},
                           {"system", in_seconds(usage->system)}};
        if (usage->memory > 0_mb) out["peak_memory_mb"] = usage->memory.value();
    }
}

Json id_or_null(JobId id) {
    return id == JobId{} ? Json{} : Json(id.value());
}

void add_staging(Json& out, const Submission& submission) {
    const Lineage& lineage = submission.spec.lineage;
    out["type"] = name_of(submission.spec.type);
    out["workflow_id"] = id_or_null(lineage.workflow);
    out["workflow_step"] = text_or_null(lineage.step);
    out["segment"] = lineage.segment == 0 ? Json{} : Json(lineage.segment);
    out["stages_for"] = id_or_null(lineage.served);
    const auto list = [&](const std::vector<Transfer>& transfers) {
        Json pairs = submission.is_withheld ? Json{} : Json::array();
        for (const auto& [from, to] : transfers) pairs.push_back({{"from", from}, {"to", to}});
        return pairs;
    };
    out["stage_in"] = list(submission.spec.program.stage_in);
    out["stage_out"] = list(submission.spec.program.stage_out);
    if (!submission.is_workflow()) return;
    for (const char* name :
         {"nodes", "tasks", "cpus_per_task_min", "cpus_per_task_max", "kind", "threads_per_core"})
        out[name] = nullptr;
}

Json steps_of(const std::vector<StepStatus>& steps) {
    Json out = Json::array();
    for (const StepStatus& step : steps) {
        Json ids = Json::array();
        for (const JobId id : step.jobs) ids.push_back(id.value());
        Json& list = step.is_nested ? out.back()["transfers"] : out;
        list.push_back({{"name", step.name},
                        {"segment", step.segment == 0 ? Json{} : Json(step.segment)},
                        {"state", name_of(step.state)},
                        {"reason", text_or_null(step.reason)},
                        {"site", text_or_null(step.site)},
                        {"id", ids.empty() ? Json{} : ids.back()},
                        {"tries", ids},
                        {"after", step.after},
                        {"start_time", or_null(step.start_time)},
                        {"end_time", or_null(step.end_time)},
                        {"transfers", Json::array()}});
    }
    return out;
}

Json choice_of(const std::optional<SiteChoice>& choice) {
    if (!choice) return {};
    Json alternatives = Json::array();
    for (const Alternative& it : choice->alternatives) {
        alternatives.push_back({{"site", it.site},
                                {"obstacle", text_or_null(it.obstacle)},
                                {"wait", or_null(it.wait)},
                                {"run_time", or_null(it.run_time)},
                                {"cores", it.cores > 0_cores ? Json(it.cores.value()) : Json{}},
                                {"speedup", it.speedup ? Json(rounded(*it.speedup)) : Json{}},
                                {"load", it.load ? Json(rounded(*it.load)) : Json{}}});
    }
    return {{"site", choice->site},
            {"time", or_null(std::optional{choice->time})},
            {"reason", choice->reason},
            {"alternatives", std::move(alternatives)},
            {"left", choice->left}};
}

}  // namespace

Json job_row(const JobView& view, const Annotation& annotation) {
    Json out;
    add_identity(out, view, annotation.batch_id);
    add_request(out, view);
    add_progress(out, view);
    add_figures(out, view);
    add_staging(out, view.submission);
    out["advice"] = text_or_null(annotation.advice);
    return out;
}

std::string job(const JobView& view, const Annotation& annotation, const Tally& tally,
                const std::vector<StepStatus>& steps) {
    Json out = job_row(view, annotation);
    if (!steps.empty())
        out[view.submission.is_workflow() ? "steps" : "transfers"] = steps_of(steps);
    if (!tally.empty()) out["array_states"] = counts(tally);
    return dump(out);
}

std::string dry_run(const JobView& view, const std::optional<SiteChoice>& choice) {
    Json out = job_row(view, {});
    out["site_choice"] = choice_of(choice);
    return dump(out);
}

Json why_row(const JobView& view, const Explanation& explanation) {
    const Submission& submission = view.submission;
    const Prospect plan = explanation.prospect.value_or(Prospect{.node = view.node()});
    Json others = Json::array();
    for (const JobId id : plan.waits_for) others.push_back(id.value());
    Json out{
        {"id", view.job.id().value()},
        {"name", submission.spec.name},
        {"array_id", submission.spec.array ? Json(submission.id.value()) : Json{}},
        {"array_index", or_null(submission.array_index(view.job.id()))},
        {"state", name_of(view.job.state)},
        {"reason", explanation.reason},
        {"cause", explanation.cause},
        {"expected_start", or_null(explanation.start)},
        {"rough", plan.is_rough},
        {"expected_run_time", plan.run_time > 0s ? or_null(std::optional{plan.run_time}) : Json{}},
        {"site", text_or_null(submission.site)},
        {"node", text_or_null(plan.node)},
        {"ahead", explanation.prospect ? Json(plan.ahead) : Json{}},
        {"has_reservation", plan.has_reservation},
        {"waits_for", std::move(others)}};
    out["priority"] = plan.priority.empty() ? Json{} : Json(rounded(total_of(plan.priority)));
    out["priority_factors"] = Json::object();
    for (const Factor& factor : plan.priority)
        out["priority_factors"][factor.name] = rounded(factor.minutes);
    return out;
}

std::string why(const JobView& view, const Explanation& explanation, const Tally& tally,
                const std::optional<SiteChoice>& choice) {
    Json out = why_row(view, explanation);
    out["site_choice"] = choice_of(choice);
    if (!tally.empty()) out["array_states"] = counts(tally);
    return dump(out);
}

std::string prediction(const PredictCall& call, const Prediction& prediction) {
    const Submission& submission = call.submission;
    return dump({{"name", text_or_null(submission.spec.name)},
                 {"user", submission.owner.name},
                 {"site", text_or_null(submission.site)},
                 {"cores", prediction.cores.value()},
                 {"time_limit", or_null(submission.limits.time)},
                 {"method", name_of(call.question.method)},
                 {"confidence", std::round(call.question.confidence * 1e9) / 1e9},
                 {"has_history", has_history(prediction)},
                 {"wall_time", estimate_of(prediction.wall_time)},
                 {"user_time", estimate_of(prediction.user_time)},
                 {"system_time", estimate_of(prediction.system_time)},
                 {"peak_memory_mb", estimate_of(prediction.memory)},
                 {"speedup", estimate_of(prediction.speedup)},
                 {"scaling", points_of(prediction.scaling)}});
}

}  // namespace tercet::json

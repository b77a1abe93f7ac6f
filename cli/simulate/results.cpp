#include "cli/simulate/results.h"

#include <array>
#include <iterator>

#include <nlohmann/json.hpp>

#include "cli/simulate/csv.h"
#include "cli/simulate/refusals.h"
#include "cli/table.h"
#include "common/os/files.h"
#include "common/text.h"

namespace tercet::simulation {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t bytes_at_a_time = 256 << 10;

std::string_view basis_of(const Study& study) {
    return study.model ? "modelled" : "simulated";
}

/// As --estimates takes it.
std::string estimates_of(const Study& study) {
    if (!study.noise) return "policy";
    return study.noise == 1 ? "perfect" : fmt::format("noisy:{}", *study.noise);
}

std::string choices_of(const Study& study, const Trial& trial) {
    const Policy& policy = trial.config.site.policy;
    if (!study.model) return policy.choices();
    constexpr std::array sharings{"fifo", "equal", "efficiency"};
    const auto sharing = static_cast<std::size_t>(trial.config.node.under(policy).sharing);
    return fmt::format("{} sharing={}", policy.choices(), sharings.at(sharing));
}

std::string_view selection_of(const Trial& trial) {
    return selection_names.at(static_cast<std::size_t>(trial.config.broker.selection));
}

std::string sizes_of_sites(const Study& study, std::string_view separator) {
    std::vector<std::string> sizes;
    sizes.reserve(study.sites.size());
    for (const CoreCount size : study.sites) sizes.push_back(std::to_string(size.value()));
    return join(sizes, separator);
}

std::size_t moved_in(const Trial& trial) {
    std::size_t moved = 0;
    for (const SiteScore& site : trial.sites) moved += site.moved;
    return moved;
}

std::string machine_of(const Study& study, const Trial& trial) {
    if (!study.is_of_grid()) return fmt::format("--procs={}", study.processors.value());
    return fmt::format("--sites={} --selection={}{}", sizes_of_sites(study, ","),
                       selection_of(trial), trial.config.broker.moves ? "" : " --no-moves");
}

/// All that it takes to run the trial again, but for the seed.
std::string configuration_of(const Study& study, const Trial& trial) {
    std::string text = fmt::format("{} {} --estimates={}", choices_of(study, trial),
                                   machine_of(study, trial), estimates_of(study));
    if (study.load) text += fmt::format(" --load={}", *study.load);
    if (const auto& model = study.model) {
        text += fmt::format(" --nodes={} --cores-per-node={} --moldable={} --malleable={}",
                            model->nodes, model->cores_per_node.value(), model->moldable,
                            model->malleable);
    }
    return text;
}

std::string seconds(Duration time) {
    if (time % 1s == 0s) return std::to_string(time / 1s);
    return unix_seconds(TimePoint{time});
}

std::string seconds(TimePoint time) {
    return seconds(time.time_since_epoch());
}

/// From `start_time` to `predicted_high`.
std::string cells_of_run(const LoggedJob& job, const Fate& fate) {
    const std::string limit = job.limit ? seconds(*job.limit) : "";
    if (!fate.refusal.empty()) return ",,,," + limit + ",,,,";
    const auto estimate = [](Duration time) {
        return time == 0s || time == endless ? "" : seconds(time);
    };
    return fmt::format("{},{},{},{},{},{:.4f},{},{},{}", seconds(fate.start), seconds(fate.end),
                       seconds(fate.start - job.submitted), seconds(fate.end - fate.start), limit,
                       bounded_slowdown(job, fate), estimate(fate.forecast.best),
                       estimate(fate.forecast.low), estimate(fate.forecast.high));
}

/// From `assigned_queue` to `refused`.
std::string cells_of_rules(const Fate& fate) {
    const Terms none;
    const Terms& terms = fate.terms ? *fate.terms : none;
    return fmt::format("{},{},{},{}", csv_cell(terms.queue), csv_cell(terms.level),
                       csv_cell(terms.account), cause_of(fate.refusal));
}

/// From `selection` on.
std::string cells_of_grid(const Study& study, const Trial& trial, const Fate& fate) {
    if (!study.is_of_grid()) return ",,";
    if (!fate.refusal.empty()) return fmt::format("{},,", selection_of(trial));
    return fmt::format("{},{},{}", selection_of(trial), fate.site + 1, fate.moves);
}

/// Calls `add` with the text so far and the place of each job.
template <typename Add>
void write_rows(std::size_t count, OutputFile& file, Add add) {
    std::string text;
    for (std::size_t place = 0; place < count; ++place) {
        add(text, place);
        if (text.size() < bytes_at_a_time) continue;
        file.write(text);
        text.clear();
    }
    file.write(text);
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
    return value ? Json(*value) : Json{};
}

Json json_of_sites(const Study& study, const Trial& trial) {
    Json sites = Json::array();
    for (const SiteScore& site : trial.sites) {
        sites.push_back({{"site", sites.size() + 1},
                         {"processors", study.sites[sites.size()].value()},
                         {"jobs", site.jobs},
                         {"moved", site.moved},
                         {"mean_wait", or_null(site.mean_wait)},
                         {"max_wait", or_null(site.max_wait)},
                         {"utilisation", site.utilisation}});
    }
    return sites;
}

Json json_of(const Study& study, const Trial& trial) {
    const bool is_of_grid = study.is_of_grid();
    const Score& score = trial.score;
    const auto figure = [&](double value) { return score.jobs > 0 ? Json(value) : Json{}; };
    return {{"policy", trial.name},
            {"configuration", configuration_of(study, trial)},
            {"jobs", score.jobs},
            {"refused", by_cause(score.refused)},
            {"mean_wait", figure(score.mean_wait)},
            {"p99_wait", figure(score.p99_wait)},
            {"max_wait", figure(score.max_wait)},
            {"mean_wait_of_wide_jobs", or_null(score.mean_wait_of_wide_jobs)},
            {"mean_bounded_slowdown", figure(score.mean_bounded_slowdown)},
            {"mean_turnaround", figure(score.mean_turnaround)},
            {"makespan", figure(score.makespan)},
            {"utilisation", figure(score.utilisation)},
            {"prediction_accuracy", or_null(score.accuracy)},
            {"interval_coverage", or_null(score.coverage)},
            {"selection", is_of_grid ? Json(selection_of(trial)) : Json{}},
            {"moved", is_of_grid ? Json(moved_in(trial)) : Json{}},
            {"sites", is_of_grid ? json_of_sites(study, trial) : Json{}}};
}

std::string clock_time(std::optional<double> seconds) {
    return seconds ? to_string(std::chrono::seconds{std::llround(*seconds)}) : "-";
}

std::string percentage(std::optional<double> share) {
    return share ? fmt::format("{:.1f}%", 100 * *share) : "-";
}

std::vector<std::string> row_of(const Trial& trial) {
    const Score& score = trial.score;
    if (score.jobs == 0) return {trial.name, "-", "-", "-", "-", "-", "-", "-", "-"};
    return {trial.name,
            clock_time(score.mean_wait),
            clock_time(score.max_wait),
            clock_time(score.mean_wait_of_wide_jobs),
            clock_time(score.mean_turnaround),
            fmt::format("{:.2f}", score.mean_bounded_slowdown),
            percentage(score.utilisation),
            score.accuracy ? fmt::format("{:.3f}", *score.accuracy) : "-",
            percentage(score.coverage)};
}

std::string table_of(const Study& study) {
    const bool has_refusals = std::ranges::any_of(
        study.trials, [](const Trial& trial) { return !trial.score.refused.empty(); });
    Table table;
    const auto add = [&](std::vector<std::string> row, std::string_view selection,
                         std::string moved, std::string refused) {
        if (study.is_of_grid()) {
            // In place of the two that are about predictions.
            row.resize(row.size() - 2);
            row.emplace(row.begin() + 1, selection);
            row.push_back(std::move(moved));
        }
        if (has_refusals) row.push_back(std::move(refused));
        table.add(row);
    };
    add({"POLICY", "MEAN WAIT", "LONGEST WAIT", "WIDE JOBS' WAIT", "TURNAROUND", "SLOWDOWN",
         "UTILISATION", "ACCURACY", "COVERAGE"},
        "SELECTION", "MOVED", "REFUSED");
    std::string notes;
    for (const Trial& trial : study.trials) {
        add(row_of(trial), selection_of(trial), std::to_string(moved_in(trial)),
            std::to_string(study.log.jobs.size() - trial.score.jobs));
        if (trial.score.refused.empty()) continue;
        std::string name = printable(trial.name);
        if (study.is_of_grid()) name += fmt::format(" with {}", selection_of(trial));
        notes += refusals_in_words(name, trial.score.refused, trial.score.jobs) + "\n";
    }
    if (has_refusals) notes = "\n" + notes + "The figures leave out the jobs that were refused.\n";
    return join(table.lines(), "\n") + "\n" + notes;
}

std::string table_of_sites(const Study& study) {
    Table table;
    table.add({"POLICY", "SELECTION", "SITE", "PROCESSORS", "JOBS", "MOVED", "MEAN WAIT",
               "LONGEST WAIT", "UTILISATION"});
    for (const Trial& trial : study.trials) {
        for (std::size_t place = 0; place < trial.sites.size(); ++place) {
            const SiteScore& site = trial.sites[place];
            table.add({trial.name, std::string{selection_of(trial)}, std::to_string(place + 1),
                       std::to_string(study.sites[place].value()), std::to_string(site.jobs),
                       std::to_string(site.moved), clock_time(site.mean_wait),
                       clock_time(site.max_wait), percentage(site.utilisation)});
        }
    }
    return join(table.lines(), "\n") + "\n";
}

std::string heading_of(const Study& study) {
    const std::string jobs =
        fmt::format("{} of {}", counted(std::ssize(study.log.jobs), "job"),
                    study.path == "-" ? "standard input" : printable(os::base_name(study.path)));
    if (study.is_of_grid()) {
        return fmt::format("Simulated: {} on sites of {} processors.\n", jobs,
                           sizes_of_sites(study, ", "));
    }
    const std::string processors = counted(study.processors.value(), "processor");
    if (!study.model) return fmt::format("Simulated: {} on {}.\n", jobs, processors);
    const ModelSettings& model = *study.model;
    return fmt::format(
        "Modelled, not measured: {}, scaled from {} to {} of {}.\n"
        "{:g}% are moldable and {:g}% malleable, and how each scales is drawn by lot (seed {}).\n",
        jobs, processors, counted(model.nodes, "node"), to_string(model.cores_per_node),
        100 * model.moldable, 100 * model.malleable, study.seed);
}

}  // namespace

std::string as_text(const Study& study) {
    std::string text = heading_of(study);
    if (const std::uint64_t skipped = study.log.skipped_in_all()) {
        text += fmt::format("Skipped {}: {}.\n", counted(static_cast<std::int64_t>(skipped), "job"),
                            study.log.skipped_in_words());
    }
    if (study.load)
        text += fmt::format("Arrivals are scaled to a load of {:g}%.\n", 100 * *study.load);
    if (study.noise == 1) text += "Estimates are perfect.\n";
    if (study.noise > 1) {
        text += fmt::format("Estimates are off by a factor of up to {} (seed {}).\n", *study.noise,
                            study.seed);
    }
    if (study.is_of_grid()) {
        return text + "\n" + table_of(study) + "\n" + table_of_sites(study) +
               "\nSlowdown is the mean bounded slowdown. Wide jobs take a quarter of the largest "
               "site or more.\nA job that was moved counts at the site where it ran.\n";
    }
    return text + "\n" + table_of(study) +
           "\nSlowdown is the mean bounded slowdown. Wide jobs take a quarter of the machine or "
           "more.\nAccuracy is of the predicted run times, and coverage of their 90% intervals.\n";
}

std::string as_json(const Study& study) {
    constexpr std::array sources{"option", "log", "peak"};
    Json skipped = Json::object();
    for (int cause = 0; cause <= static_cast<int>(Skip::duplicate); ++cause) {
        const auto found = study.log.skipped.find(static_cast<Skip>(cause));
        skipped[std::string{name_of(static_cast<Skip>(cause))}] =
            found == study.log.skipped.end() ? 0 : found->second;
    }
    Json model;
    if (study.model) {
        model = {{"nodes", study.model->nodes},
                 {"cores_per_node", study.model->cores_per_node.value()},
                 {"moldable", study.model->moldable},
                 {"malleable", study.model->malleable}};
    }
    Json sites;
    for (const CoreCount size : study.sites) sites.push_back(size.value());
    Json policies = Json::array();
    for (const Trial& trial : study.trials) policies.push_back(json_of(study, trial));
    const Json all{{"basis", basis_of(study)},
                   {"version", TERCET_VERSION},
                   {"log", study.path},
                   {"format", name_of(study.log.format)},
                   {"processors", study.processors.value()},
                   {"processors_from", sources.at(static_cast<std::size_t>(study.sized_by))},
                   {"jobs", study.log.jobs.size()},
                   {"skipped", skipped},
                   {"estimates", estimates_of(study)},
                   {"seed", study.seed},
                   {"model", model},
                   {"sites", sites},
                   {"load", or_null(study.load)},
                   {"policies", policies}};
    return all.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

void write_csv(const Study& study, OutputFile& file) {
    file.write(
        "policy,job_id,user,queue,processors,submit_time,start_time,end_time,wait,run_time,"
        "time_limit,bounded_slowdown,predicted,predicted_low,predicted_high,logged_wait,"
        "logged_run_time,basis,log,configuration,seed,version,"
        "assigned_queue,assigned_level,assigned_account,refused,selection,site,moves\n");
    for (const Trial& trial : study.trials) {
        const std::string policy = csv_cell(trial.name);
        const std::string origin =
            fmt::format("{},{},{},{},{}", basis_of(study), csv_cell(os::base_name(study.path)),
                        csv_cell(configuration_of(study, trial)), study.seed, TERCET_VERSION);
        write_rows(trial.fates.size(), file, [&](std::string& text, std::size_t place) {
            const LoggedJob& job = study.log.jobs[place];
            const Fate& fate = trial.fates[place];
            fmt::format_to(std::back_inserter(text), "{},{},{},{},{},{},{},{},{},{},{},{}\n",
                           policy, csv_cell(job.id), csv_cell(job.user), csv_cell(job.queue),
                           job.cores.value(), seconds(job.submitted), cells_of_run(job, fate),
                           seconds(job.wait), seconds(job.run), origin, cells_of_rules(fate),
                           cells_of_grid(study, trial, fate));
        });
    }
}

void write_schedule(const Study& study, const Trial& trial, OutputFile& file) {
    write_rows(trial.fates.size(), file, [&](std::string& text, std::size_t place) {
        if (!trial.fates[place].refusal.empty()) return;
        text.append(study.log.jobs[place].id).append(1, '\t');
        text.append(seconds(trial.fates[place].start)).append(1, '\n');
    });
}

}  // namespace tercet::simulation

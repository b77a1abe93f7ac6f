// The small languages of common/. Most have a printer, which must give back what was read.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "cli/time_bound.h"
#include "common/array_spec.h"
#include "common/calendar.h"
#include "common/command_template.h"
#include "common/constraints.h"
#include "common/dependency.h"
#include "common/environment.h"
#include "common/file_pattern.h"
#include "common/hostlist.h"
#include "common/mail.h"
#include "common/parse.h"
#include "common/rules/rule_values.h"
#include "common/text.h"
#include "tests/fuzz/target.h"

namespace tercet::fuzz {
namespace {

void fuzz_amounts(std::string_view text) {
    if (const auto time = accepted([&] { return parse_duration(text); })) {
        expect(*time >= 0s && *time <= max_time_limit, "a duration is in range");
        expect(parse_duration(to_string(*time)) == *time - *time % 1s, "a duration reads back");
    }
    if (const auto memory = accepted([&] { return parse_memory(text); })) {
        const Megabytes shown = parse_memory(to_string(*memory));
        expect(shown <= *memory && *memory - shown <= 103_mb, "memory reads back, rounded down");
    }
    if (const auto cores = accepted([&] { return parse_core_range(text); }))
        expect(parse_core_range(to_string(*cores)) == *cores, "cores read back");
    if (const auto warning = accepted([&] { return parse_warning(text); }))
        validate(*warning, unlimited);
    for (const auto parse : {parse_number, parse_minutes, parse_percentage})
        expect(std::isfinite(accepted([&] { return parse(text); }).value_or(0)), "it is finite");
    accepted([&] { return parse_size_range(text); });
    accepted([&] { return parse_time_limit(text); });
}

void fuzz_names(std::string_view text) {
    if (const auto job = accepted([&] { return parse_job_name(text); }))
        expect(parse_job_name(to_string(*job)) == *job, "a job's name reads back");
    for (const auto parse :
         {parse_node_name, parse_key, parse_address, parse_host, parse_mail_user}) {
        const auto name = accepted([&] { return parse(text); });
        expect(!name || (parse(*name) == *name && printable(*name) == *name), "a name reads back");
    }
    if (const auto events = accepted([&] { return parse_mail_types(text); }); events > 0U)
        expect(parse_mail_types(join(mail_types(*events), ",")) == events, "mail types read back");
    expect(printable(printable(text)) == printable(text), "what is printable stays as it is");
}

void fuzz_array(std::string_view text) {
    const auto array = accepted([&] { return ArraySpec::parse(text); });
    if (!array) return;
    const std::uint32_t size = array->size();
    const ArraySpec rest = ArraySpec::parse(array->describe(size / 2, size - size / 2));
    expect(rest.size() == size - size / 2, "a part of an array reads back");
    for (const std::uint32_t position : {size / 2, size - 1}) {
        const std::uint32_t index = array->index_at(position);
        expect(array->position_of(index) == position, "an index has its position");
        expect(rest.index_at(position - size / 2) == index, "a part has the same indices");
    }
}

void fuzz_hostlist(std::string_view text) {
    const auto names = accepted([&] { return expand_hostlist(text); });
    if (names && names->size() < 1000)
        expect(expand_hostlist(compress_hostlist(*names)) == *names, "a host list reads back");
}

void fuzz_dependency(std::string_view text) {
    const auto dependency = accepted([&] { return Dependency::parse(text); });
    if (!dependency) return;
    const Dependency again = Dependency::parse(to_string(*dependency));
    expect(again.conditions == dependency->conditions, "a dependency reads back");
    expect(again.needs_only_one == dependency->needs_only_one, "so does its joining");
}

void fuzz_constraints(std::string_view text) {
    const NodeShape node{.name = "n1", .features = {"ib", "avx512"}};
    const auto holds = accepted([&] { return has_features(node, text); });
    expect(holds.has_value() == accepted([&] { return has_features({}, text); }).has_value(),
           "a constraint is malformed for all nodes or for none");
    if (holds && !text.empty() && text.size() < 1000)
        expect(has_features(node, fmt::format("!({})", text)) != *holds, "! negates it");
    if (const auto devices = accepted([&] { return parse_devices(text); });
        devices && !devices->empty())
        expect(parse_devices(to_string(*devices)) == *devices, "devices read back");
}

void fuzz_calendar(std::string_view text) {
    const TimePoint now{1'800'000'000s};
    if (const auto time = accepted([&] { return parse_time(text, now); }))
        expect(*time > dawn_of_time && *time < end_of_time, "a time is in range");
    if (const auto date = accepted([&] { return parse_date(text); })) {
        // The clock shows one hour twice a year, and the ends of the range are in UTC.
        const auto again = accepted([&] { return parse_date(local_time(*date)); });
        expect(!again || std::chrono::abs(*again - *date) <= 1h, "a date reads back");
    }
    accepted([&] { return parse_bound(text, now, {now - 24h, now}); });

    Timetable table{.days = accepted([&] { return parse_days(text); }).value_or(0)};
    accepted([&] { return parse_hours(text, table), true; });
    const auto window = table.next(now);
    expect(window && window->until > std::max(now, window->from), "a timetable opens again");
}

void fuzz_patterns(std::string_view text) {
    const auto field = [](char letter) {
        return letter == 'j' ? PatternField{std::uint64_t{7}} : PatternField{"%j"};
    };
    expect(fill_pattern(literal_pattern(text), field) == text, "a literal stands for itself");
    Submission job{.id = JobId{7}, .spec = {.name = "name", .program = {.workdir = "/work"}}};
    expect(output_path(text, job, job.id, "n1").starts_with('/'), "an output's path is absolute");

    const CommandTemplate command{{std::string{text}}};
    const auto fields = accepted([&] { return fields_in(command); });
    if (!fields) return;
    std::map<std::string, std::string> values;
    for (const std::string& name : *fields) values[name] = "a {b} c";
    expect(fill_in(command, values, {"option"}).size() == 1, "a value makes one word");
}

void fuzz_environment(std::string_view bytes) {
    Environment environment = Environment::unpack(bytes);
    const std::string packed = environment.pack();
    expect(Environment::unpack(packed).pack() == packed, "an environment reads back");

    Environment(environment).transplant(environment);
    Environment(environment).replace_injected("/", "//");
    environment.forget_rank();
    environment.withdraw();
    environment.set("NAME", "value");
    expect(environment.get("NAME") == "value", "a variable has what it was set to");
}

Texts environment_seeds() {
    Environment job{{"PATH=/bin", "LD_PRELOAD=a.so", "TERCET_JOB_ID=1", "OMPI_COMM_WORLD_RANK=0"}};
    job.inject_default("OMP_NUM_THREADS", "2");
    job.inject_instead("TMPDIR", "/scratch");
    job.inject_first("PATH", "/compat");
    job.inject_last("LD_PRELOAD", "/hooks.so");
    return {job.pack()};
}

}  // namespace

Targets value_targets() {
    return {{"amounts", fuzz_amounts},
            {"names", fuzz_names},
            {"array", fuzz_array},
            {"hostlist", fuzz_hostlist},
            {"dependency", fuzz_dependency},
            {"constraints", fuzz_constraints},
            {"calendar", fuzz_calendar},
            {"patterns", fuzz_patterns},
            {"environment", fuzz_environment, environment_seeds}};
}

}  // namespace tercet::fuzz

// What users give to commands: scripts with their directives, options, and Slurm's formats.
#include <algorithm>
#include <cctype>

#include "cli/compat/columns.h"
#include "cli/compat/job_choice.h"
#include "cli/compat/multi_prog.h"
#include "cli/compat/srun_options.h"
#include "cli/compat/task_binding.h"
#include "cli/directives.h"
#include "cli/distribution.h"
#include "cli/job_request.h"
#include "common/text.h"
#include "tests/fuzz/target.h"

namespace tercet::fuzz {
namespace {

/// Some options read the file that they name, which must not be one of this machine's. The slashes
/// of a date can stay.
void confine(Words& words) {
    for (std::string& word : words) {
        for (std::size_t at = word.find('/'); at != std::string::npos;
             at = word.find('/', at + 1)) {
            const bool is_in_date = at > 0 && std::isdigit(word[at - 1] & 0xff) != 0 &&
                                    std::isdigit(word[at + 1] & 0xff) != 0;
            if (!is_in_date) word[at] = '_';
        }
    }
}

/// What the broker would do first.
void try_at_door(JobSpec spec) {
    expect(spec.geometry.tasks >= 1, "a job has a task");
    spec.program.arguments = {"true"};
    spec.program.workdir = "/work";
    spec.program.output = "out";
    accepted([&] { return validate(spec), true; });
}

void fuzz_script(std::string_view text) {
    auto script = accepted([&] { return Script::parse(std::string{text}, "job.sh"); });
    if (!script) return;
    expect(!script->interpreter.empty(), "a script has an interpreter");
    // Each line builds the table of options anew, which is slow under the sanitizers.
    script->directives.resize(std::min<std::size_t>(script->directives.size(), 8));
    for (Script::Directive& line : script->directives) confine(line.words);
    JobRequest request;
    if (auto spec = accepted([&] { return request.apply(*script), request.spec(); }))
        try_at_door(std::move(*spec));
}

Texts option_names() {
    Texts names;
    for (const Option& option : JobRequest{}.options_as_sbatch())
        names.push_back("--" + option.name);
    return names;
}

/// Whether it may be --help or the like, for which a command prints and exits.
bool may_end_command(std::string_view word) {
    const std::string_view name = word.substr(0, word.find('='));
    const auto is_short_for = [&](std::string_view option) { return option.starts_with(name); };
    if (word.ends_with("list")) return true;
    if (!word.starts_with("--")) return word.starts_with('-') && word.find_first_of("hV") < 64;
    return name.size() > 2 &&
           std::ranges::any_of(std::array{"--help", "--usage", "--version"}, is_short_for);
}

void fuzz_srun(std::string_view text) {
    Words words;
    for (const std::string_view word : split(text.substr(0, text.find('\0')), ' '))
        words.emplace_back(word.substr(0, word.starts_with("--") ? word.size() : 64));
    if (std::ranges::any_of(words, may_end_command)) return;
    confine(words);

    const Environment job{{"TERCET_JOB_ID=1", "TERCET_TASKS=4", "TERCET_MIN_CPUS=8",
                           "TERCET_MAX_CPUS=8", "TERCET_THREADS_PER_CORE=1"}};
    const Crew crew{.parts = {{"n1", "", 2, 4_cores}, {"n2", "", 2, 4_cores}}};
    const auto plan = accepted<Error>([&] {
        return StepPlan{compat::SrunOptions{words, job, nullptr}.wish(crew, job), crew, job};
    });
    if (!plan) return;
    expect(plan->tasks() >= 1, "a step has a task");
    expect(plan->seats_in(vacant(crew)).has_value(), "a step that is taken fits an idle job");
}

void fuzz_tasks(std::string_view text) {
    if (const auto command = accepted([&] { return compat::command_of_task(text, "file", 3); }))
        expect(!command->empty(), "a task has a program");
    if (const auto binding = accepted([&] { return compat::CpuBind::parse(text); })) {
        for (const CpuList& cpus : binding->sets)
            expect(!cpus.empty() && std::ranges::is_sorted(cpus), "a task is bound to some CPUs");
    }
    if (const auto distribution = accepted([&] { return Distribution::parse(std::string{text}); }))
        expect(distribution->deal(std::array{3, 0, 2}).size() == 5, "every task is dealt");
}

void fuzz_formats(std::string_view text) {
    for (const auto parse : {compat::columns_by_letter, compat::columns_by_name}) {
        const auto columns = accepted([&] { return parse(text); });
        for (const compat::Column& column : columns.value_or(std::vector<compat::Column>{})) {
            const std::string cell = compat::fit("solver", column);
            expect(column.width == 0 || cell.size() == column.width, "a cell has its width");
        }
    }
    for (const std::string& id : accepted([&] { return compat::job_list(text); }).value_or(Words{}))
        accepted([&] { return compat::names_in(id); });
}

}  // namespace

Targets command_targets() {
    return {{"script", fuzz_script, nullptr, option_names},
            {"srun", fuzz_srun, nullptr, option_names},
            {"tasks", fuzz_tasks},
            {"formats", fuzz_formats}};
}

}  // namespace tercet::fuzz

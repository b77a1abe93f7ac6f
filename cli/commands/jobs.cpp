#include "cli/adviser.h"
#include "cli/commands/commands.h"
#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/table.h"
#include "common/parse.h"

namespace tercet::command {

int jobs(const Words& words) {
    bool all = false;
    const auto [operands, json] = parse_command(
        {.usage = "jobs [--all] [ID...]",
         .about =
             "Lists the jobs that have not ended, or the named ones. ASKED is tasks x cores for\n"
             "each; CORES is what the job has in all, and EFF its speedup for each core. Tasks of\n"
             "an array that have fared alike share a row, but JSON has an object for each.",
         .options = {flag('a', "all", "Include jobs that have ended", all)},
         .max_operands = any_number},
        words);
    std::vector<JobsCall> calls;
    for (const std::string& word : operands.words) calls.push_back({.name = parse_job_name(word)});
    if (calls.empty()) calls.push_back({.all = all, .takes_captions = !json});

    const auto broker = connect_to_broker();
    const auto visit_all = [&](const JobVisitor& visit) {
        for (const JobsCall& call : calls) for_each_job(*broker, call, visit);
    };
    if (json) {
        json::ArrayPrinter array;
        Adviser adviser;
        visit_all([&](const JobView& run) {
            run.for_each_task(
                [&](const JobView& task) { array.add(json::job(task, adviser.annotation(task))); });
        });
        array.finish();
    } else {
        const TimePoint now = Moment::now().utc;
        Table table;
        if (!Sites{}.may_be_several()) table.leave_out(job_table_site_column);
        table.add(job_table_heading());
        visit_all([&](const JobView& view) { table.add(job_table_row(view, now)); });
        table.print();
    }
    return exit_success;
}

}  // namespace tercet::command

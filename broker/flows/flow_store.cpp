#include "broker/flows/flow_store.h"

#include "common/store/codec.h"
#include "common/store/job_store.h"

namespace tercet {

void FlowStore::add(JobId id, const Flow& flow) {
    save_plan(id, flow);
    database_.write("INSERT INTO flows VALUES (?, 0, 0, 0, 0, 0, NULL)", id);
}

void FlowStore::save_plan(JobId id, const Flow& flow) {
    database_.write("INSERT OR REPLACE INTO flow_plans VALUES (?, ?)", id, encode(flow.plan()));
    for (const WorkflowStep& step : flow.plan().steps)
        JobStore{database_}.hold(id, step.spec.program);
}

void FlowStore::save(JobId id, Flow& flow) {
    const auto [open, is_held, by_operator, is_cancelled] = flow.standing();
    database_.write(
        "UPDATE flows SET open = ?, is_held = ?, by_operator = ?, is_cancelled = ? WHERE id = ?",
        open, is_held, by_operator, is_cancelled, id);
    for (const TaskNumber number : flow.take_changes()) {
        const Flow::Task& task = flow.task(number);
        database_.write("INSERT OR REPLACE INTO flow_tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?)", id,
                        number, static_cast<int>(task.stage), task.job, task.failures,
                        task.setbacks, task.due.time_since_epoch().count(), task.reason);
    }
}

void FlowStore::add_try(JobId job, Try whose) {
    database_.write("INSERT INTO flow_tries VALUES (?, ?, ?)", whose.flow, whose.task, job);
}

void FlowStore::set_ending(JobId id, const Job& job) {
    database_.write("UPDATE flows SET ending = ? WHERE id = ?", encode(job), id);
}

void FlowStore::retire(JobId id) {
    database_.write("UPDATE flows SET is_over = 1, ending = NULL WHERE id = ?", id);
}

std::vector<JobId> FlowStore::unfinished() const {
    std::vector<JobId> ids;
    for (Rows rows = database_.read("SELECT id FROM flows WHERE is_over = 0"); rows.next();)
        ids.emplace_back(rows.number(0));
    return ids;
}

std::optional<Flow> FlowStore::load(JobId id) const {
    Rows flow = database_.read(
        "SELECT record, open, is_held, by_operator, is_cancelled FROM flows JOIN flow_plans "
        "USING (id) WHERE id = ?",
        id);
    if (!flow.next()) return std::nullopt;
    const auto small = [](const Rows& row, int column) {
        return static_cast<std::uint32_t>(row.number(column));
    };
    std::map<TaskNumber, Flow::Task> tasks;
    Rows row = database_.read(
        "SELECT task, stage, job, failures, setbacks, due, reason FROM flow_tasks WHERE flow = ?",
        id);
    while (row.next()) {
        tasks[small(row, 0)] = {static_cast<Flow::Stage>(row.number(1)),
                                JobId{row.number(2)},
                                small(row, 3),
                                small(row, 4),
                                TimePoint{Duration{row.number(5)}},
                                std::string{row.bytes(6)}};
    }
    return Flow{decode<Workflow>(flow.bytes(0)),
                {small(flow, 1), flow.number(2) != 0, flow.number(3) != 0, flow.number(4) != 0},
                tasks};
}

std::optional<Job> FlowStore::ending(JobId id) const {
    Rows row = database_.read("SELECT ending FROM flows WHERE id = ? AND ending IS NOT NULL", id);
    return row.next() ? std::optional{decode<Job>(row.bytes(0))} : std::nullopt;
}

std::map<TaskNumber, std::vector<JobId>> FlowStore::tries(JobId id) const {
    std::map<TaskNumber, std::vector<JobId>> jobs;
    Rows rows =
        database_.read("SELECT task, job FROM flow_tries WHERE flow = ? ORDER BY task, job", id);
    while (rows.next()) jobs[static_cast<TaskNumber>(rows.number(0))].emplace_back(rows.number(1));
    return jobs;
}

}  // namespace tercet

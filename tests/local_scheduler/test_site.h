// A scheduler joined straight to real processor managers, with jobs known by name.
#pragma once

#include <map>

#include "local_scheduler/scheduler.h"
#include "node_rm/processor_manager.h"
#include "predictor/predictor.h"
#include "tests/node_rm/model_job.h"
#include "tests/support/support.h"

namespace tercet {

class TestSite {
public:
    static constexpr Megabytes node_memory{8192};

    /// One node for each of `node_cores`, named n1, n2 and so on.
    TestSite(std::string_view policy, const std::vector<int>& node_cores);
    /// `are_enrolled` makes them other hosts.
    TestSite(const SiteConfig& config, const std::vector<NodeShape>& nodes,
             bool are_enrolled = false);

    /// With the settings of a tercet.toml.
    static TestSite with(std::string_view settings, const std::vector<int>& node_cores);
    TestSite(const TestSite&) = delete;
    TestSite& operator=(const TestSite&) = delete;

    /// The users are called u0, u1 and so on. Throws an InputError if the rules refuse the job.
    JobId submit(JobSpec spec, std::uint32_t uid = 0);
    JobId submit(const std::string& name, Geometry geometry) {
        return submit(spec_of(name, geometry));
    }
    JobId submit(const std::string& name, Geometry geometry, Duration limit) {
        JobSpec spec = spec_of(name, geometry);
        spec.time_limit = limit;
        return submit(std::move(spec));
    }
    /// Has the predictor say this of jobs so named, whatever it has learned.
    void predict(const std::string& name, const RunTimes& times) { predictor_.told[name] = times; }
    /// Lets time pass, with each pass that the scheduler asks for on the way.
    void wait(Duration time);
    /// That of the site and its nodes alike. Nobody is told.
    void set_calendar(Duration ahead) { now_.utc += ahead; }
    Prospect why(JobId id) const { return scheduler_->why({&id, 1}, now_).at(0); }
    Moment now() const { return now_; }
    Verdict control(Verb verb, JobSpan jobs, CoreRange cores_per_task = {});
    void finish(JobId id) { end(id, {.state = JobState::completed}); }
    /// On `node`, or else on its first. Now, unless the outcome has a time.
    void end(JobId id, Outcome outcome, const std::string& node = {});
    void observe(const Observation& observation);
    /// Has a running job time some iterations, in which this share of the work is serial.
    void measure(JobId id, double serial_share);
    /// Runs `submit` with the scheduler paused, so that it finds them all in the queue at once.
    void at_once(const std::function<void()>& submit);

    /// Orders for the node are lost from now on, unnoticed.
    void cut_off(const std::string& node) { nodes_.at(node).is_cut_off = true; }
    /// The site notices, and the node's reports are lost too, until it rejoins.
    void lose(const std::string& node);
    void rejoin(const std::string& node);
    /// What its probes find from now on.
    void break_node(const std::string& node, std::string trouble) {
        nodes_.at(node).trouble = std::move(trouble);
    }
    NodeStatus status_of(const std::string& node) const;
    /// Of its latest attempt.
    std::vector<std::string> nodes_of(JobId id) const;
    /// A new agent joins, and knows of no job.
    void restart(const std::string& name, const std::string& boot);

    /// A new scheduler takes over from what the old one had on record.
    void restart_site();
    /// From now on its nodes keep launches that come early, as real ones do.
    void let_launches_wait();
    void reload(std::string_view settings);
    RulesReply rules() { return scheduler_->rules_at_work(now_); }
    /// The terms of a waiting job's priority, by name.
    std::map<std::string, double> factors_of(JobId id) const;
    const Submission& submission(JobId id) const { return submissions_.at(job(id).submission); }
    const std::map<JobId, Job>& jobs() const { return records_; }
    const std::vector<Charge>& charges() const { return charges_; }
    const std::vector<JobId>& warned() const { return warned_; }

    /// Of all that were ever launched, in order: "name", or "name_index" for a task of an array.
    const std::vector<std::string>& started() const { return started_; }
    const Job& job(JobId id) const { return std::prev(records_.upper_bound(id))->second; }
    const Allocation& allocation(JobId id) const {
        return job(id).attempts.at(0).allocations.at(0);
    }
    const std::vector<Event>& events() const { return out_.events; }
    std::size_t records() const { return records_.size(); }
    Scheduler& scheduler() { return *scheduler_; }
    SiteOutbox& outbox() { return out_; }
    /// Lets the site and the nodes answer each other until neither has more to say.
    void settle();

private:
    struct Node {
        NodeShape shape;
        std::optional<ProcessorManager> manager;
        bool is_cut_off = false;
        bool is_lost = false;
        std::string trouble;
    };

    struct ScriptedPredictor : Predictor {
        std::map<std::string, RunTimes> told;

        RunTimes run_times_of(const Submission& submission, Estimates source) override {
            const auto found = told.find(submission.spec.name);
            const bool is_told = found != told.end() && source != Estimates::user;
            return is_told ? found->second : Predictor::run_times_of(submission, source);
        }
    };

    SiteState blank_state();
    void hear(Node& node);
    void deliver(Node& node, NodeOrders orders);
    void carry_out(Node& node, const NodeOutbox& actions);

    Moment now_ = moment_at(0s);
    SiteConfig config_;
    SiteOutbox out_;
    NodePolicy node_policy_;
    ScriptedPredictor predictor_;
    Instant next_pass_ = never;
    bool do_launches_wait_ = false;
    std::optional<Scheduler> scheduler_;
    std::map<std::string, Node> nodes_;
    JobId next_id_{1};
    std::map<JobId, Job> records_;
    std::map<JobId, Submission> submissions_;
    std::vector<std::string> started_;
    std::vector<JobId> warned_;
    std::vector<Charge> charges_;
};

}  // namespace tercet

// An idealizer, with models of its store, its spool, and a batch system that lies.
#pragma once

#include <random>

#include "broker/batch/idealizer.h"

namespace tercet::batch {

/// How often each goes wrong, from 0 to 1.
struct Faults {
    double failure = 0;    ///< Of a command: at once or by a timeout, and with or without effect.
    double omission = 0;   ///< Of a job from a listing.
    double duplicate = 0;  ///< Of a submission, on its way.
    double amnesia = 0;    ///< At each step: the system loses its queue, and gives ids out again.
    double crash = 0;      ///< At each turn, before or after its commit.
    double stale = 0;      ///< A peek finds nothing.
};

class World {
public:
    struct SystemJob {
        std::string id;
        Ticket ticket;
        BatchState state = BatchState::pending;
        Instant until;  ///< When it ends, or once it has, is forgotten.
        bool has_claim = false;
        bool is_renamed = false;
    };

    explicit World(std::uint32_t seed = 1, BatchConfig config = usual_config());
    static BatchConfig usual_config();

    /// `change` gets it before the idealizer does.
    JobId submit(const std::function<void(Submission&)>& change = {});
    Verdict control(Control control);
    Verdict control(Verb verb, JobId id) { return control({.verb = verb, .jobs = {id}}); }
    void run_for(Duration time);
    /// Until all jobs have ended, and the system has none of them left. False if that never comes.
    bool settle();
    void restart();
    void set_calendar(Duration ahead) { now_.utc += ahead; }
    /// As the system itself would. One that is killed leaves no exit status.
    void end(SystemJob& it, BatchState state, bool is_killed = false);

    const Job& job(JobId id) const;
    const Submission& submission(JobId id) const { return submissions_.at(id); }
    std::size_t alive() const;
    const Idealizer& idealizer() const { return *idealizer_; }
    Moment now() const { return now_; }
    bool chance(double share) { return std::bernoulli_distribution{share}(dice_); }
    int pick(int low, int high) { return std::uniform_int_distribution{low, high}(dice_); }

    Faults faults;
    int cores = 4;  ///< Each job takes one. With none, all wait.
    Duration run_time = 2s;
    Duration memory = 2s;  ///< Of a job that has ended.
    bool sees_spool = true;
    std::string rejection;
    std::optional<JobId> deferred;         ///< The submission that is turned away for now.
    std::optional<Duration> submit_delay;  ///< If set, a submission fails, and lands so much later.
    std::vector<Listed> foreign;

    std::vector<SystemJob> system;
    std::map<std::string, Marks> folders;
    std::map<JobId, int> starts;
    std::vector<Instant> submit_times;
    int polls = 0;

private:
    void step();
    void turn();
    void make_looks();
    void commit();
    void run_system();
    void start(SystemJob& it);
    void run_submits();
    void run_cancels();
    void run_polls();
    /// Runs `effect` or not, and then calls `answer` with the trouble, unless we have crashed.
    void command(std::function<void()> effect, std::function<void(const std::string&)> answer);
    void later(Duration delay, std::function<void()> work);

    BatchConfig config_;
    std::mt19937 dice_;
    Moment now_{TimePoint{24h}, Instant{1h}};
    std::multimap<Instant, std::function<void()>> agenda_;
    std::optional<Idealizer> idealizer_;
    Outbox out_;
    Instant next_turn_;
    int life_ = 0;
    int commands_ = 0;
    int next_batch_id_ = 1;
    JobId next_id_{1};

    std::map<JobId, Submission> submissions_;
    std::map<JobId, Job> jobs_;
    std::map<JobId, Ticket> tickets_;
    std::uint64_t serial_ = 0;
};

}  // namespace tercet::batch

// A batch system behind a template's commands, with a real spool. Its nodes go by its site's clock.
// It times out, repeats submissions, leaves jobs out of its answers, and forgets its queue.
#pragma once

#include <list>

#include "broker/commands.h"
#include "common/batch_config.h"
#include "tests/simulation/referee.h"

namespace tercet::simulation {

class ModelBatch : public Surroundings {
public:
    ModelBatch(Daemon& site, World& world, Referee& referee);
    ModelBatch(const ModelBatch&) = delete;
    ModelBatch& operator=(const ModelBatch&) = delete;
    ~ModelBatch() override;

    BatchConfig config() const;
    std::unique_ptr<CommandRun> run(const Command& command, Instant now);

    Instant next_event() const override;
    void let_time_pass() override;
    void on_clock_jump() override {}
    void on_kill(bool /*with_reboot*/) override {}
    bool is_empty() const override;

private:
    struct Entry {
        enum class Stage { on_its_way, pending, running, ended, cancelled };

        std::string id;
        std::string tag;
        std::string folder;
        Instant submitted;
        Instant due;  ///< For its next stage, or to be forgotten.
        Stage stage = Stage::on_its_way;
        AttemptId attempt;
        bool was_omitted = false;
    };

    std::string submit(const std::string& tag, const std::string& script, Duration delay);
    std::string list();
    void cancel(const std::string& id, const std::string& tag);
    void start(Entry& entry);
    void end(Entry& entry, Entry::Stage stage);
    bool leave_mark(const std::string& path, const std::string& text) const;

    Daemon& site_;
    World& world_;
    Referee& referee_;
    std::string spool_;
    std::list<Entry> entries_;
    int last_id_ = 0;
    int amnesias_ = 0;
};

}  // namespace tercet::simulation

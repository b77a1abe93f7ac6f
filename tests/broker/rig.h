// A real broker in its shell, with a model of a site below it, and commands that tests end by hand.
#pragma once

#include <map>
#include <set>

#include "broker/broker_service.h"
#include "bus/shell.h"
#include "common/store/migrations.h"
#include "tests/support/support.h"

namespace tercet {

/// It starts and ends jobs only when it is told to.
class ModelSite {
public:
    std::map<JobId, Submission> submissions;
    std::map<JobId, Job> tasks;
    /// Each that was for the edition in force.
    std::function<void(const Control&)> on_control = [](const Control&) {};

    void start(JobId id);
    void end(JobId id, JobState state, const std::string& reason = {});
    void lose(JobId id);
    void requeue(JobId id);

    void on_link_up() { sent_.reset(), is_new_link_ = true; }
    void on_orders(const SiteOrders& orders);
    std::optional<SiteReport> report();

private:
    Job& change(JobId id);
    Verdict obey(const Control& control);

    std::map<std::uint64_t, JobId> changes_;
    std::uint64_t applied_ = 0;
    std::uint64_t sync_ = 0;
    std::optional<std::uint64_t> sent_;
    std::vector<Ruling> rulings_;
    bool is_new_link_ = false;
    bool owes_report_ = false;
};

class Rig : private Transport {
public:
    struct Started {
        Command command;
        std::optional<CommandResult> result;
    };

    explicit Rig(SiteConfig config = {}, AccessConfig access = {});

    /// One turn of the broker, and then of the site.
    void turn(Duration later = 1ms);
    /// Until neither has more to say.
    void settle();
    /// What it has not committed is lost, as are the frames on their way to it.
    void crash();

    /// Its reply will be in `replies`, under the number that this returns.
    std::uint64_t send(Body call, std::uint32_t uid = 1);
    Body call(Body call, std::uint32_t uid = 1);
    SubmitCall submission(JobSpec spec);
    /// Throws an InputError if it is refused.
    JobId submit(JobSpec spec, std::uint32_t uid = 1);

    Database store{":memory:", broker_migrations()};
    ModelSite site;
    bool site_is_away = false;
    std::map<std::uint64_t, Body> replies;
    std::vector<std::shared_ptr<Started>> commands;

private:
    bool send(const Letter& letter) override;

    SiteConfig config_;
    AccessConfig access_;
    Duration time_{};
    std::uint64_t serial_ = 0;
    std::optional<Shell> shell_;
    Post site_post_;
    std::optional<Uplink> uplink_;
    std::vector<Frame> to_site_;
};

inline JobSpec waiting_for(std::string dependency, std::string name = "job") {
    JobSpec spec = spec_of(std::move(name));
    spec.dependency = std::move(dependency);
    return spec;
}

}  // namespace tercet

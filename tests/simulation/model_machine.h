// A node's shepherds and claims, as a model. Like the real ones they outlive the agent. It notes
// what really ran, and sees that nothing of the node is owned twice. Its times are its host's.
#pragma once

#include <functional>

#include "node_rm/machine.h"
#include "tests/simulation/referee.h"

namespace tercet::simulation {

class ModelMachine : public Machine, public Surroundings {
public:
    ModelMachine(NodeShape shape, const HostClock& clock, World& world, Referee& referee,
                 std::function<void()> maybe_kill_agent);

    std::vector<Inheritance> recover() override;
    void start(const Launch& launch, const Grant& grant, const LaunchFiles& files) override;
    Observation regrant(const Grant& grant) override;
    void clear(const Clearance& clearance) override;
    void cancel(AttemptId attempt) override;
    void warn(AttemptId attempt) override;
    void signal(const SignalOrder& order) override;
    void renew(Instant confirmed_at) override;
    void probe() override { owes_checkup_ = true; }
    std::optional<Checkup> take_checkup(Instant now) override;
    void forget(AttemptId attempt) override;
    std::vector<Observation> poll(Instant now) override;
    Instant next_poll() const override;
    std::vector<Observation> inspect() override;

    Instant next_event() const override { return clock_.in_true_time(next_end()); }
    void let_time_pass() override;
    void on_clock_jump() override;
    void on_kill(bool with_reboot) override;
    bool is_empty() const override { return claims_.empty(); }

    std::string boot() const { return std::to_string(boots_); }

private:
    struct Claim {
        Run* run = nullptr;
        Grant grant;
        Geometry geometry;
        std::vector<DeviceGrant> devices;
        Observation seen;
        bool is_first = true;
        bool will_prove_fixed = false;
        Instant lease_ends = never;
        Instant ends_at = never;
        bool is_cancelled = false;
        bool has_news = true;

        Instant end() const {
            const bool stands_still = grant.is_suspended() && !is_cancelled;
            return std::min({lease_ends, stands_still ? never : ends_at, grant.clock.deadline()});
        }
    };

    /// Its first node runs its script.
    void begin(Claim& claim);
    Outcome outcome_of(const Claim& claim);
    void end(Claim& claim, const Outcome& outcome);
    Instant next_end() const;
    void check_time_limit(const Claim& claim);
    void check_size(const Claim& claim);
    void check_ownership();

    NodeShape shape_;
    const HostClock& clock_;
    World& world_;
    Referee& referee_;
    std::function<void()> maybe_kill_agent_;
    std::map<AttemptId, Claim> claims_;
    std::set<AttemptId> ever_claimed_;
    int boots_ = 0;
    Instant confirmed_at_;
    bool owes_checkup_ = false;
};

}  // namespace tercet::simulation

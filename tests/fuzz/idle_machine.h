// A node's host on which every job does nothing for three seconds. Every third one then fails.
#pragma once

#include <map>

#include "node_rm/machine.h"

namespace tercet::fuzz {

class IdleMachine : public Machine {
public:
    explicit IdleMachine(const Moment& now) : now_(now) {}

    std::vector<Inheritance> recover() override;
    void start(const Launch& launch, const Grant& grant, const LaunchFiles& files) override;
    Observation regrant(const Grant& grant) override;
    void clear(const Clearance& clearance) override;
    void cancel(AttemptId attempt) override;
    void warn(AttemptId /*attempt*/) override {}
    void signal(const SignalOrder& /*order*/) override {}
    void forget(AttemptId attempt) override { runs_.erase(attempt); }
    void renew(Instant /*confirmed_at*/) override {}
    void probe() override { owes_checkup_ = true; }
    std::optional<Checkup> take_checkup(Instant now) override;
    std::vector<Observation> poll(Instant now) override;
    Instant next_poll() const override;
    std::vector<Observation> inspect() override { return poll(now_.steady); }

private:
    struct Run : Inheritance {
        Instant ends = never;
        bool has_news = true;
    };

    void finish(Run& run, JobState state) const;

    const Moment& now_;
    std::map<AttemptId, Run> runs_;
    bool owes_checkup_ = false;
};

}  // namespace tercet::fuzz

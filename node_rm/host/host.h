// The real machine under a node agent.
#pragma once

#include <functional>
#include <map>

#include "node_rm/host/claim_stock.h"
#include "node_rm/host/examiner.h"
#include "node_rm/host/resident.h"
#include "node_rm/machine.h"

namespace tercet {

class Host : public Machine {
public:
    explicit Host(Premises premises);

    /// Readable when `poll` has news.
    int wake_fd() const { return shepherds_.doorbell(); }

    /// Takes the scripts and limits for jobs that start from now on, and the health check.
    void reconfigure(const Config& config);

    std::vector<Inheritance> recover() override;
    void start(const Launch& launch, const Grant& grant, const LaunchFiles& files) override;
    Observation regrant(const Grant& grant) override;
    void clear(const Clearance& clearance) override;
    void cancel(AttemptId attempt) override;
    void warn(AttemptId attempt) override;
    void signal(const SignalOrder& order) override;
    void forget(AttemptId attempt) override;
    void renew(Instant confirmed_at) override;
    void probe() override { examiner_.order(); }
    std::optional<Checkup> take_checkup(Instant now) override {
        return examiner_.poll(now, !residents_.empty());
    }
    std::vector<Observation> poll(Instant now) override;
    Instant next_poll() const override;
    std::vector<Observation> inspect() override;

private:
    std::optional<Inheritance> take_over(const std::string& path, const ProcessTree& tree);
    /// False if the shepherd has gone.
    bool hand_over(const Launch& launch, const Grant& grant, const LaunchFiles& files,
                   const JobFolder& folder);
    os::Fd write_errand(const Launch& launch, const Grant& grant, const LaunchFiles& files,
                        const Shepherd& shepherd, const JobFolder& folder) const;
    /// With one reading of /proc for all of them, and none if there are none.
    std::vector<Observation> inspect_if(const std::function<bool(const Resident&)>& is_wanted,
                                        Instant now);
    /// Lets go of the resident if `seen` says that it has ended.
    Observation noted(Observation seen);

    Premises premises_;
    ShepherdPool shepherds_;
    ClaimStock claims_;
    Examiner examiner_;
    std::map<AttemptId, Resident> residents_;
    std::vector<Cgroup> vacated_;  ///< Those that could not be removed at once.
    Instant confirmed_at_;
    Instant next_tidying_;
};

}  // namespace tercet

// What carries out the processor manager's decisions: this host, or the fault simulation's model.
#pragma once

#include <memory>
#include <vector>

#include "common/os/fd.h"
#include "node_rm/grant.h"

namespace tercet {

/// A launch's contents, as files in memory, so that a large script does not swell the agent.
struct LaunchFiles {
    std::shared_ptr<const os::Fd> environment;
    std::shared_ptr<const os::Fd> script;  ///< Null for a command.
};

class Machine {
public:
    virtual ~Machine() = default;

    /// Forgets all that it knew, and takes over every attempt that has been claimed here.
    virtual std::vector<Inheritance> recover() = 0;

    /// Throws an Error only if nothing was started: an `os::Exhausted` if it is worth another try.
    virtual void start(const Launch& launch, const Grant& grant, const LaunchFiles& files) = 0;
    /// When this returns, no thread of the attempt is bound outside its new pool.
    virtual Observation regrant(const Grant& grant) = 0;
    virtual void clear(const Clearance& clearance) = 0;
    virtual void cancel(AttemptId attempt) = 0;
    /// Sends a running attempt its warning signal, if it has one. That of its deadline still comes.
    virtual void warn(AttemptId attempt) = 0;
    virtual void signal(const SignalOrder& order) = 0;
    /// Drops the claim and the exit record of an attempt that has ended.
    virtual void forget(AttemptId attempt) = 0;

    /// Every lease runs from `confirmed_at` now, and so do those of attempts that start later.
    virtual void renew(Instant confirmed_at) = 0;
    virtual void probe() = 0;
    /// Of a probe, or of a health check that the machine has run by itself.
    virtual std::optional<Checkup> take_checkup(Instant now) = 0;

    /// What may have changed since the last call.
    virtual std::vector<Observation> poll(Instant now) = 0;
    virtual Instant next_poll() const = 0;
    /// A close look at every malleable job, now.
    virtual std::vector<Observation> inspect() = 0;
};

}  // namespace tercet

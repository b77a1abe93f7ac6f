// An installation's configuration, as its tercet.toml gives it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/grid.h"
#include "common/home.h"
#include "common/info_config.h"
#include "common/policy.h"
#include "common/resources.h"
#include "common/time.h"
#include "common/trace_detail.h"

namespace tercet {

/// How a malleable job's cores are divided between its ranks.
enum class Balancing { equal, dynamic };

struct NodePolicy {
    Sharing sharing = Sharing::fifo;
    Balancing balancing = Balancing::dynamic;
    bool lending = true;
    bool shares_as_told = false;  ///< Whether the site's policy overrides `sharing`.
};

/// Which of the nodes that could start a job do.
enum class NodeChoice { fullest, emptiest, first };

struct Rules;

/// Rules that are never changed, and so can be shared. By default there are none.
class SharedRules {
public:
    SharedRules();
    explicit SharedRules(Rules rules);

    const Rules& operator*() const { return *rules_; }
    const Rules* operator->() const { return rules_.get(); }
    bool operator==(const SharedRules& other) const;

private:
    std::shared_ptr<const Rules> rules_;
};

struct StagingConfig {
    std::vector<std::string> command;  ///< With `{from}` and `{to}`. Empty for rsync.
    std::vector<std::string> remote_shell{"ssh", "-o", "BatchMode=yes"};
    std::int32_t max_transfers = 0;  ///< At once. 0 for no limit.
    std::string queue;
    std::string constraint;
    std::optional<Duration> time;  ///< Absent for the site's default.
    Megabytes memory{256};
    std::uint32_t retries = 5;  ///< Of a copy that fails.
    Duration retry_delay = 1s;  ///< Before the first of them. Each further one waits twice as long.

    bool operator==(const StagingConfig&) const = default;
};

/// How long the records of ended jobs are kept.
struct HistoryConfig {
    Duration max_age = 400 * 24h;
    std::int32_t max_jobs = 10'000'000;  ///< Records of ended ones.

    bool operator==(const HistoryConfig&) const = default;
};

struct SiteConfig {
    std::string name = "local";
    Policy policy = Policy::preset("coordinated");
    Duration default_time = 24h;
    Megabytes default_memory_per_core{1024};
    Duration kill_grace = 10s;  ///< From SIGTERM to SIGKILL.
    NodeChoice node_choice = NodeChoice::fullest;
    /// How long a job that may be requeued lives on a node that is cut off.
    Duration lease = 5min;
    /// How long any other is waited for.
    Duration lost_after = 1h;
    /// A failure within this time may be the node's.
    Duration fast_failure = 10s;
    std::string listen;     ///< `HOST:PORT` for agents on other hosts, if any.
    std::string advertise;  ///< At which they reach that.
    SharedRules rules;
    /// Priorities that change with time are worked out at least this often.
    Duration poll_interval = 30s;
    std::string filter;  ///< A command that may change or refuse each submission.
    std::string notify;  ///< A command that tells a user what has become of a job.
    Duration command_timeout = 10s;
    StagingConfig staging;
    TraceConfig trace;
    HistoryConfig history;
    /// Whether a node that gets through brief jobs is sent the next before it has room.
    bool launch_ahead = true;

    bool operator==(const SiteConfig&) const = default;
};

/// `HOST:PORT`. Unless `advertise` is set, the address that is bound, or else this host's name.
std::string advertised_address(const std::string& listen, const std::string& advertise);
inline std::string advertised_address(const SiteConfig& site) {
    return advertised_address(site.listen, site.advertise);
}

struct NodeConfig {
    std::optional<Sharing> sharing;
    Balancing balancing = Balancing::dynamic;
    bool lending = true;

    std::vector<std::string> features;
    std::vector<Devices> devices;
    std::string prolog;
    std::string epilog;
    std::string health_check;
    Duration health_interval = 5min;
    Duration script_timeout = 5min;
    std::string tmp;     ///< Where jobs get their TMPDIRs. Empty for the agent's own.
    std::string cgroup;  ///< A delegated subtree, if there is one.
    std::int32_t max_processes = 32'768;
    std::string listen = "0.0.0.0";  ///< Where jobs' stewards bind.
    std::string advertise;           ///< At which they are reached. Empty for the node's name.
    Megabytes trace_buffer{
        16};  ///< For the thread events of one job that the site has yet to take.

    NodePolicy under(const Policy& policy) const {
        return {sharing.value_or(policy.sharing), balancing, lending, !sharing};
    }
    bool operator==(const NodeConfig&) const = default;
};

/// The sites and nodes that `tercet up` starts on this machine.
struct LocalConfig {
    std::int32_t nodes = 1;           ///< Of each site.
    std::optional<CoreCount> cpus;    ///< Of each node. By default they divide the machine's.
    std::optional<Megabytes> memory;  ///< Likewise.
    std::string topology;  ///< An hwloc synthetic description, in place of the machine's.
    std::int32_t sites = 1;

    /// Of all sites, in their order.
    std::vector<std::string> node_names() const;
    std::vector<std::string> node_names(std::int32_t site) const;
    bool operator==(const LocalConfig&) const = default;
};

inline constexpr std::int32_t max_local_sites = 16;
inline constexpr std::int32_t max_local_nodes = 256;
inline constexpr std::int32_t max_node_cores = 1024;

/// Who may use a site.
struct AccessConfig {
    bool all_users = false;              ///< Or else only the installation's owner.
    std::vector<std::string> operators;  ///< Users, and groups after an `@`.
    bool allow_root = false;
    // For each user:
    std::int32_t max_calls_per_second = 1000;
    std::int32_t max_submissions = 1'000'000;  ///< That have yet to end.

    bool operator==(const AccessConfig&) const = default;
};

/// For a host that joins a site elsewhere.
struct AgentConfig {
    std::string name;
    std::string site;  ///< `HOST:PORT`.
    std::string site_key;
    bool takes_jobs = true;

    bool operator==(const AgentConfig&) const = default;
};

/// For a broker of several sites.
struct BrokerConfig {
    std::string listen;  ///< `HOST:PORT` for member sites and holders of credentials, if any.
    std::string advertise;
    Selection selection = Selection::earliest_completion;
    bool moves = true;
    Duration move_gain = 10s;  ///< The least by which a move must bring a start forward.

    bool operator==(const BrokerConfig&) const = default;
};

/// For a site that takes jobs from a grid's users.
struct GridConfig {
    std::string broker;  ///< `HOST:PORT`, if that is another installation's.
    std::string broker_key;
    std::uint32_t number = 0;  ///< The issuer of this installation's own ids.
    /// Local accounts by grid names, with `*` for all others. Empty refuses; `*` keeps the name.
    std::map<std::string, std::string> users;
    std::string directory;  ///< Where their jobs run, with `%u` for the account. Empty: as sent.

    bool operator==(const GridConfig&) const = default;
};

struct BatchConfig;

/// Null unless the site hands its jobs to another batch system.
struct SharedBatch {
    std::shared_ptr<const BatchConfig> config;

    explicit operator bool() const { return config != nullptr; }
    bool operator==(const SharedBatch& other) const;
};

struct Config {
    SiteConfig site;
    LocalConfig local;
    NodeConfig node;
    AccessConfig access;
    std::optional<AgentConfig> agent;
    BrokerConfig broker;
    GridConfig grid;
    SharedBatch batch;
    HttpConfig http;
    std::vector<ProviderConfig> providers;

    /// The broker's own. The first has `site.name`, and the others that with 2, 3 and so on.
    std::vector<std::string> site_names() const;
    /// Those of this host, from the top down.
    std::vector<DaemonId> daemons() const;
    std::vector<std::string> node_names() const;
    /// Whether this host's sockets are open to all. An agent passes anybody's call on to its site,
    /// but only root's can speak for others.
    bool serves_others(std::uint32_t owner) const { return agent ? owner == 0 : access.all_users; }

    bool operator==(const Config&) const = default;
};

}  // namespace tercet

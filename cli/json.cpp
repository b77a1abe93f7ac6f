#include "cli/json.h"

#include <array>

#include "cli/json_rows.h"
#include "cli/json_values.h"
#include "cli/node_view.h"
#include "common/text.h"

namespace tercet::json {
namespace {

void add_nodes(Json& out, const NodesReply& reply) {
    for (const NodeStatus& node : reply.nodes) {
        const auto if_up = [&](const auto& figure) { return node.up ? Json(figure) : Json{}; };
        Json jobs = Json::array();
        for (const JobId id : node.jobs) jobs.push_back(id.value());
        out.push_back({{"name", node.shape.name},
                       {"site", reply.site},
                       {"state", state_of(node)},
                       {"reason", text_or_null(node.drained_because)},
                       {"virtual", node.shape.is_virtual},
                       {"virtual_cpus", node.shape.virtual_cpus},
                       {"cores", node.shape.cores.value()},
                       {"cpus", if_up(node.cpus)},
                       {"memory_mb", node.shape.memory.value()},
                       {"threads_per_core", node.shape.threads_per_core},
                       {"features", node.shape.features},
                       {"system", node.shape.system},
                       {"gres", counts_of(node.shape.devices)},
                       {"free_gres", if_up(counts_of(node.free_devices))},
                       {"confinement", if_up(confinement_of(node))},
                       {"free_cores", if_up(node.load.free.value())},
                       {"reclaimable_cores", if_up(node.load.reclaimable.value())},
                       {"underused_cores", if_up(node.load.underused.value())},
                       {"free_memory_mb", if_up(node.load.free_memory.value())},
                       {"multiprogramming_level", if_up(node.load.multiprogramming_level())},
                       {"jobs", std::move(jobs)}});
    }
}

Json node_array(const std::vector<NodesReply>& sites) {
    Json out = Json::array();
    for (const NodesReply& site : sites) add_nodes(out, site);
    return out;
}

}  // namespace

Json node_rows(const NodesReply& site) {
    return node_array({site});
}

std::string priming(const Priming& priming) {
    Json skipped = Json::object();
    for (const auto& [cause, count] : priming.skipped) skipped[std::string{cause}] = count;
    return dump({{"file", priming.file},
                 {"format", priming.format},
                 {"learned", priming.learned},
                 {"already_known", priming.already_known},
                 {"yours", priming.yours},
                 {"skipped", std::move(skipped)}});
}

std::string nodes(const std::vector<NodesReply>& sites) {
    return dump(node_array(sites));
}

std::string key(const std::string& key, const std::string& file, bool is_new) {
    return dump({{"key", key}, {"file", file}, {"created", is_new}});
}

std::string enrolled(const Enrolled& enrolled) {
    const AdminReply& reply = enrolled.site;
    Json hosts = Json::array();
    for (const auto& [host, is_joined] : reply.hosts) {
        Json roles = Json::array();
        if (host.takes_jobs) roles.push_back("node");
        if (host.vouches) roles.push_back("login");
        hosts.push_back({{"name", host.name},
                         {"roles", std::move(roles)},
                         {"key", host.key},
                         {"joined", is_joined}});
    }
    Json members = Json::array();
    for (const MemberSite& member : enrolled.grid.members) {
        members.push_back({{"name", member.name},
                           {"number", member.number},
                           {"key", member.key},
                           {"joined", enrolled.has_joined(member)}});
    }
    return dump({{"site", text_or_null(reply.address)},
                 {"site_key", text_or_null(reply.site_key)},
                 {"hosts", std::move(hosts)},
                 {"broker", text_or_null(enrolled.grid.address)},
                 {"broker_key", text_or_null(enrolled.grid.broker_key)},
                 {"members", std::move(members)}});
}

std::string overview(const Overview& overview) {
    Json jobs = Json::array();
    Adviser adviser;
    for_each_job(overview.started, [&](const JobView& view) {
        jobs.push_back(job_row(view, adviser.annotation(view)));
    });
    const bool is_unknown = overview.sites.empty() && !overview.silent_sites.empty();
    return dump({{"nodes", is_unknown ? Json{} : node_array(overview.sites)},
                 {"pending", overview.pending},
                 {"held", overview.held},
                 {"jobs", std::move(jobs)}});
}

std::string daemons(const Home& home, const std::vector<DaemonStatus>& statuses) {
    Json out{{"home", home.root()}, {"daemons", Json::array()}, {"down", Json::array()}};
    for (const auto& [daemon, pid] : statuses) {
        out[pid ? "daemons" : "down"].push_back(
            {{"role", name_of(daemon.role)}, {"name", daemon.name}, {"pid", or_null(pid)}});
    }
    return dump(out);
}

std::string verdicts(const std::vector<Verdict>& verdicts) {
    constexpr std::array results{"done", "deferred", "refused", "invalid"};
    Json out = Json::array();
    for (const Verdict& verdict : verdicts) {
        out.push_back({{"job", verdict.label},
                       {"result", results.at(static_cast<std::size_t>(verdict.effect))},
                       {"message", text_or_null(verdict.message)}});
    }
    return dump(out);
}

std::string waited(const Tally& tally) {
    return dump({{"states", counts(tally)}});
}

std::string log(JobId id, const std::string& path, const std::string& text) {
    return dump({{"id", id.value()}, {"file", path}, {"text", text}});
}

std::string trace(const std::string& path, std::uint64_t jobs) {
    return dump({{"file", path}, {"jobs", jobs}});
}

void ArrayPrinter::add(const std::string& item) {
    fmt::print("{}\n{}", std::exchange(is_empty_, false) ? '[' : ',', item);
}

void ArrayPrinter::finish() const {
    fmt::print("{}]\n", is_empty_ ? '[' : '\n');
}

}  // namespace tercet::json

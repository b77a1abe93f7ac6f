#include "tests/simulation/bugs.h"

#include <numeric>

#include <sqlite3.h>

#include "common/store/database.h"

namespace tercet::simulation {
namespace {

void tamper_with(Directive& directive, Bug bug) {
    auto& [number, job, control] = directive;
    if (bug == Bug::site_ignores_cancels && control && control->verb == Verb::cancel)
        control->verb = Verb::release;
    if (!job) return;
    if (bug == Bug::site_ignores_dependencies) job->dependency.clear();
    if (bug == Bug::site_ignores_begin) job->spec.begin.reset();
    if (bug == Bug::site_ignores_throttles && job->spec.array) job->spec.array->throttle = 0;
}

const char* what_is_forgotten(Bug bug, Daemon::Kind kind) {
    const bool is_broker = kind == Daemon::Kind::broker;
    switch (bug) {
    case Bug::broker_forgets_keys: return is_broker ? "DELETE FROM keys" : "";
    case Bug::broker_forgets_steps: return is_broker ? "DELETE FROM flow_tasks" : "";
    case Bug::broker_forgets_notices: return is_broker ? "DELETE FROM notices" : "";
    case Bug::site_forgets_charges: return is_broker ? "" : "DELETE FROM charges";
    case Bug::site_forgets_drains: return is_broker ? "" : "DELETE FROM drains";
    default: return "";
    }
}

}  // namespace

void tamper(Bug bug, Frame& frame) {
    if (auto* orders = std::get_if<SiteOrders>(&frame.body)) {
        for (Directive& directive : orders->directives) tamper_with(directive, bug);
    }
    auto* orders = std::get_if<NodeOrders>(&frame.body);
    if (!orders || bug != Bug::site_shares_devices) return;
    for (Launch& launch : orders->launches) {
        for (auto& [kind, indices] : launch.devices) std::iota(indices.begin(), indices.end(), 0U);
    }
}

void sabotage(Bug bug, Daemon& daemon) {
    if (!daemon.store) return;
    sqlite3_exec(daemon.store->handle(), what_is_forgotten(bug, daemon.kind), nullptr, nullptr,
                 nullptr);
}

}  // namespace tercet::simulation

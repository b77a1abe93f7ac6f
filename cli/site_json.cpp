#include "cli/site_json.h"

#include "cli/json_values.h"
#include "cli/site_view.h"

namespace tercet::json {
namespace {

Json status_figures(const SiteStatus& status, TimePoint now) {
    const auto figure = [](std::optional<double> value) {
        return value ? Json(rounded(*value)) : Json{};
    };
    const auto start = [&](std::optional<Duration> wait) {
        return wait ? Json(in_seconds((now + *wait).time_since_epoch())) : Json{};
    };
    return {{"kind", status.kind},
            {"policy", text_or_null(status.policy)},
            {"nodes_up", status.nodes_up},
            {"cores_up", status.cores.value()},
            {"free_cores", status.free.value()},
            {"reclaimable_cores", status.reclaimable.value()},
            {"underused_cores", status.underused.value()},
            {"load", figure(status.load())},
            {"multiprogramming_level", status.multiprogramming_level},
            {"running", status.running},
            {"pending", status.pending},
            {"speedup", figure(status.speedup)},
            {"efficiency", figure(status.efficiency)},
            {"predicted_start", start(status.wait_for_one)},
            {"predicted_start_whole_site", start(status.wait_for_all)}};
}

}  // namespace

Json site(const SiteListing& site, TimePoint now) {
    const auto if_known = [&](const auto& value) {
        return site.is_up || !site.offer.shapes.empty() ? Json(value) : Json{};
    };
    Json out{{"name", site.name},
             {"state", state_of(site)},
             {"reason", text_or_null(site.trouble)},
             {"number", site.number},
             {"system", if_known(gathered(site, &NodeShape::system))},
             {"features", if_known(gathered(site, &NodeShape::features))},
             {"nodes", if_known(site.offer.shapes.size())},
             {"cores", if_known(cores_of(site).value())}};
    Json figures = status_figures(site.status.value_or(SiteStatus{}), now);
    if (!site.status) {
        for (Json& figure : figures) figure = nullptr;
    }
    out.update(figures);
    return out;
}

Json account(const AccountStatus& account, const std::string& site) {
    return {{"name", account.name},
            {"granted", account.has_grants ? Json(account.granted) : Json{}},
            {"balance", account.has_grants ? Json(account.balance) : Json{}},
            {"charged", account.charged},
            {"overdrawn", account.has_grants && account.balance <= 0},
            {"expires", or_null(account.expires)},
            {"site", text_or_null(site)}};
}

Json period(const DiagPeriod& period) {
    Json phases = Json::object();
    for (const auto& [phase, time] : period.phases)
        phases[phase] = {{"time", in_seconds(time)}, {"percent", percent_of(time, period)}};
    Json callers = Json::array();
    for (const auto& [user, call, calls, time] : period.callers) {
        callers.push_back({{"user", user},
                           {"call", call},
                           {"calls", calls},
                           {"time", in_seconds(time)},
                           {"percent", percent_of(time, period)}});
    }
    return {{"length", in_seconds(period.length)},
            {"passes", period.passes},
            {"longest_pass", in_seconds(period.longest_pass)},
            {"phases", phases},
            {"callers", callers}};
}

}  // namespace tercet::json

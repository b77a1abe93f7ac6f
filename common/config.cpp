#include "common/config.h"

#include "common/batch_config.h"
#include "common/pilot.h"
#include "common/text.h"

namespace tercet {

std::string advertised_address(const std::string& listen, const std::string& advertise) {
    if (!advertise.empty() || listen.empty()) return advertise;
    if (!listen.starts_with("0.0.0.0:") && !listen.starts_with("[::]:")) return listen;
    return host_name() + listen.substr(listen.rfind(':'));
}

std::vector<std::string> LocalConfig::node_names() const {
    std::vector<std::string> names;
    for (std::int32_t number = 1; number <= nodes * sites; ++number)
        names.push_back(fmt::format("n{:02}", number));
    return names;
}

std::vector<std::string> LocalConfig::node_names(std::int32_t site) const {
    const std::vector<std::string> all = node_names();
    const auto first = all.begin() + std::ptrdiff_t{site} * nodes;
    return {first, first + nodes};
}

bool SharedBatch::operator==(const SharedBatch& other) const {
    return config && other.config ? *config == *other.config : config == other.config;
}

std::vector<std::string> Config::site_names() const {
    std::vector<std::string> names;
    for (std::int32_t number = 1; number <= local.sites; ++number)
        names.push_back(number == 1 ? site.name : site.name + std::to_string(number));
    return names;
}

std::vector<DaemonId> Config::daemons() const {
    if (agent) return {{agent->takes_jobs ? Role::node : Role::login, agent->name}};
    std::vector<DaemonId> all{{Role::broker, "broker"}};
    std::int32_t index = 0;
    for (const std::string& name : site_names()) all.push_back({Role::site, name, index++});
    index = 0;
    for (const std::string& name : local.node_names())
        all.push_back({Role::node, name, index++ / local.nodes});
    return all;
}

std::vector<std::string> Config::node_names() const {
    if (!agent) return local.node_names();
    return agent->takes_jobs ? std::vector{agent->name} : std::vector<std::string>{};
}

}  // namespace tercet

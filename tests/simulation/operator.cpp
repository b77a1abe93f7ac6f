#include "tests/simulation/operator.h"

#include "common/text.h"
#include "tests/simulation/settings.h"

namespace tercet::simulation {

void Operator::enrol_members() {
    for (const Daemon& member : cluster_.daemons()) {
        if (member.kind != Daemon::Kind::broker || !member.key) continue;
        commands_.ask({&cluster_.broker(), GridCall{.verb = GridVerb::enrol_site,
                                                    .name = member.name,
                                                    .key = *member.key,
                                                    .number = member.config.grid.number}});
    }
}

void Operator::act() {
    Dice& dice = world_.dice;
    const int choice = dice.between(0, 9);
    if (choice < 3) {
        cluster_.settings = random_settings(dice, world_.now.utc);
        return reload();
    }
    if (choice < 7) {
        return administer(choice < 6 ? AdminVerb::drain : AdminVerb::resume,
                          cluster_.named(fmt::format("local-{}", dice.between(1, 3))));
    }
    if (choice < 9) return administer(AdminVerb::revoke, cluster_.named(Cluster::enrolled_node));
    bring_nodes_back();
}

void Operator::relax_rules() {
    if (relax(cluster_.settings)) reload();
}

void Operator::bring_nodes_back() {
    for (Daemon& node : cluster_.daemons()) {
        if (node.kind != Daemon::Kind::node) continue;
        Database& site = *node.above->store;
        if (node.key && !site.read("SELECT 1 FROM enrolments WHERE name = ?", node.name).next())
            administer(AdminVerb::enrol, node);
        if (site.read("SELECT 1 FROM drains WHERE node = ?", node.name).next())
            administer(AdminVerb::resume, node);
    }
}

void Operator::reload() {
    for (Daemon& daemon : cluster_.daemons()) {
        daemon.owes_reload = !daemon.store;
        if (daemon.store) commands_.ask({&daemon, ReloadCall{}});
    }
}

void Operator::administer(AdminVerb verb, Daemon& node) {
    constexpr std::array verbs{"list", "enrol", "revoke", "drain", "resume"};
    world_.tell(fmt::format("{} {}", verbs.at(static_cast<std::size_t>(verb)), node.name));
    AdminCall call{verb, {node.name}};
    if (verb == AdminVerb::enrol) call = {verb, {}, {node.name, *node.key}};

    Assurance& drained = world_.wishes.drained[node.name];
    const auto on_reply = [this, verb, &drained, asked = world_.now.steady](const Body& reply) {
        if (const auto* refusal = std::get_if<Refusal>(&reply)) {
            if (verb == AdminVerb::revoke)
                world_.violate("a revocation was refused: " + refusal->message);
            return;
        }
        if (verb == AdminVerb::revoke) world_.saw("revocation");
        if (verb != AdminVerb::drain) return;
        world_.saw("drain");
        drained.give(asked);
    };
    const auto on_sent = [verb, &drained](Instant arrival) {
        if (verb == AdminVerb::resume || verb == AdminVerb::revoke) drained.contest(arrival);
    };
    commands_.ask({node.above, call, on_reply, on_sent});
}

}  // namespace tercet::simulation

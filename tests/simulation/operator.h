// An operator who drains, revokes and reloads at random, and in the end puts all to rights.
#pragma once

#include "tests/simulation/command_line.h"

namespace tercet::simulation {

class Operator {
public:
    Operator(World& world, Cluster& cluster, CommandLine& commands)
        : world_(world), cluster_(cluster), commands_(commands) {}

    void enrol_members();
    void act();
    /// Drops the rules that could keep a job waiting for ever.
    void relax_rules();
    /// Enrols the node that has been revoked, and resumes those that are drained.
    void bring_nodes_back();

private:
    void reload();
    void administer(AdminVerb verb, Daemon& node);

    World& world_;
    Cluster& cluster_;
    CommandLine& commands_;
};

}  // namespace tercet::simulation

// keygen, enrol and revoke.
#include <algorithm>
#include <set>

#include "bus/keys.h"
#include "cli/commands/commands.h"
#include "cli/json.h"
#include "cli/table.h"
#include "common/parse.h"
#include "common/text.h"

namespace tercet::command {
namespace {

using json::Enrolled;

/// Only an installation with one site can have other hosts.
AdminReply ask_site(AdminCall call) {
    Sites sites;
    if (sites.own().empty()) {
        throw InputError{"This installation has no site for a host to join.",
                         "For a site that is to join the grid, give --role site."};
    }
    return sites.client(sites.own().front()).call<AdminReply>(std::move(call));
}

void ask_broker(GridCall call, Enrolled& enrolled) {
    const auto broker = connect_to_broker();
    enrolled.grid = broker->call<GridReply>(std::move(call));
    for (const SiteListing& site :
         broker->call<SitesReply>(SitesCall{.wants_status = false}).sites) {
        if (site.is_up) enrolled.joined_members.push_back(site.name);
    }
}

Enrolled list_all() {
    Sites sites;
    Enrolled enrolled;
    if (!sites.own().empty()) enrolled.site = ask_site({});
    if (sites.has_members()) ask_broker({}, enrolled);
    return enrolled;
}

void set_roles(const std::string& text, Enrolment& host) {
    const auto roles = split(text, ',');
    host.takes_jobs = std::ranges::count(roles, "node") == 1;
    host.vouches = std::ranges::count(roles, "login") == 1;
    if (std::ssize(roles) != int{host.takes_jobs} + int{host.vouches})
        throw InputError{in_quotes(text) + " is not a role.",
                         "Give node, login, node,login or site."};
}

void print_table(const Enrolled& enrolled) {
    const auto& members = enrolled.grid.members;
    Table table;
    if (members.empty()) table.leave_out(2);
    table.add({"NAME", "ROLE", "NUMBER", "JOINED", "KEY"});
    for (const auto& [host, is_joined] : enrolled.site.hosts) {
        const char* role = host.vouches ? (host.takes_jobs ? "node,login" : "login") : "node";
        table.add({host.name, role, "-", is_joined ? "yes" : "no", host.key});
    }
    for (const MemberSite& member : members) {
        table.add({member.name, "site", std::to_string(member.number),
                   enrolled.has_joined(member) ? "yes" : "no", member.key});
    }
    table.print();
}

std::string settings_for(const std::string& name, const GridReply& grid) {
    const auto member = std::ranges::find(grid.members, name, &MemberSite::name);
    if (member == grid.members.end()) throw Error{"The broker has not enrolled " + name + "."};
    return fmt::format(R"([site]
# Leave the name out if the site has run before under another.
name = "{}"

[grid]
broker = "{}"
broker_key = "{}"
number = {}

# Who of the grid's users may run jobs here, and as which local account.
#[grid.users]
#alice = "a123"
#bob = true   # As the account of the same name.
#"*" = false  # Everybody else is refused.
)",
                       name, grid.address, grid.broker_key, member->number);
}

std::string settings_for(const Enrolment& host, const AdminReply& site) {
    return fmt::format(
        "[agent]\nname = \"{}\"\nsite = \"{}\"\nsite_key = \"{}\"\ntakes_jobs = {}\n", host.name,
        site.address, site.site_key, host.takes_jobs);
}

void enrol_host(Enrolment host, const Words& operands, bool as_json) {
    host.name = parse_node_name(operands[0]);
    host.key = parse_key(operands[1]);
    const Enrolled enrolled{
        ask_site({.verb = AdminVerb::enrol, .enrolment = host, .omits_hosts = !as_json})};
    fmt::print("{}", as_json ? json::enrolled(enrolled) + "\n" : settings_for(host, enrolled.site));
}

void enrol_site(std::optional<std::uint32_t> number, const Words& operands, bool as_json) {
    const std::string& name = operands[0];
    if (!is_plain_name(name)) {
        throw InputError{in_quotes(name) + " cannot be a site's name.",
                         "Use 1 to 64 letters, digits, dots, dashes and underscores."};
    }
    Enrolled enrolled;
    ask_broker({.verb = GridVerb::enrol_site,
                .name = name,
                .key = parse_key(operands[1]),
                .number = number},
               enrolled);
    fmt::print("{}", as_json ? json::enrolled(enrolled) + "\n" : settings_for(name, enrolled.grid));
}

/// A daemon passes over a name that it does not know, as it cannot tell that from a repeated call.
void require_enrolled(const Words& names, const std::set<std::string>& enrolled, const char* kind) {
    for (const std::string& name : names) {
        if (enrolled.contains(name)) continue;
        throw InputError{fmt::format("There is no enrolled {} {}.", kind, in_quotes(name)),
                         "List them: tercet enrol"};
    }
}

Enrolled revoke_hosts(const Words& names) {
    std::set<std::string> hosts;
    for (const EnrolledHost& host : ask_site({}).hosts) hosts.insert(host.enrolment.name);
    require_enrolled(names, hosts, "host");
    return {ask_site({.verb = AdminVerb::revoke, .names = names})};
}

Enrolled revoke_sites(const Words& names) {
    std::set<std::string> members;
    for (const SiteListing& site :
         connect_to_broker()->call<SitesReply>(SitesCall{.wants_status = false}).sites) {
        if (site.number != 0) members.insert(site.name);
    }
    require_enrolled(names, members, "site");
    Enrolled enrolled;
    for (const std::string& name : names)
        ask_broker({.verb = GridVerb::revoke_site, .name = name}, enrolled);
    return enrolled;
}

}  // namespace

int keygen(const Words& words) {
    const Invocation invocation = parse_command(
        {.usage = "keygen",
         .about =
             "Makes this host's key, unless it has one, and prints the public half. The secret\n"
             "half stays in TERCET_HOME. Each host of a cluster needs a key, the site's too. So\n"
             "do a grid's broker, each site that joins it, and each holder of a credential."},
        words);
    const Home home = Home::from_environment();
    home.prepare();
    const bool is_new = make_host_keys(home);
    const std::string key = to_hex(host_keys(home).published);
    fmt::print("{}\n", invocation.json ? json::key(key, home.key(), is_new) : key);
    return exit_success;
}

int enrol(const Words& words) {
    Enrolment host;
    bool is_site = false;
    std::optional<std::uint32_t> number;
    const auto [operands, json] = parse_command(
        {.usage = "enrol [--role ROLE] NAME KEY\nenrol --role site [--number N] NAME KEY\nenrol",
         .about =
             "Lets the host that has KEY, from its 'tercet keygen', join the site as NAME, and\n"
             "prints the settings that it needs. With --role site, it lets another installation\n"
             "join this broker's grid. With no name, lists all that may join. For operators only.",
         .options =
             {{0, "role", "ROLE",
               "node (default) runs jobs. login vouches for its\nusers, so its root can be "
               "anybody. Or node,login,\nor site",
               [&](const std::string& text) {
                   is_site = text == "site";
                   if (!is_site) set_roles(text, host);
               }},
              {0, "number", "N",
               "That the ids of a site's own jobs begin with\n(default: the next that is free)",
               [&](const std::string& text) { number = parse_count(text, max_issuer); }}},
         .max_operands = 2},
        words);
    if (number && (!is_site || operands.words.empty())) {
        throw InputError{"--number is for a site that is to join.",
                         "Usage: tercet enrol --role site --number N NAME KEY"};
    }
    if (operands.words.size() == 1) {
        throw InputError{fmt::format("The {}'s key is missing.", is_site ? "site" : "host"),
                         "'tercet keygen' prints it there."};
    }
    if (operands.words.empty()) {
        const Enrolled enrolled = list_all();
        json ? fmt::print("{}\n", json::enrolled(enrolled)) : print_table(enrolled);
    } else {
        is_site ? enrol_site(number, operands.words, json) : enrol_host(host, operands.words, json);
    }
    return exit_success;
}

int revoke(const Words& words) {
    bool is_site = false;
    const auto set_role = [&](const std::string& text) {
        Enrolment any;
        is_site = text == "site";
        if (!is_site) set_roles(text, any);
    };
    const auto [operands, json] = parse_command(
        {.usage = "revoke NAME...\nrevoke --role site NAME...",
         .about =
             "Shuts hosts out at once. Their jobs are requeued when their leases have run out,\n"
             "or else fail. To let those finish first, drain the node. With --role site, it shuts\n"
             "members out of the grid. For operators only.",
         .options = {{0, "role", "ROLE", "site, if the names are those of sites", set_role}},
         .min_operands = 1,
         .max_operands = any_number},
        words);
    const Enrolled enrolled = is_site ? revoke_sites(operands.words) : revoke_hosts(operands.words);
    if (json) fmt::print("{}\n", json::enrolled(enrolled));
    return exit_success;
}

}  // namespace tercet::command

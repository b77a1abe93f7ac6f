// What operators may do to a site's hosts. Each may be repeated.
#include <algorithm>

#include "common/log.h"
#include "common/parse.h"
#include "common/text.h"
#include "local_scheduler/site_service.h"

namespace tercet {
namespace {

constexpr std::size_t max_reason_bytes = 1024;

}  // namespace

const Enrolment* SiteService::enrolment_with(const std::string& key) const {
    const auto found = hosts_.find(key);
    return found == hosts_.end() ? nullptr : &found->second;
}

const Enrolment* SiteService::enrolment_of(const std::string& name) const {
    const auto found =
        std::ranges::find(hosts_, name, [](const auto& host) { return host.second.name; });
    return found == hosts_.end() ? nullptr : &found->second;
}

AdminReply SiteService::administer(const AdminCall& call, const Viewer& caller, Moment now) {
    for (const std::string& name : call.names) {
        if (call.verb == AdminVerb::revoke || scheduler_.has_node(name)) continue;
        throw InputError{fmt::format("There is no node {}.", in_quotes(name)),
                         "List them: tercet nodes"};
    }
    if (call.verb == AdminVerb::enrol) enrol(call.enrolment, now);
    for (const std::string& name : call.names) {
        if (call.verb == AdminVerb::revoke) revoke(name, now);
        if (call.verb == AdminVerb::resume) scheduler_.resume(name, out_);
        if (call.verb != AdminVerb::drain) continue;
        const std::string reason = call.reason.substr(0, max_reason_bytes);
        scheduler_.drain(
            name, fmt::format("by {}{}{}", caller.user.name, reason.empty() ? "" : ": ", reason),
            out_);
    }

    AdminReply reply{.address = settings_.address, .site_key = settings_.key};
    if (call.omits_hosts) return reply;
    for (const auto& [key, host] : hosts_) reply.hosts.push_back({host, nodes_.is_up(host.name)});
    std::ranges::sort(reply.hosts, {},
                      [](const EnrolledHost& host) { return host.enrolment.name; });
    return reply;
}

void SiteService::enrol(const Enrolment& host, Moment now) {
    if (settings_.address.empty()) {
        throw InputError{"The site listens on no network.",
                         "Set site.listen in its tercet.toml, and restart it."};
    }
    const std::string name = parse_node_name(host.name);
    const std::string key = parse_key(host.key);
    if (key == settings_.key)
        throw InputError{"That is the site's own key.",
                         "Run 'tercet keygen' on the host that is to join."};
    const Enrolment* known = enrolment_of(name);
    if (const Enrolment* holder = enrolment_with(key); holder && holder != known) {
        throw InputError{fmt::format("That key is enrolled already, as {}.", holder->name),
                         "Each host needs its own: run 'tercet keygen' there."};
    }
    if (!known && scheduler_.has_node(name))
        throw InputError{fmt::format("{} is the name of a node on the site's own host.", name)};
    // Another host under the same name would look like the old one after a restart.
    if (!known && scheduler_.awaits_leases_of(name)) {
        throw InputError{
            fmt::format("The revoked {} may still be running jobs.", name),
            "Try again when their leases have run out, and 'tercet nodes' no longer lists it."};
    }
    if (known && (known->key != key || known->takes_jobs != host.takes_jobs)) {
        throw InputError{fmt::format("{} is enrolled already, with another key or role.", name),
                         "Revoke it first: tercet revoke " + name};
    }

    store_.enrol(hosts_[key] = {name, key, host.takes_jobs, host.vouches});
    nodes_.add(name);
    if (host.takes_jobs) scheduler_.enrol(name, now);
    log::info(fmt::format("Enrolled {} with key {}.", name, key));
}

void SiteService::revoke(const std::string& name, Moment now) {
    const Enrolment* host = enrolment_of(name);
    if (!host) return;  // The call may be a repeat.
    on_node_events(nodes_.remove(name), now);
    if (host->takes_jobs) scheduler_.retire(name, now);
    out_.drains.erase(name);
    store_.revoke(name);
    hosts_.erase(std::string{host->key});
    log::info(fmt::format("Revoked the key of {}.", name));
}

}  // namespace tercet

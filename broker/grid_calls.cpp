// The part of BrokerService that answers for the grid itself: its sites, and who may use it.
#include "broker/broker_service.h"
#include "common/log.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr std::size_t records_a_page = 1000;

template <typename... Calls>
bool is_one_of(const Body& call) {
    return (std::holds_alternative<Calls>(call) || ...);
}

void withhold_from(const std::string& guest, TraceReply& trace) {
    for (Submission& job : trace.submissions) {
        if (job.grid_user != guest) censor(job, {{UINT32_MAX}});
    }
    withhold_reasons(trace.histories, trace.submissions);
}

}  // namespace

const Enrolment* BrokerService::enrolment_with(const std::string& key) const {
    return registry_.enrolment_with(key);
}

const GridCredential* BrokerService::credential_with(const std::string& key) const {
    return registry_.credential_with(key);
}

void BrokerService::require_site(const std::string& name) const {
    if (broker_.site(name)) return;
    throw InputError{fmt::format("There is no site {}.", in_quotes(name)),
                     fmt::format("Choose one of: {}.", join(broker_.site_names(), ", "))}
        .about("site");
}

void BrokerService::require_question(const Body& call) {
    if (is_one_of<NodesCall, WhyCall, RulesCall, PredictCall, TraceCall>(call)) return;
    throw Forbidden{"this is for the site's own operators.", "Run it on the site's host."};
}

bool BrokerService::on_call_for(const std::string& site, const Viewer& caller,
                                const ReturnAddress& sender, Body& call, Moment now) {
    require_site(site);
    if (is_for_broker(call) || std::holds_alternative<QuoteCall>(call))
        throw InputError{"A site does not take this kind of call."};
    const bool is_member = broker_.site(site)->is_member();
    if (is_member || caller.holds_credential) require_question(call);
    const bool is_guest = caller.holds_credential && !is_member;
    forward(site, is_guest ? guests_.account_or_nobody(caller.user.name) : caller.user,
            is_guest ? caller.user.name : "", sender, std::move(call), now);
    return true;
}

void BrokerService::forward(const std::string& site, const User& asker, const std::string& guest,
                            const ReturnAddress& sender, Body call, Moment now) {
    // So that the refusal comes before the caller gives up.
    const Instant deadline = now.steady + Broker::sync_patience;
    inquiries_.ask(site, std::move(call), asker, deadline,
                   [this, site, guest, sender](std::optional<Body> reply, Moment /*now*/) {
                       if (!reply)
                           reply = Refusal{false, fmt::format("Site {} is not answering.", site)};
                       if (auto* nodes = std::get_if<NodesReply>(&*reply)) nodes->site = site;
                       if (auto* trace = std::get_if<TraceReply>(&*reply); trace && !guest.empty())
                           withhold_from(guest, *trace);
                       post_.reply(sender, std::move(*reply));
                   });
}

void BrokerService::list_sites(const SitesCall& call, const ReturnAddress& sender, Moment now) {
    market_.canvass({}, call.wants_status ? broker_.site_names() : std::vector<std::string>{}, now,
                    [this, sender, is_fresh = call.wants_status](auto& /*lots*/, Moment /*now*/) {
                        SitesReply reply = listing();
                        for (SiteListing& site : reply.sites)
                            site.is_up &= !is_fresh || site.status;
                        post_.reply(sender, std::move(reply));
                    });
}

SitesReply BrokerService::listing() const {
    SitesReply reply{settings_.broker.selection};
    for (const std::string& name : broker_.site_names()) {
        const SiteRecord& site = *broker_.site(name);
        const bool is_up = broker_.is_up(name);
        reply.sites.push_back({name, site.number, is_up, site.offer,
                               is_up ? market_.status_of(name) : std::nullopt,
                               discords_.contains(name) ? discords_.at(name) : ""});
    }
    return reply;
}

GridReply BrokerService::administer(const GridCall& call, const Viewer& caller, Moment now) {
    if (!caller.is_operator && call.verb != GridVerb::list && call.verb != GridVerb::renew)
        throw Forbidden{"this is for the grid's operators.",
                        "They are listed in access.operators."};
    const bool adds_key = call.verb == GridVerb::enrol_site || call.verb == GridVerb::issue;
    if (adds_key && settings_.broker.listen.empty()) {
        throw InputError{"The broker listens on no network.",
                         "Set broker.listen in its tercet.toml, and restart it."};
    }
    switch (call.verb) {
    case GridVerb::list: break;
    case GridVerb::enrol_site: enrol_site(call); break;
    case GridVerb::revoke_site: revoke_site(call.name, now); break;
    case GridVerb::issue: registry_.issue(call, now.utc); break;
    case GridVerb::renew: registry_.renew(call, caller, now.utc); break;
    case GridVerb::revoke_credential: registry_.revoke_credential(call.name); break;
    }

    GridReply reply{advertised_address(settings_.broker.listen, settings_.broker.advertise),
                    settings_.key,
                    {},
                    registry_.credentials()};
    if (caller.is_operator) reply.members = registry_.members();
    std::erase_if(reply.credentials, [&](const GridCredential& each) {
        return !caller.is_operator && each.name != caller.user.name;
    });
    return reply;
}

void BrokerService::enrol_site(const GridCall& call) {
    const SiteRecord* known = broker_.site(call.name);
    if (known && !known->is_member()) {
        throw InputError{fmt::format("{} is one of the broker's own sites.", call.name),
                         "Give the newcomer another name. It need not be the one it has at home."};
    }
    const MemberSite member = registry_.enrol(call, settings_.seed + ++enrolments_);
    if (known) return;
    store_.forget_site(member.name);
    admit(member);
    log::info(fmt::format("Enrolled site {} with key {}.", member.name, member.key));
}

void BrokerService::admit(const MemberSite& member) {
    if (broker_.site(member.name)) {
        throw Error{fmt::format("Site {} is enrolled, but one of the broker's own has that name.",
                                member.name),
                    "Lower local.sites, and then revoke the site."};
    }
    SiteRecord record = store_.site(member.name);
    record.number = member.number;
    record.epoch = member.epoch;
    broker_.add_site(std::move(record));
    links_.add(member.name);
}

void BrokerService::revoke_site(const std::string& name, Moment now) {
    if (!registry_.revoke_site(name)) return;
    on_link_events(links_.remove(name), now);
    broker_.remove_site(name);
    store_.forget_site(name);
    discords_.erase(name);
    unsent_.erase(name);
    log::info(fmt::format("Revoked the key of site {}.", name));

    // They may be running, so they can go nowhere else.
    const Outcome lost{
        .time = now.utc,
        .reason = fmt::format("site {} was revoked, so what became of it is unknown", name)};
    std::vector<Job> jobs;
    for (JobId from; !(jobs = store_.jobs().unfinished_jobs(from, records_a_page)).empty();) {
        from = jobs.back().span.end();
        std::erase_if(jobs, [&](const Job& job) {
            return store_.jobs().submission_of(job.id()).value().site != name;
        });
        for (Job& job : jobs) job.finish(lost);
        mirror(jobs, {});
    }
}

}  // namespace tercet

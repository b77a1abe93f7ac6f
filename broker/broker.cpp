#include "broker/broker.h"

#include <algorithm>
#include <utility>

#include "broker/flows/transfers.h"
#include "common/rules/routing.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr std::int32_t nodes_sampled_of_a_kind = 64;

/// Fills in its geometry. Throws an InputError if it would never fit.
Limits fit(JobSpec& spec, const SiteOffer& offer) {
    spec.geometry = laid_out(spec, offer);
    const Limits limits = limits_for(spec, offer);
    if (const auto problem = misfit(spec.geometry, spec.constraints, limits.memory, offer.shapes))
        throw InputError{*problem};
    return limits;
}

}  // namespace

Verdict until_ruled(const std::string& site, const std::string& label) {
    return {label, Effect::deferred,
            fmt::format("Site {} has not answered. The order for job {} is on record, and takes "
                        "effect when the site is back.",
                        site, label)};
}

Broker::Broker(JobId next_id, std::vector<SiteRecord> sites)
    : next_id_(next_id), issuer_((next_id.value() - 1) / ids_per_issuer) {
    for (SiteRecord& record : sites) add_site(std::move(record));
}

void Broker::reconfigure(const SiteConfig& own, bool has_batch_system) {
    rules_ = own.rules;
    staging_ = own.staging;
    has_batch_system_ = has_batch_system;
}

void Broker::add_site(SiteRecord record) {
    next_id_ = std::max(next_id_, record.first_free_id);
    const std::string name = record.name;
    sites_[name].sample = sample_of(record.offer, nodes_sampled_of_a_kind);
    sites_[name].record = std::move(record);
    // They may now be wanted to say how they stand.
    for (auto& [other, site] : sites_) site.owes_ack = true;
}

void Broker::remove_site(const std::string& name) {
    sites_.erase(name);
}

const SiteRecord* Broker::site(const std::string& name) const {
    const auto found = sites_.find(name);
    return found == sites_.end() ? nullptr : &found->second.record;
}

std::vector<std::string> Broker::site_names() const {
    std::vector<std::string> names;
    names.reserve(sites_.size());
    for (const auto& [name, site] : sites_) names.push_back(name);
    return names;
}

bool Broker::is_up(const std::string& name) const {
    const auto found = sites_.find(name);
    return found != sites_.end() && found->second.has_reported;
}

bool Broker::is_grid() const {
    return sites_.size() != 1 || sites_.begin()->second.record.is_member();
}

Submission Broker::consider(const std::string& site, JobSpec spec, const Viewer& owner,
                            Moment now) const {
    validate(spec);
    const SiteRecord& record = sites_.at(site).record;
    const SiteOffer& offer = record.offer;
    if (record.is_member() && !spec.program.terminal.empty()) {
        throw InputError{"A 'tercet run' cannot reach a site of another installation.",
                         "Use 'tercet submit'."};
    }
    if (record.is_member() && offer.shapes.empty())
        throw InputError{"The site has yet to say what it has.", "See: tercet sites"};
    if (spec.type == JobType::transfer && !record.is_member())
        fit_transfer(spec, staging_, has_batch_system_);
    const bool is_small =
        spec.geometry.tasks <= nodes_sampled_of_a_kind && spec.constraints.features.empty();
    const Limits limits = fit(spec, is_small ? sites_.at(site).sample : offer);

    const Terms asked{spec.queue, spec.level, spec.account, spec.reservation,
                      spec.geometry.min_cores()};
    Submission job{.owner = owner.user,
                   .submit_time = now.utc,
                   .site = site,
                   .spec = std::move(spec),
                   .limits = limits,
                   .terms = asked};
    if (record.is_member()) return job;
    route(*rules_, job, owner.groups, offer);
    if (job.spec.warning && job.limits.time) validate(*job.spec.warning, *job.limits.time);
    return job;
}

JobId Broker::issue_ids(std::uint32_t count) {
    if ((next_id_ + count).value() > (issuer_ + 1) * ids_per_issuer)
        throw InputError{"This installation has used up its job ids.", "Start another."};
    return std::exchange(next_id_, next_id_ + count);
}

JobId Broker::on_submit(Submission job, BrokerOutbox& out) {
    const JobId id = job.id = issue_ids(job.span().count);
    send(std::move(job), out);
    return id;
}

void Broker::send(Submission job, BrokerOutbox& out) {
    out.jobs.push_back(Job::of(job));
    const std::string site = job.site;
    direct(site, {.submission = std::move(job)}, out);
}

std::uint64_t Broker::on_order(Order order, BrokerOutbox& out) {
    return direct(order.site, {.control = std::move(order.control)}, out);
}

Ticket Broker::on_control(const std::vector<Order>& orders, Moment now, BrokerOutbox& out) {
    const Ticket ticket = on_sync(now);
    for (const auto& [site, control] : orders) {
        const std::uint64_t number = direct(site, {.control = control}, out);
        waiting_.at(ticket).rulings.push_back({site, number, until_ruled(site, control.label)});
    }
    return ticket;
}

Ticket Broker::on_sync(Moment now) {
    last_ticket_ = last_ticket_ + 1;
    waiting_[last_ticket_].expires = now.steady + sync_patience;
    return last_ticket_;
}

bool Broker::trusts_records_of(const std::string& name, Moment now) {
    const auto found = sites_.find(name);
    if (found == sites_.end()) return false;
    const Site& site = found->second;
    if (site.record.offer.shapes.size() <= nodes_of_a_quick_site || site.synced == 0 ||
        site.is_late || site.is_stalled)
        return false;
    if (waiting_.empty()) on_sync(now);
    return true;
}

void Broker::on_site_up(const std::string& name) {
    Site& site = sites_.at(name);
    on_site_down(name);
    site.is_up = site.owes_ack = true;
}

void Broker::on_site_down(const std::string& name) {
    const auto found = sites_.find(name);
    if (found == sites_.end()) return;
    Site& site = found->second;
    site = {.record = std::move(site.record), .sample = std::move(site.sample)};
}

void Broker::on_report(const std::string& name, SiteReport report, BrokerOutbox& out) {
    Site& site = sites_.at(name);
    SiteRecord& record = site.record;
    if (!site.is_up) return;
    if (report.applied < record.applied || report.applied > record.issued) {
        throw Error{
            fmt::format("The stores of the broker and of site {} do not belong together.", name),
            record.is_member()
                ? "Revoke the site, and enrol it again."
                : "Go back to a backup with 'tercet restore', or start afresh in another "
                  "TERCET_HOME."};
    }
    if (!site.has_reported) site.sent = report.applied;
    site.has_reported = true;
    if (report.synced > site.synced) site.is_late = false;
    site.synced = report.synced;
    site.is_stalled = report.is_stalled;

    const bool has_changes = !report.jobs.empty() || report.revision > record.mirrored;
    if (report.offer || report.applied > record.applied || has_changes) {
        // No member may use up our ids.
        if (record.is_member() && report.first_free_id.value() < ids_per_issuer / 2)
            record.first_free_id = std::max(record.first_free_id, report.first_free_id);
        next_id_ = std::max(next_id_, record.first_free_id);
        if (report.offer) take_offer(site, std::move(*report.offer), out);
        record.applied = report.applied;
        record.mirrored = std::max(record.mirrored, report.revision);
        out.sites[name] = static_cast<const SiteProgress&>(record);
    }
    site.owes_ack |= has_changes;
    std::ranges::move(report.jobs, std::back_inserter(out.jobs));

    std::map<std::uint64_t, Verdict> verdicts;
    for (Ruling& ruling : report.rulings) verdicts[ruling.directive] = std::move(ruling.verdict);
    for (auto& [ticket, call] : waiting_) {
        for (Awaited& awaited : call.rulings) {
            const auto found = verdicts.find(awaited.directive);
            if (awaited.site == name && found != verdicts.end()) awaited.verdict = found->second;
        }
    }
}

void Broker::take_offer(Site& site, SiteOffer offer, BrokerOutbox& out) {
    std::erase_if(offer.shapes, [](const NodeShape& node) { return node.cores <= 0_cores; });
    SiteRecord& record = site.record;
    if (offer == record.offer) return;
    ++record.offer_edition;
    site.sample = sample_of(offer, nodes_sampled_of_a_kind);
    out.offers[record.name] = record.offer = std::move(offer);
}

Instant Broker::settle(Moment now, BrokerOutbox& out) {
    for (auto& [name, site] : sites_) dispatch(site, out);

    // Older calls are always ready, and out of time, before newer ones.
    while (!waiting_.empty()) {
        const auto& [ticket, call] = *waiting_.begin();
        BrokerOutbox::Answer answer{ticket};
        for (auto& [name, site] : sites_) {
            const bool has_answered = site.synced >= ticket.value();
            if (has_answered && !site.is_stalled) continue;
            if (!has_answered && site.is_up && !(site.is_late && site.record.is_member())) {
                if (now.steady < call.expires) return call.expires;
                site.is_late = true;
            }
            answer.silent_sites.push_back(name);
        }
        for (const Awaited& awaited : call.rulings) answer.verdicts.push_back(awaited.verdict);
        out.answers.push_back(std::move(answer));
        waiting_.erase(waiting_.begin());
    }
    return never;
}

std::uint64_t Broker::direct(const std::string& name, Directive directive, BrokerOutbox& out) {
    SiteRecord& record = sites_.at(name).record;
    directive.number = ++record.issued;
    out.directives.push_back({name, std::move(directive)});
    out.sites[name] = static_cast<const SiteProgress&>(record);
    return record.issued;
}

void Broker::dispatch(Site& site, BrokerOutbox& out) const {
    if (!site.is_up) return;
    const SiteRecord& record = site.record;
    const std::uint64_t through =
        site.has_reported ? std::min(record.issued, record.applied + window) : site.sent;
    // A sync must follow the directives that it stands for.
    const bool can_sync = site.has_reported && through == record.issued && !waiting_.empty();
    const std::uint64_t sync = can_sync ? last_ticket_.value() : site.sync_sent;
    if (through == site.sent && sync == site.sync_sent && !site.owes_ack) return;

    out.dispatches.push_back({record.name, site.sent, through, record.mirrored, sync, record.issued,
                              is_grid() || issuer_ != 0, record.number, record.epoch});
    site.sent = through;
    site.sync_sent = sync;
    site.owes_ack = false;
}

}  // namespace tercet

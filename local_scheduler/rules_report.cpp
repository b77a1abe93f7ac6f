// The rules in force and how they stand, for `tercet queues`, `accounts` and `reservations`.
#include "common/text.h"
#include "local_scheduler/scheduler.h"

namespace tercet {
namespace {

Names access_of(const ByCredential<Names>& lists) {
    Names entries;
    for (std::size_t kind = 0; kind < lists.size(); ++kind) {
        for (const std::string& name : lists[kind]) {
            const bool is_group = kind == 0 && name.starts_with('@');
            entries.push_back(is_group ? "group " + name.substr(1)
                                       : fmt::format("{} {}", credential_names[kind], name));
        }
    }
    return entries;
}

ClassStatus status_of(const JobClass& it, bool is_level, const Rulebook& rulebook) {
    const Rules& rules = rulebook.rules();
    Names remarks;
    if (it.is_automatic) remarks.emplace_back("automatic");
    if (it.name == (is_level ? rules.windfall.level : rules.windfall.queue))
        remarks.emplace_back("for overdrawn accounts");
    if (const Names access = access_of({it.users, it.accounts}); !access.empty())
        remarks.push_back("only for " + join(access, ", "));
    if (!it.reservation.empty()) remarks.push_back("only in reservation " + it.reservation);
    if (it.wait_target) remarks.push_back("to start within " + to_string(*it.wait_target));
    if (it.preempts) remarks.emplace_back("preempts");
    if (it.preemptible != Preemption::none)
        remarks.emplace_back(it.preemptible == Preemption::suspend ? "may be suspended"
                                                                   : "may be requeued");
    return {it.name,
            is_level,
            it.size.describe(rulebook.site()),
            it.max_time,
            it.priority * (is_level ? rules.weights.level : rules.weights.queue),
            std::move(remarks)};
}

std::string in_words(const Limit& limit, CoreCount site) {
    Names caps;
    if (limit.max_running) caps.push_back(counted(*limit.max_running, "running job"));
    if (limit.max_eligible) caps.push_back(counted(*limit.max_eligible, "eligible job"));
    if (limit.max_cores) caps.push_back(to_string(limit.max_cores->of(site)));
    if (limit.max_time) caps.push_back(to_string(*limit.max_time) + " a job");
    return fmt::format("{} {}", join(caps, " and "), limit.scope(site));
}

ReservationStatus status_of(const Enclosures::Enclosure& it,
                            const std::map<std::string, SiteNode>& nodes, TimePoint now) {
    const ReservationRule& rule = *it.rule;
    ReservationStatus status{.name = rule.name, .access = access_of(rule.access)};
    if (rule.takes_interactive) status.access.emplace_back("interactive jobs");
    if (rule.takes_untimed) status.access.emplace_back("jobs with no --time");
    if (const auto window = rule.timetable.next(now)) {
        if (window->from != dawn_of_time) status.from = window->from;
        if (window->until != end_of_time) status.until = window->until;
        status.is_active = window->from <= now;
    }
    for (const auto& [name, node] : nodes) {
        if (node.index() >= it.cores.size() || it.cores[node.index()] == 0_cores) continue;
        status.cores += it.cores[node.index()];
        status.nodes.push_back(name);
    }
    return status;
}

}  // namespace

RulesReply Scheduler::rules_at_work(Moment now) {
    refresh_reservations(now);
    refresh_priorities(now);
    jobs_.count_shares(now.utc);
    const Rules& rules = rulebook_->rules();
    RulesReply reply{.accounts = rulebook_->ledger().statuses(),
                     .shares = rulebook_->fair_share().statuses()};

    std::map<const JobClass*, std::size_t> places;
    for (const auto* classes : {&rules.queues, &rules.levels}) {
        for (const JobClass& each : *classes) {
            places[&each] = reply.classes.size();
            reply.classes.push_back(status_of(each, classes == &rules.levels, *rulebook_));
        }
    }
    for (const auto& [id, job] : jobs_.all()) {
        const Standing& standing = jobs_.standing_of(job);
        for (const JobClass* each : {standing.queue, standing.level}) {
            if (!each) continue;
            ClassStatus& status = reply.classes[places.at(each)];
            (job.is_dispatched() ? status.running : status.waiting) += job.span.count;
            if (job.is_dispatched()) status.cores += job.attempts.back().cores();
        }
    }

    for (const Limit& limit : rules.limits)
        reply.limits.push_back(tercet::in_words(limit, rulebook_->site()));
    for (const Enclosures::Enclosure& each : plan_.enclosures().all()) {
        const std::vector<JobId> intruders =
            plan_.enclosures().intruders_in(reply.reservations.size());
        reply.reservations.emplace_back(status_of(each, nodes_, now.utc)).intruders = intruders;
    }
    return reply;
}

}  // namespace tercet

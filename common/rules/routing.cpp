#include "common/rules/routing.h"

#include "common/idiom.h"
#include "common/parse.h"
#include "common/rules/rules.h"
#include "common/text.h"

namespace tercet {
namespace {

/// A queue or a level, as users know it.
struct ClassKind {
    const char* noun;
    const char* option;
};
constexpr ClassKind queue_kind{"queue", "partition"};
constexpr ClassKind level_kind{"level", "qos"};

class Router {
public:
    Router(const Rules& rules, Submission& job, std::span<const std::string> groups,
           const SiteOffer& offer)
        : rules_(rules),
          job_(job),
          spec_(job.spec),
          groups_(groups),
          offer_(offer),
          site_(rules.are_none() ? 0_cores : cores_of(offer.shapes)) {}

    void route() {
        terms_ = {spec_.queue, spec_.level, spec_.account, spec_.reservation, size()};
        choose_account();
        const JobClass* queue = choose(rules_.queues, spec_.queue, queue_kind);
        if (queue) enter(*queue);
        for (const Account& account : rules_.accounts) {
            const bool is_open = account.users.empty();
            if (terms_.account.empty() && account.is_default && is_open)
                terms_.account = account.name;
        }
        const JobClass* level = choose(rules_.levels, spec_.level, level_kind);
        if (level) terms_.level = level->name;
        fit_time(queue, level);
        check_reservation();
        for (const Limit& limit : rules_.limits) check(limit);
        job_.terms = std::move(terms_);
    }

private:
    /// Its minimum, so that a wide range buys no priority.
    CoreCount size() const {
        if (!spec_.geometry.exclusive) return spec_.geometry.min_cores();
        CoreCount largest;
        for (const NodeShape& node : offer_.shapes) {
            if (suits(node, spec_.constraints)) largest = std::max(largest, node.cores);
        }
        return largest * spec_.geometry.nodes;
    }

    Credentials credentials() const {
        return {job_.owner.name, terms_.account, terms_.queue, terms_.level};
    }

    bool lists_owner(const Names& users) const {
        return is_listed(job_.owner.name, users) ||
               std::ranges::any_of(
                   groups_, [&](const auto& group) { return is_listed("@" + group, users); });
    }

    static InputError unknown(const char* noun, const std::string& name, const Names& known) {
        const std::string list = known.empty()
                                     ? fmt::format("The site has no {}s.", noun)
                                     : fmt::format("The {}s are: {}", noun, join(known, ", "));
        return InputError{fmt::format("There is no {} {}.", noun, in_quotes(name)),
                          suggestion(name, known, list)};
    }

    void choose_account() {
        if (rules_.accounts.empty()) return;
        if (!spec_.account.empty()) return check_account();
        for (const Account& account : rules_.accounts) {
            if (terms_.account.empty() && lists_owner(account.users)) terms_.account = account.name;
        }
    }

    void check_account() const {
        const Account* account = named(rules_.accounts, terms_.account);
        if (!account)
            throw unknown("account", terms_.account, names_of(rules_.accounts)).about("account");
        if (account->users.empty() || lists_owner(account->users)) return;
        throw InputError{fmt::format("Account {} is closed to {}.", account->name, job_.owner.name),
                         "Choose another with -A, or ask an operator."}
            .about("account");
    }

    void enter(const JobClass& queue) {
        terms_.queue = queue.name;
        if (!queue.reservation.empty()) terms_.reservation = queue.reservation;
        if (!terms_.account.empty() || queue.account.empty()) return;
        terms_.account = queue.account;
        check_account();
    }

    /// How long `time` lasts on the fewest cores that the job may have, over how long at the most.
    double stretch() const {
        const Geometry& geometry = spec_.geometry;
        if (geometry.exclusive || geometry.is_size_zero()) return 1;
        return static_cast<double>(geometry.max_cores().value()) / geometry.min_cores().value();
    }

    /// `whose` is such as "Queue debug allows".
    std::optional<InputError> overrun(std::optional<Duration> most,
                                      const std::string& whose) const {
        const Duration asked = spec_.time_limit.value_or(0s);
        if (!most || !spec_.time_limit || (asked != unlimited && asked * stretch() <= *most))
            return std::nullopt;
        std::string cause = fmt::format("{} {} at most, but ", whose, to_string(*most));
        if (asked == unlimited || asked > *most) {
            cause += (asked == unlimited ? "no limit" : to_string(asked)) + " was asked for.";
            return InputError{cause, "Lower --time. To see the limits: tercet queues"}.about(
                "time");
        }
        return InputError{
            cause + fmt::format("on its minimum of {} the job may take {}.", to_string(terms_.size),
                                to_string(std::chrono::ceil<Duration>(asked * stretch()))),
            "Lower --time, or raise the low end of -c."}
            .about("time");
    }

    std::optional<InputError> objection(const JobClass& it, ClassKind kind) const {
        const std::string subject = fmt::format("The {} {}", kind.noun, it.name);
        const bool is_open =
            (it.users.empty() && it.accounts.empty()) || lists_owner(it.users) ||
            is_listed(terms_.account.empty() ? it.account : terms_.account, it.accounts);
        if (!is_open) {
            return InputError{fmt::format("{} is closed to {}.", subject, job_.owner.name),
                              "To see who may use it: tercet queues"}
                .about(kind.option);
        }
        if (!it.size.contains(terms_.size, site_)) {
            return InputError{fmt::format("{} is for jobs of {} cores, and this has {}.", subject,
                                          it.size.describe(site_), terms_.size.value()),
                              fmt::format("Leave out --{}, or see: tercet queues", kind.option)}
                .about(kind.option);
        }
        return overrun(it.max_time, subject + " allows");
    }

    const JobClass* choose(const std::vector<JobClass>& all, const std::string& name,
                           ClassKind kind) const {
        if (all.empty()) return nullptr;
        if (name.empty()) return choose_unasked(all, kind);
        const JobClass* asked = named(all, name);
        if (!asked) throw unknown(kind.noun, name, names_of(all)).about(kind.option);
        if (const auto problem = objection(*asked, kind)) throw InputError{*problem};
        return asked;
    }

    /// The first that takes the job. Asking for too much time is no way out of a level.
    const JobClass* choose_unasked(const std::vector<JobClass>& all, ClassKind kind) const {
        const JobClass* most_patient = nullptr;
        for (const JobClass& each : all) {
            if (!each.is_automatic) continue;
            const auto problem = objection(each, kind);
            if (!problem) return &each;
            if (problem->option() == "time" &&
                (!most_patient || each.max_time > most_patient->max_time))
                most_patient = &each;
        }
        if (most_patient) throw objection(*most_patient, kind).value();
        if (&all == &rules_.levels) return nullptr;
        throw InputError{fmt::format("No queue takes a job of {} from {}, unless it is named.",
                                     to_string(terms_.size), job_.owner.name),
                         "Change its size, or choose a queue with -p: tercet queues"}
            .about("cpus-per-task");
    }

    void fit_time(const JobClass* queue, const JobClass* level) {
        if (spec_.time_limit) return;
        std::optional<Duration>& time = job_.limits.time;
        const auto cap = [&](std::optional<Duration> most) {
            if (!most) return;
            const Duration at_top = std::max(std::chrono::floor<Duration>(*most / stretch()), 1us);
            time = std::min(time.value_or(at_top), at_top);
        };
        for (const JobClass* each : {queue, level}) {
            if (each && each->default_time) time = each->default_time;
        }
        for (const JobClass* each : {queue, level}) {
            if (each) cap(each->max_time);
        }
        for (const Limit& limit : rules_.limits) {
            if (limit.selects(credentials(), terms_.size, site_)) cap(limit.max_time);
        }
    }

    void check(const Limit& limit) const {
        if (!limit.selects(credentials(), terms_.size, site_)) return;
        const std::string whose = fmt::format("The limit {} is", limit.scope(site_));
        if (const auto problem = overrun(limit.max_time, whose)) throw InputError{*problem};
        if (!limit.max_cores || terms_.size <= limit.max_cores->of(site_)) return;
        throw InputError{fmt::format("{} {}, and this job needs {}.", whose,
                                     to_string(limit.max_cores->of(site_)), terms_.size.value()),
                         "Ask for fewer. To see the limits: tercet queues"}
            .about("cpus-per-task");
    }

    void check_reservation() const {
        CoreCount open = site_;
        for (const ReservationRule& each : rules_.reservations) {
            if (!each.timetable.is_always() || !each.cores || each.admits(credentials(), spec_))
                continue;
            open -= each.cores->of(site_);
            if (terms_.size <= std::max(open, 0_cores)) continue;
            throw InputError{
                fmt::format("The job needs {}, but reservation {} leaves it {}.",
                            to_string(terms_.size), each.name, std::max(open.value(), 0)),
                "Ask for fewer, or see who may use them: tercet reservations"}
                .about("cpus-per-task");
        }
        if (terms_.reservation.empty()) return;

        const ReservationRule* asked = named(rules_.reservations, terms_.reservation);
        if (!asked) {
            throw unknown("reservation", terms_.reservation, names_of(rules_.reservations))
                .about("reservation");
        }
        const bool is_over = !asked->timetable.next(job_.submit_time);
        if (!is_over && asked->admits(credentials(), spec_)) return;
        throw InputError{fmt::format("Reservation {} is {}.", asked->name,
                                     is_over ? "over" : "closed to this job"),
                         "See: tercet reservations"}
            .about("reservation");
    }

    const Rules& rules_;
    Submission& job_;
    const JobSpec& spec_;
    std::span<const std::string> groups_;
    const SiteOffer& offer_;
    CoreCount site_;
    Terms terms_;
};

}  // namespace

CoreCount cores_of(std::span<const NodeShape> nodes) {
    CoreCount cores;
    for (const NodeShape& node : nodes) cores += node.cores;
    return cores;
}

void route(const Rules& rules, Submission& job, std::span<const std::string> groups,
           const SiteOffer& offer) {
    Router{rules, job, groups, offer}.route();
}

std::vector<std::string> idle_options(const Rules& rules, const JobSpec& job) {
    std::vector<std::string> options;
    if (rules.queues.empty() && !job.queue.empty() && job.queue != only_partition)
        options.emplace_back(queue_kind.option);
    if (rules.levels.empty() && !job.level.empty()) options.emplace_back(level_kind.option);
    if (rules.accounts.empty() && !job.account.empty()) options.emplace_back("account");
    return options;
}

}  // namespace tercet

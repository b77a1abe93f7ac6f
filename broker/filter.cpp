#include "broker/filter.h"

#include <algorithm>

#include "broker/filter_format.h"
#include "common/error.h"
#include "common/log.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr std::size_t max_waiting = 2048;
constexpr std::size_t max_waiting_bytes = 512 << 20;
/// One user may have this part of either.
constexpr std::size_t users_share = 4;
constexpr std::size_t refusals_remembered = 256;
constexpr std::size_t message_bytes_shown = 4096;

Refusal busy() {
    return {false, "The site's submission filter is too busy to look at the job.\nTry again soon."};
}

Refusal broken(const std::string& path, const std::string& trouble) {
    log::error(fmt::format("The filter {} {}", path, printable(trouble)));
    return {false, fmt::format("The site's submission filter {}\nTell the administrator, who has "
                               "set it with site.filter.",
                               trouble)};
}

Refusal refused(const CommandResult& result) {
    std::vector<std::string> lines;
    const std::string said = result.errors.substr(0, message_bytes_shown);
    for (const std::string_view line : split(said, '\n')) {
        if (!trim(line).empty()) lines.push_back(printable(line));
    }
    if (lines.empty()) {
        lines.push_back(fmt::format("it {}, and gave no reason.\nAsk the administrator.",
                                    exit_reason(result.status)));
    }
    return {true, "The site's filter refuses the job: " + join(lines, "\n")};
}

}  // namespace

bool Filter::takes_as_repeat(const std::string& key, const ReturnAddress& sender) {
    for (auto* cases : {&running_, &waiting_}) {
        for (Case& each : *cases) {
            if (each.proposal.key != key) continue;
            each.proposal.sender = sender;
            return true;
        }
    }
    return false;
}

void Filter::add(Proposal proposal, const std::string& path, Duration timeout, Instant now) {
    for (const auto& [key, refusal] : recent_refusals_) {
        if (key == proposal.key) return ruled_.push_back({std::move(proposal), refusal});
    }
    const std::size_t bytes =
        bytes_in(proposal.spec) + proposal.script.size() + proposal.environment.size();
    Case newcomer{std::move(proposal), {.path = path, .timeout = timeout}, now + max_wait, bytes};
    if (!has_room(newcomer)) return ruled_.push_back({std::move(newcomer.proposal), busy()});
    waiting_.push_back(std::move(newcomer));
}

bool Filter::has_room(const Case& newcomer) const {
    const auto fits = [&](std::size_t part, auto counts) {
        std::size_t cases = 1;
        std::size_t bytes = newcomer.bytes;
        for (const Case& each : waiting_) {
            if (!counts(each.proposal.owner.user.uid)) continue;
            ++cases;
            bytes += each.bytes;
        }
        return cases <= max_waiting / part && bytes <= max_waiting_bytes / part;
    };
    return fits(1, [](std::uint32_t) { return true; }) && fits(users_share, [&](std::uint32_t uid) {
               return uid == newcomer.proposal.owner.user.uid;
           });
}

std::vector<Filter::Ruled> Filter::poll(Instant now) {
    running_.remove_if([&](Case& each) {
        const std::optional<CommandResult> result = each.run->poll(now);
        if (result) rule(std::move(each.proposal), each.command.path, *result);
        return result.has_value();
    });
    start_next(now);
    for (; !waiting_.empty() && waiting_.front().give_up_at <= now; waiting_.pop_front())
        ruled_.push_back({std::move(waiting_.front().proposal), busy()});
    return std::exchange(ruled_, {});
}

void Filter::start_next(Instant now) {
    const auto load = [&](const Case& waiter) {
        return std::ranges::count(running_, waiter.proposal.owner.user.uid,
                                  [](const Case& each) { return each.proposal.owner.user.uid; });
    };
    while (!waiting_.empty() && running_.size() < max_running) {
        const auto next = std::ranges::min_element(waiting_, {}, load);
        if (std::cmp_greater_equal(load(*next), max_running_for_user)) return;
        Command command = next->command;
        command.input = filter_input(next->proposal);
        next->run = start_(command, now);
        running_.splice(running_.end(), waiting_, next);
    }
}

void Filter::rule(Proposal proposal, const std::string& path, const CommandResult& result) {
    std::optional<Refusal> refusal;
    if (!result.trouble.empty()) {
        refusal = broken(path, result.trouble + ".");
    } else if (result.status != 0) {
        refusal = refused(result);
    } else {
        try {
            proposal.spec = filtered(proposal, result.output);
        } catch (const InputError& error) {
            refusal = broken(path, fmt::format("gave a wrong answer: {}", error.what()));
        }
    }
    if (refusal) recent_refusals_.emplace_back(proposal.key, *refusal);
    if (recent_refusals_.size() > refusals_remembered) recent_refusals_.pop_front();
    ruled_.push_back({std::move(proposal), std::move(refusal)});
}

Instant Filter::next_poll() const {
    Instant next = waiting_.empty() ? never : waiting_.front().give_up_at;
    for (const Case& each : running_) next = std::min(next, each.run->deadline());
    return next;
}

}  // namespace tercet

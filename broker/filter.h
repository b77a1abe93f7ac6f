// Takes proposals through the site's filter, a few at a time. None is on record meanwhile: after a
// crash their callers repeat them.
#pragma once

#include <deque>
#include <list>
#include <vector>

#include "broker/commands.h"
#include "broker/proposal.h"

namespace tercet {

class Filter {
public:
    static constexpr std::size_t max_running = 8;
    /// So that one user's slow cases leave room for others.
    static constexpr std::size_t max_running_for_user = 6;
    /// With the default timeout, this ends before a client gives up.
    static constexpr Duration max_wait = 15s;

    struct Ruled {
        Proposal proposal;  ///< With the filter's changes.
        std::optional<Refusal> refusal;
    };

    explicit Filter(StartCommand start) : start_(std::move(start)) {}

    /// If the filter has it already, this only says where the answer is to go.
    bool takes_as_repeat(const std::string& key, const ReturnAddress& sender);
    void add(Proposal proposal, const std::string& path, Duration timeout, Instant now);
    std::vector<Ruled> poll(Instant now);
    Instant next_poll() const;

private:
    struct Case {
        Proposal proposal;
        Command command;
        Instant give_up_at;
        std::size_t bytes = 0;
        std::unique_ptr<CommandRun> run;
    };

    bool has_room(const Case& newcomer) const;
    void start_next(Instant now);
    void rule(Proposal proposal, const std::string& path, const CommandResult& result);

    StartCommand start_;
    std::list<Case> waiting_;
    std::list<Case> running_;
    std::vector<Ruled> ruled_;
    /// By key, for a repeat that crossed its answer. What was accepted is found in the store.
    std::deque<std::pair<std::string, Refusal>> recent_refusals_;
};

}  // namespace tercet

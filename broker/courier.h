// Hands notices to the site's notify command, a few at a time. Each stays on record until the
// command has succeeded, so it goes at least once.
#pragma once

#include <list>

#include "broker/commands.h"
#include "broker/notices.h"

namespace tercet {

class Courier {
public:
    static constexpr std::size_t max_running = 4;
    /// With waits that grow from a second to an hour, these take over a day.
    static constexpr std::uint32_t max_tries = 32;

    Courier(Database& database, StartCommand start)
        : database_(database), start_(std::move(start)) {}

    void add(const Notice& notice);
    /// With no `path`, it starts nothing. It may commit, so the store must be consistent. Returns
    /// when it next has something to do.
    Instant poll(const std::string& path, Duration timeout, Moment now);

private:
    struct Delivery {
        std::uint64_t serial = 0;
        JobId submission;
        std::uint32_t tries = 0;
        std::unique_ptr<CommandRun> run;
    };

    void start_due(const std::string& path, Duration timeout, Moment now);
    void finish(const Delivery& delivery, const CommandResult& result, TimePoint now);

    Database& database_;
    StartCommand start_;
    std::list<Delivery> running_;
    /// Until then the store has nothing that could start.
    Instant look_at_;
    bool has_new_ = false;  ///< A notice that may not be committed yet.
};

}  // namespace tercet

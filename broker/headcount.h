// Bounds how many unfinished submissions each user has, and so the memory that they take at sites.
#pragma once

#include <map>

#include "common/store/database.h"
#include "common/time.h"

namespace tercet {

class Headcount {
public:
    explicit Headcount(Database& database) : database_(database) {}

    /// Counts a new one, unless it is one too many.
    bool admits(std::uint32_t uid, std::int32_t limit, Instant now);

private:
    /// Ends are not followed. They are looked up when this says that the limit is reached.
    struct Count {
        std::uint64_t at_most = 0;
        Instant recount_at = Instant::min();
    };

    Database& database_;
    std::map<std::uint32_t, Count> counts_;
};

}  // namespace tercet

// Launches that came before there was room for them. They are not claimed, so to the site's records
// they are still on their way.
#pragma once

#include <deque>
#include <vector>

#include "bus/node_messages.h"

namespace tercet {

class Anteroom {
public:
    /// The site expected it to start within a third of this. It may now do better elsewhere.
    static constexpr Duration patience = 100ms;

    void add(Launch launch, Instant now);
    /// The first, if it fits in free cores.
    std::optional<Launch> take_if_fits(const NodeLoad& room);
    bool remove(AttemptId attempt);
    std::vector<AttemptId> take_all();

    bool empty() const { return waiting_.empty(); }
    bool has(AttemptId attempt) const;
    /// When the first has waited for long enough.
    Instant next_expiry() const { return empty() ? never : waiting_.front().until; }
    /// Whether over half of what it had when the last came is left.
    bool is_well_stocked() const { return 2 * waiting_.size() > stocked_; }
    void set_aside_from(NodeLoad& load) const;

private:
    struct Waiting {
        Launch launch;
        Instant until;
    };

    std::deque<Waiting> waiting_;
    std::size_t stocked_ = 0;
};

}  // namespace tercet

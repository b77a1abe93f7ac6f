// A site's end of its link to the broker: directives come down, each once and in order, and reports
// go up.
#pragma once

#include "bus/broker_feed.h"
#include "bus/link.h"
#include "common/store/site_pruner.h"

namespace tercet {

class BrokerTie {
public:
    /// While the site was away, users may have cancelled or held the very jobs that are next. So
    /// its queue waits until it has caught up with the broker, or this long if that does not come.
    static constexpr Duration catch_up_patience = 3s;

    /// What the site does with the broker's orders.
    struct Site {
        JobStore& jobs;
        std::function<std::uint64_t()> applied;
        std::function<void(std::uint64_t)> set_applied;
        std::function<void(Submission, Moment)> on_submission;
        std::function<Verdict(const Control&, Moment)> on_control;
        /// It is to start no job before then.
        std::function<void(Instant)> pause;
    };

    BrokerTie(std::string name, std::uint64_t seed, Post& post, Site site);

    void receive(Frame frame, Moment now);
    void tick(Moment now);
    /// Sends the report that is due, if any. Returns when it next needs a turn.
    Instant report(const BrokerFeed::Source& source, Instant now);
    /// Old records, as far as the broker has them. Returns when to go on.
    Instant prune(const HistoryConfig& config, Moment now) {
        return pruner_.prune(config, feed_.mirrored(), now);
    }

private:
    void on_events(LinkEvents events, Moment now);
    void on_orders(SiteOrders& orders, Moment now);

    Uplink link_;
    Site site_;
    BrokerFeed feed_;
    SitePruner pruner_;
    /// The latest directive that the broker had issued when this link began.
    std::optional<std::uint64_t> backlog_;
};

}  // namespace tercet

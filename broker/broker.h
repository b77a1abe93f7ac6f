// The broker's decider: it issues ids, chooses sites, and follows each site's progress through the
// numbered directives that it was given. Events and time in, actions out; no I/O.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bus/site_messages.h"
#include "common/config.h"
#include "common/privacy.h"

namespace tercet {

/// How far a site and the broker have got with each other.
struct SiteProgress {
    std::uint64_t issued = 0;    ///< The number of its latest directive.
    std::uint64_t applied = 0;   ///< The latest directive that it has committed.
    std::uint64_t mirrored = 0;  ///< The revision up to which we have its jobs.
    JobId first_free_id;         ///< A member used the ids below this before it joined.
};

/// What the broker keeps on record about a site.
struct SiteRecord : SiteProgress {
    std::string name;
    SiteOffer offer;
    std::uint32_t number = 0;  ///< As it is enrolled. 0 for one of the broker's own.
    std::uint64_t epoch = 0;
    std::uint64_t offer_edition = 1;  ///< Counts its changes since the broker started.

    bool is_member() const { return number != 0; }
};

/// Names a call whose answer has to wait for sites.
using Ticket = Id<struct TicketTag, std::uint64_t>;

struct BrokerOutbox {
    struct Addressed {
        std::string site;
        Directive directive;
    };
    /// Orders to send, with the directives after `after`, up to and including `through`.
    struct Dispatch {
        std::string site;
        std::uint64_t after = 0;
        std::uint64_t through = 0;
        std::uint64_t mirrored = 0;
        std::uint64_t sync = 0;
        std::uint64_t issued = 0;
        bool wants_status = false;
        std::uint32_t number = 0;
        std::uint64_t epoch = 0;
    };
    struct Answer {
        Ticket ticket;
        std::vector<Verdict> verdicts;
        std::vector<std::string> silent_sites;
    };

    // To record:
    std::vector<Addressed> directives;
    std::vector<Job> jobs;
    std::map<std::string, SiteProgress> sites;
    std::map<std::string, SiteOffer> offers;
    // To send:
    std::vector<Dispatch> dispatches;
    std::vector<Answer> answers;
};

/// For an order that its site has not answered.
Verdict until_ruled(const std::string& site, const std::string& label);

class Broker {
public:
    /// A site gets at most this many directives before it acknowledges any.
    static constexpr std::uint64_t window = 512;
    /// A call waits this long for a site, and is then answered from what is on record.
    static constexpr Duration sync_patience = 2s;

    /// With more, a site's turns are too long for a question about one job to wait for.
    static constexpr std::size_t nodes_of_a_quick_site = 1000;

    struct Order {
        std::string site;
        Control control;
    };

    /// It issues ids from `next_id` on, and has the issuer's number of that.
    Broker(JobId next_id, std::vector<SiteRecord> sites);

    /// For the jobs that are considered from now on.
    void reconfigure(const SiteConfig& own, bool has_batch_system);

    void add_site(SiteRecord record);
    void remove_site(const std::string& name);
    /// Null if there is none.
    const SiteRecord* site(const std::string& name) const;
    std::vector<std::string> site_names() const;
    /// Whether it has reported on its present link.
    bool is_up(const std::string& name) const;
    /// Whether there is more to it than one site of its own.
    bool is_grid() const;

    /// The job that `spec` would make at a site, with no id. Throws an InputError if the site could
    /// not run it, or if our rules refuse it there. A member applies its own later.
    Submission consider(const std::string& site, JobSpec spec, const Viewer& owner,
                        Moment now) const;
    /// Returns the first.
    JobId issue_ids(std::uint32_t count);
    /// Gives a job that has been considered its id.
    JobId on_submit(Submission job, BrokerOutbox& out);
    /// Hands a job that has its id, and no other owner, to its site.
    void send(Submission job, BrokerOutbox& out);
    /// For an order that nobody waits for. Returns the number of its directive.
    std::uint64_t on_order(Order order, BrokerOutbox& out);
    /// Answered with a verdict for each order.
    Ticket on_control(const std::vector<Order>& orders, Moment now, BrokerOutbox& out);
    /// Answered when the records hold all that the sites know now.
    Ticket on_sync(Moment now);

    /// Whether to answer for one of its jobs from the records as they are. That is so for a large
    /// site that keeps up, since it reports each change unasked. It is sounded meanwhile, under a
    /// ticket that is nobody's.
    bool trusts_records_of(const std::string& name, Moment now);

    void on_site_up(const std::string& name);
    void on_site_down(const std::string& name);
    /// Throws an Error, and changes nothing, if the site's records and ours are not of one history.
    void on_report(const std::string& name, SiteReport report, BrokerOutbox& out);

    /// Sends what the windows allow, and answers the calls that are ready or out of time. Returns
    /// when the next one runs out.
    Instant settle(Moment now, BrokerOutbox& out);

private:
    struct Site {
        SiteRecord record;
        SiteOffer sample;  ///< Of its offer, for small jobs.
        bool is_up = false;
        bool has_reported = false;  ///< On this link. Until then we do not know what to send.
        bool owes_ack = false;
        std::uint64_t sent = 0;
        std::uint64_t sync_sent = 0;
        std::uint64_t synced = 0;
        bool is_stalled = false;
        /// It has let a call run out. Such a member is not waited for again.
        bool is_late = false;
    };
    struct Awaited {
        std::string site;
        std::uint64_t directive = 0;
        Verdict verdict;
    };
    struct WaitingCall {
        Instant expires;
        std::vector<Awaited> rulings;
    };

    std::uint64_t direct(const std::string& name, Directive directive, BrokerOutbox& out);
    static void take_offer(Site& site, SiteOffer offer, BrokerOutbox& out);
    void dispatch(Site& site, BrokerOutbox& out) const;

    JobId next_id_;
    std::uint64_t issuer_;
    SharedRules rules_;
    StagingConfig staging_;
    bool has_batch_system_ = false;
    std::map<std::string, Site> sites_;
    /// Tickets count up, and double as the sync numbers that sites send back.
    Ticket last_ticket_;
    std::map<Ticket, WaitingCall> waiting_;
};

}  // namespace tercet

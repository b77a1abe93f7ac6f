#include "bus/broker_tie.h"

#include "common/log.h"

namespace tercet {

BrokerTie::BrokerTie(std::string name, std::uint64_t seed, Post& post, Site site)
    : link_(std::move(name), seed, post), site_(std::move(site)), pruner_(site_.jobs.database()) {}

void BrokerTie::receive(Frame frame, Moment now) {
    on_events(link_.receive(std::move(frame), now.steady), now);
}

void BrokerTie::tick(Moment now) {
    on_events(link_.tick(now.steady), now);
}

Instant BrokerTie::report(const BrokerFeed::Source& source, Instant now) {
    if (!link_.is_up()) return link_.next_tick();
    if (auto news = feed_.poll(source, now)) link_.send(std::move(*news));
    return std::min(link_.next_tick(), feed_.next_poll());
}

void BrokerTie::on_events(LinkEvents events, Moment now) {
    for (auto& [kind, peer, body] : events) {
        if (kind != LinkEvent::Kind::message) {
            log::info(kind == LinkEvent::Kind::up ? "Joined the broker." : "Lost the broker.");
            feed_ = {};
            backlog_.reset();
        } else if (auto* orders = std::get_if<SiteOrders>(&body)) {
            on_orders(*orders, now);
        }
    }
}

void BrokerTie::on_orders(SiteOrders& orders, Moment now) {
    feed_.on_orders(orders);
    for (const Content& content : orders.contents) site_.jobs.add(content);
    std::uint64_t applied = site_.applied();
    for (auto& [number, submission, control] : orders.directives) {
        if (number != applied + 1) continue;
        applied = number;
        if (submission) site_.on_submission(std::move(*submission), now);
        if (control) feed_.add({number, site_.on_control(*control, now)});
    }
    site_.set_applied(applied);
    if (!backlog_) backlog_ = orders.issued;
    site_.pause(applied < *backlog_ ? now.steady + catch_up_patience : now.steady);
}

}  // namespace tercet

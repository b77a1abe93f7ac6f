#include "bus/link.h"

#include <algorithm>

namespace tercet {
namespace {

const Route upwards;

}  // namespace

Channel::Channel(Route route, std::string peer, Session session, Instant now, Duration patience,
                 Duration interval)
    : route_(std::move(route)),
      peer_(std::move(peer)),
      session_(session),
      last_heard_(now),
      next_heartbeat_(now + interval),
      patience_(patience),
      interval_(interval),
      latest_(now) {}

void Channel::send(Body body, Post& post) {
    post.send(route_, {.kind = FrameKind::data,
                       .peer = peer_,
                       .session = session_,
                       .number = ++sent_,
                       .body = std::move(body),
                       .stamp = latest_,
                       .echo = their_stamp_});
}

bool Channel::receive(Frame frame, Instant now, LinkEvents& events) {
    if (frame.number <= received_) return true;
    if (frame.number > received_ + 1) return false;
    received_ = frame.number;
    last_heard_ = latest_ = now;
    their_stamp_ = frame.stamp;
    confirmed_at_ = std::min(frame.echo, now);
    clock_offset_.on_frame(frame.stamp, frame.echo, now);
    if (!std::holds_alternative<std::monostate>(frame.body)) {
        events.push_back({LinkEvent::Kind::message, peer_, std::move(frame.body)});
    }
    return true;
}

bool Channel::tick(Instant now, Post& post) {
    latest_ = now;
    if (now < next_heartbeat_) return true;
    next_heartbeat_ = now + interval_;
    send({}, post);
    return now - last_heard_ < patience_;
}

Uplink::Uplink(std::string name, std::uint64_t seed, Post& post)
    : name_(std::move(name)), number_(seed), post_(post) {}

void Uplink::send(Body body) {
    if (channel_) channel_->send(std::move(body), post_);
}

LinkEvents Uplink::receive(Frame frame, Instant now) {
    LinkEvents events;
    if (!channel_) {
        if (frame.kind != FrameKind::welcome || frame.session.lower != number_) return events;
        const Duration longest = silence_limit / heartbeats_in_patience;
        const Duration asked{std::min<std::uint64_t>(frame.number, longest.count())};
        channel_.emplace(upwards, name_, frame.session, now, silence_limit,
                         std::max(asked, heartbeat_interval));
        channel_->on_welcome(frame.stamp);
        send({});
        events.push_back({LinkEvent::Kind::up, name_});
    } else if (frame.kind == FrameKind::reset) {
        if (frame.session == channel_->session() || frame.session == Session{})
            hang_up(now, events);
    } else if (frame.kind == FrameKind::data && frame.session == channel_->session()) {
        if (!channel_->receive(std::move(frame), now, events)) hang_up(now, events);
    }
    return events;
}

LinkEvents Uplink::tick(Instant now) {
    LinkEvents events;
    if (channel_ && !channel_->tick(now, post_)) hang_up(now, events);
    if (!channel_ && now >= next_hello_) {
        post_.send(upwards, {.kind = FrameKind::hello, .peer = name_, .session = {number_}});
        next_hello_ = now + std::min<Duration>(100ms * ++hellos_, heartbeat_interval);
    }
    return events;
}

void Uplink::hang_up(Instant now, LinkEvents& events) {
    channel_.reset();
    ++number_;
    hellos_ = 0;
    next_hello_ = now;
    events.push_back({LinkEvent::Kind::down, name_});
}

Downlinks::Downlinks(std::vector<std::string> peers, std::uint64_t seed, Post& post,
                     Duration patience)
    : patience_(patience), number_(seed), post_(post) {
    for (std::string& name : peers) peers_[std::move(name)];
}

LinkEvents Downlinks::remove(const std::string& peer) {
    LinkEvents events;
    if (auto entry = peers_.extract(peer)) hang_up(peer, entry.mapped(), events);
    return events;
}

const Route* Downlinks::route_of(const std::string& peer) const {
    return is_up(peer) ? &peers_.at(peer).channel->route() : nullptr;
}

Duration Downlinks::clock_correction(const std::string& peer, TimePoint epoch, Moment now) {
    const auto found = peers_.find(peer);
    if (found == peers_.end()) return {};
    std::optional<Channel>& channel = found->second.channel;
    return channel ? channel->clock_offset().correction(epoch, now) : Duration{};
}

bool Downlinks::is_up(const std::string& peer) const {
    const auto found = peers_.find(peer);
    return found != peers_.end() && found->second.channel;
}

void Downlinks::send(const std::string& peer, Body body) {
    const auto found = peers_.find(peer);
    if (found == peers_.end()) return;
    std::optional<Channel>& channel = found->second.channel;
    if (!channel) return;
    channel->note_time(latest_);
    channel->send(std::move(body), post_);
}

LinkEvents Downlinks::receive(const Route& route, Frame frame, Instant now) {
    LinkEvents events;
    if (frame.kind == FrameKind::probe) {
        // ZeroMQ sends this on each new connection. Whatever session its sender had is gone, and
        // saying so now saves the wait for its next heartbeat.
        post_.send(route, {.kind = FrameKind::reset});
        return events;
    }
    const auto found = peers_.find(frame.peer);
    if (found == peers_.end()) return events;

    Peer& peer = found->second;
    if (frame.kind == FrameKind::hello) {
        if (!peer.offered || peer.offered->lower != frame.session.lower) {
            peer.offered = Session{frame.session.lower, ++number_};
            peer.offered_interval = interval();
        }
        post_.send(route, {.kind = FrameKind::welcome,
                           .session = *peer.offered,
                           .number = static_cast<std::uint64_t>(peer.offered_interval.count()),
                           .stamp = now});
    } else if (frame.kind == FrameKind::data) {
        on_data(peer, route, std::move(frame), now, events);
    }
    return events;
}

void Downlinks::on_data(Peer& peer, const Route& route, Frame frame, Instant now,
                        LinkEvents& events) {
    const std::string name = frame.peer;
    if (frame.session == peer.offered) {
        hang_up(name, peer, events);
        peer.offered.reset();
        peer.channel.emplace(route, name, frame.session, now, patience_, peer.offered_interval);
        due_.emplace(peer.channel->next_tick(), name);
        routes_.emplace(route, name);
        events.push_back({LinkEvent::Kind::up, name});
    }
    if (!peer.channel || frame.session != peer.channel->session()) {
        post_.send(route, {.kind = FrameKind::reset, .session = frame.session});
    } else if (!peer.channel->receive(std::move(frame), now, events)) {
        hang_up(name, peer, events);
    }
}

LinkEvents Downlinks::on_unreachable(const Route& route) {
    LinkEvents events;
    for (auto link = routes_.lower_bound({route, {}});
         link != routes_.end() && link->first == route;) {
        const std::string name = link++->second;
        hang_up(name, peers_.at(name), events);
    }
    return events;
}

LinkEvents Downlinks::tick(Instant now) {
    latest_ = now;
    LinkEvents events;
    while (!due_.empty() && due_.begin()->first <= now) {
        auto entry = due_.extract(due_.begin());
        auto& [name, peer] = *peers_.find(entry.value().second);
        if (peer.channel.value().tick(now, post_)) {
            entry.value().first = peer.channel->next_tick();
            due_.insert(std::move(entry));
        } else {
            hang_up(name, peer, events);
        }
    }
    return events;
}

Instant Downlinks::next_tick() const {
    // With many links, a turn is better spent on several.
    const Duration slack = std::ssize(due_) > heartbeats_a_second / 10 ? 5ms : 0ms;
    return due_.empty() ? never : due_.begin()->first + slack;
}

Duration Downlinks::interval() const {
    const Duration even = Duration{1s} * std::ssize(peers_) / heartbeats_a_second;
    return std::max(heartbeat_interval, std::min(even, patience_ / heartbeats_in_patience));
}

void Downlinks::hang_up(const std::string& name, Peer& peer, LinkEvents& events) {
    if (!peer.channel) return;
    post_.send(peer.channel->route(),
               {.kind = FrameKind::reset, .session = peer.channel->session()});
    due_.erase({peer.channel->next_tick(), name});
    routes_.erase({peer.channel->route(), name});
    peer.channel.reset();
    events.push_back({LinkEvent::Kind::down, name});
}

}  // namespace tercet

// A link joins a daemon to the one above it, over a network that may lose, repeat or reorder
// frames. Like the deciders, both of its ends are pure.
//
// The lower end says hello, the upper end welcomes it, and from then on data frames are numbered.
// Within that session each end gets the other's messages in order, once, and with none missing.
// Nothing is sent twice: a gap or a long silence ends the session, and the next one begins with the
// daemons reconciling. A lost frame, a partition and a crash so share one way back.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bus/clock_offset.h"
#include "bus/post.h"

namespace tercet {

inline constexpr Duration heartbeat_interval = 1s;
inline constexpr Duration silence_limit = 15s;
/// An upper end with more links than this spaces their heartbeats out, and says so in its welcome.
inline constexpr int heartbeats_a_second = 2000;
/// It still leaves room for so many before a link counts as silent.
inline constexpr int heartbeats_in_patience = 3;

struct LinkEvent {
    enum class Kind { up, down, message };

    Kind kind = Kind::up;
    std::string peer;
    Body body;
};
using LinkEvents = std::vector<LinkEvent>;

/// What both ends do within a session.
class Channel {
public:
    Channel(Route route, std::string peer, Session session, Instant now, Duration patience,
            Duration interval);

    const Route& route() const { return route_; }
    const Session& session() const { return session_; }

    void send(Body body, Post& post);
    /// False if a frame before this one is missing.
    bool receive(Frame frame, Instant now, LinkEvents& events);
    /// It stamps the frames from now on.
    void note_time(Instant now) { latest_ = std::max(latest_, now); }
    /// Sends a heartbeat if one is due. False if the other end has fallen silent.
    bool tick(Instant now, Post& post);
    Instant next_tick() const { return next_heartbeat_; }
    /// The other end has heard from us at this time of ours, or later.
    Instant confirmed_at() const { return confirmed_at_; }
    /// Has the first frame echo the welcome, so that the upper end can compare clocks at once.
    void on_welcome(Instant stamp) { their_stamp_ = stamp; }
    ClockOffset& clock_offset() { return clock_offset_; }

private:
    Route route_;
    std::string peer_;
    Session session_;
    std::uint64_t sent_ = 0;
    std::uint64_t received_ = 0;
    Instant last_heard_;
    Instant next_heartbeat_;
    Duration patience_;
    Duration interval_;
    Instant latest_;  ///< Time that we have been told, which stamps our frames.
    Instant their_stamp_;
    Instant confirmed_at_;
    ClockOffset clock_offset_;
};

/// The lower end.
class Uplink {
public:
    /// `seed` must differ each time that the daemon starts.
    Uplink(std::string name, std::uint64_t seed, Post& post);

    bool is_up() const { return channel_.has_value(); }
    /// See Channel. Unlike a frame's arrival, this cannot be made to look recent by a delay.
    Instant confirmed_at() const { return channel_ ? channel_->confirmed_at() : Instant{}; }
    /// Drops `body` while the link is down.
    void send(Body body);
    LinkEvents receive(Frame frame, Instant now);
    LinkEvents tick(Instant now);
    Instant next_tick() const { return channel_ ? channel_->next_tick() : next_hello_; }

private:
    void hang_up(Instant now, LinkEvents& events);

    std::string name_;
    std::uint64_t number_;
    Post& post_;
    std::optional<Channel> channel_;
    Instant next_hello_;
    std::int32_t hellos_ = 0;
};

/// The upper ends of all the links to one daemon.
class Downlinks {
public:
    Downlinks(std::vector<std::string> peers, std::uint64_t seed, Post& post,
              Duration patience = silence_limit);

    void add(const std::string& peer) { peers_[peer]; }
    LinkEvents remove(const std::string& peer);
    bool is_up(const std::string& peer) const;
    /// For frames that go beside the link. Null while that is down.
    const Route* route_of(const std::string& peer) const;
    /// See ClockOffset. 0 while the link is down.
    Duration clock_correction(const std::string& peer, TimePoint epoch, Moment now);

    /// Drops `body` while that link is down.
    void send(const std::string& peer, Body body);
    LinkEvents receive(const Route& route, Frame frame, Instant now);
    LinkEvents on_unreachable(const Route& route);
    LinkEvents tick(Instant now);
    Instant next_tick() const;

private:
    struct Peer {
        /// Welcomed but not yet used, so that a stray old hello cannot end the session in force.
        std::optional<Session> offered;
        Duration offered_interval{};
        std::optional<Channel> channel;
    };

    void on_data(Peer& peer, const Route& route, Frame frame, Instant now, LinkEvents& events);
    void hang_up(const std::string& name, Peer& peer, LinkEvents& events);

    Duration interval() const;

    std::map<std::string, Peer> peers_;
    /// The links that are up, by their next heartbeats and by their routes.
    std::set<std::pair<Instant, std::string>> due_;
    std::set<std::pair<Route, std::string>> routes_;
    Instant latest_;
    Duration patience_;
    std::uint64_t number_;
    Post& post_;
};

}  // namespace tercet

// The one kind of thing that travels on a ZeroMQ socket.
#pragma once

#include <string>
#include <variant>

#include "bus/client_messages.h"
#include "bus/grid_messages.h"
#include "bus/node_messages.h"
#include "bus/policy_messages.h"
#include "bus/site_messages.h"
#include "bus/thread_messages.h"

namespace tercet {

inline constexpr std::uint16_t protocol_version = 1;
/// A frame that has this much is sent, and further jobs go in the next.
inline constexpr std::size_t full_frame_bytes = 4 << 20;
/// ZeroMQ hangs up on a larger one for good. This leaves room for the largest job after a full
/// frame.
inline constexpr std::size_t max_frame_bytes =
    2 * (full_frame_bytes + max_script_bytes + max_environment_bytes + max_spec_bytes);

/// No body at all makes a heartbeat.
using Body =
    std::variant<std::monostate, Refusal, SubmitCall, SubmitReply, ControlCall, ControlReply,
                 JobsCall, JobsReply, WaitCall, WaitReply, SyncCall, SyncReply, NodesCall,
                 NodesReply, TraceCall, TraceReply, SiteOrders, SiteReport, NodeOrders, NodeReport,
                 ClearCall, WhyCall, WhyReply, PredictCall, PredictReply, PrimeCall, PrimeReply,
                 AdminCall, AdminReply, JoinedCall, JoinedReply, UpdateCall, RulesCall, RulesReply,
                 DiagCall, DiagReply, ReloadCall, ReloadReply, QuoteCall, QuoteReply, SitesCall,
                 SitesReply, GridCall, GridReply, ThreadReport, ThreadReceipt, StepCall>;

/// Of a call. The others are for a site or an agent.
inline bool is_for_broker(const Body& call) {
    if (const auto* diag = std::get_if<DiagCall>(&call)) return diag->is_for_broker;
    if (const auto* reload = std::get_if<ReloadCall>(&call)) return reload->is_for_broker;
    return std::holds_alternative<UpdateCall>(call) || std::holds_alternative<SubmitCall>(call) ||
           std::holds_alternative<ControlCall>(call) || std::holds_alternative<JobsCall>(call) ||
           std::holds_alternative<WaitCall>(call) || std::holds_alternative<SyncCall>(call) ||
           std::holds_alternative<SitesCall>(call) || std::holds_alternative<GridCall>(call) ||
           std::holds_alternative<StepCall>(call);
}

/// link.h explains the first five.
enum class FrameKind { probe, hello, welcome, reset, data, call, reply };

/// One life of a link: each end picks a number that it never uses again.
struct Session {
    std::uint64_t lower = 0;
    std::uint64_t upper = 0;

    bool operator==(const Session&) const = default;
};

struct Frame {
    std::uint16_t version = protocol_version;
    FrameKind kind = FrameKind::probe;
    std::string peer;  ///< On a link, the name of its lower end.
    Session session;
    /// Counts data within a session, and pairs a reply with its call. In a welcome, the
    /// microseconds between heartbeats.
    std::uint64_t number = 0;
    Body body;
    /// On a link: its sender's clock, and the latest such reading that it has had of the other's.
    Instant stamp;
    Instant echo;
    /// On a call that is passed upwards: whose it is, and the way back.
    std::optional<User> voucher;
    std::vector<std::string> path;
    std::string site;  ///< On a call that the broker is to put to that site.
};

}  // namespace tercet

// How an agent and its shepherds talk.
//
// A shepherd is handed each attempt over a socket. From then on, all that matters is in the claim
// (host/claim.h), and either side only nudges the other to read it: the agent with a signal, the
// shepherd through a named pipe. A new agent can so take over with no handshake at all.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <string_view>

namespace tercet::shepherd {

/// The descriptors that a shepherd is started with, after the standard three.
inline constexpr int errands_fd = 3;
inline constexpr int doorbell_fd = 4;
/// The job reaches these two as /proc/SHEPHERD/fd/N.
inline constexpr int hooks_fd = 5;
inline constexpr int page_fd = 6;

/// The descriptors that come with each attempt. A command has no script.
enum ParcelFd : std::uint8_t { claim, errand, page, script };

/// Harmless to a process that has come by a dead shepherd's pid.
inline constexpr int poke_signal = SIGWINCH;

/// A shepherd that is started with arguments only probes the node. It writes this to `errands_fd`,
/// or else what is wrong.
inline constexpr std::string_view all_is_well = "well";
/// Begins a verdict for which the node's jobs may be to blame.
inline constexpr std::string_view out_of_space = "there is no room in ";

/// In a pilot, scancel --signal reaches every process. What a shepherd starts gets the defaults
/// back.
inline constexpr std::array ignored_signals{SIGUSR1, SIGUSR2};

/// In a shepherd's own folder: its job's script, and an empty TMPDIR that it keeps for the next.
inline constexpr std::string_view script_file = "script";
inline constexpr std::string_view spare_folder = "spare-tmp";

/// What a shepherd writes to the doorbell.
struct Ring {
    std::uint64_t job = 0;
    std::uint64_t attempt = 0;
};

}  // namespace tercet::shepherd

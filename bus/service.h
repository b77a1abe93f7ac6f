// What a daemon is to its shell: a decider, joined to its store and its links.
#pragma once

#include "bus/post.h"

namespace tercet {

/// A service writes to its store and to the Post that it was made with, and commits and sends
/// nothing itself. It may throw at any point: the shell then makes a new one from the store.
class Service {
public:
    virtual ~Service() = default;

    /// To refuse the call, throw an InputError before changing anything.
    virtual void on_call(const Caller& /*caller*/, const ReturnAddress& /*sender*/, Body&& /*call*/,
                         Moment /*now*/) {}
    virtual void on_frame_from_below(const Route& /*route*/, Frame&& /*frame*/, Moment /*now*/) {}
    virtual void on_frame_from_above(Frame&& /*frame*/, Moment /*now*/) {}
    virtual void on_unreachable(const Route& /*route*/, Moment /*now*/) {}

    /// Acts on all that has come in. Returns when it needs a turn even if nothing more does.
    virtual Instant end_turn(Moment now) = 0;
};

}  // namespace tercet

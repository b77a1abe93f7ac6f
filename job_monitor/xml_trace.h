// Writes a workload's trace as XML, one job at a time. docs/traces.md describes the format.
#pragma once

#include <iosfwd>
#include <string_view>

#include "bus/client_messages.h"

namespace tercet {

class XmlTrace {
public:
    static constexpr int version = 1;

    XmlTrace(std::ostream& out, const NodesReply& site, TimePoint now);

    /// Writes an element for each task that `history` covers.
    void add(const Submission& submission, const JobHistory& history);
    void finish();

private:
    std::ostream& out_;
};

}  // namespace tercet

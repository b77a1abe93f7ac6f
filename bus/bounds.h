// A node's key, or a member's, lets it speak of itself alone, but its figures go into the sums and
// plans of the daemon above. These bring them into ranges in which nothing overflows, and leave a
// sound message as it is.
#pragma once

#include "bus/client_messages.h"
#include "bus/grid_messages.h"
#include "bus/node_messages.h"
#include "bus/site_messages.h"

namespace tercet {

void bound(NodeReport& report);
void bound(SiteReport& report);
void bound(QuoteReply& reply);
/// Likewise for an operator's log.
void bound(PrimeCall& call);

}  // namespace tercet

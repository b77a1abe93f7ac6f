// tercet-load puts a large machine's load on the installation in TERCET_HOME, as its owner.
#pragma once

#include "cli/command.h"

namespace tercet::load {

int nag(const Words& words);
int nodes(const Words& words);
int submit(const Words& words);

}  // namespace tercet::load

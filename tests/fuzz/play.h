// A play is what happens to a World, a step a line:
//
//     ada submit spec.geometry.tasks=4     a user sends a sample call, with edits
//     ada@member nodes                     likewise, for the broker to put to that site
//     forge nodeReport load.free=-1        the next such message of a node or a member is edited
//     wait 3                               seconds
//     restart 1                            a daemon is killed
//
// A line that makes no sense is passed over.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "bus/frame.h"

namespace tercet::fuzz {

enum class Scene { site, grid, forgery };

/// An empty body of each kind that can be forged, by name.
const std::map<std::string, Body>& forgeable();

/// Throws unless the daemons keep their promises. Only with `forgery` is anything forged.
void perform(std::string_view play, Scene scene);

/// Another play, a few changes away.
std::string vary(std::string_view play, Scene scene, unsigned seed);

}  // namespace tercet::fuzz

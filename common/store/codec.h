// Plain structs to and from Cap'n Proto.
#pragma once

#include <string>
#include <string_view>

#include "common/error.h"

namespace tercet {

class DecodeError : public Error {
public:
    using Error::Error;
};

/// Both exist for each type that a source file names in TERCET_CODEC (see mapping.h).
template <typename Value>
std::string encode(const Value& value);
/// Throws a DecodeError. `bytes` need not be aligned or trustworthy.
template <typename Value>
Value decode(std::string_view bytes);

}  // namespace tercet

// Cap'n Proto 0.9 counts on C++20 to reverse two comparisons, which compilers newer than it
// (clang-tidy's among them) rightly refuse to do. The build includes this before any of its
// headers.
#pragma once

#include <capnp/common.h>
#include <kj/string.h>

#if CAPNP_VERSION < 10000 && defined(__clang__)
namespace kj {

inline bool operator==(const char* left, const StringPtr& right) {
    return right.operator==(left);
}
inline bool operator!=(const char* left, const StringPtr& right) {
    return right.operator!=(left);
}

}  // namespace kj
#endif

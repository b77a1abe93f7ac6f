// What every function that stands in for another library's needs.
#pragma once

#include <cerrno>

/// Marks a function that the application calls in place of another library's.
#define TERCET_EXPORT extern "C" [[gnu::visibility("default")]]

namespace tercet::hooks {

/// Hides our own system calls from the application.
class KeepErrno {
public:
    KeepErrno() = default;
    KeepErrno(const KeepErrno&) = delete;
    KeepErrno& operator=(const KeepErrno&) = delete;
    ~KeepErrno() { errno = saved_; }

private:
    int saved_ = errno;
};

}  // namespace tercet::hooks

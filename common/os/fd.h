#pragma once

#include <utility>

#include <unistd.h>

namespace tercet::os {

/// Owns a file descriptor. Empty if made from a failed call's -1.
class Fd {
public:
    Fd() = default;
    explicit Fd(int fd) : fd_(fd) {}
    Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    Fd& operator=(Fd&& other) noexcept {
        Fd old{std::exchange(fd_, std::exchange(other.fd_, -1))};
        return *this;
    }
    ~Fd() {
        if (fd_ >= 0) ::close(fd_);
    }

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_ = -1;
};

}  // namespace tercet::os

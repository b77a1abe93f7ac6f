// The mask of new files' modes. It is the whole process's, so these are not for threads.
#pragma once

#include <sys/stat.h>

namespace tercet::os {

/// Sets the mask for as long as it lives.
class BorrowedUmask {
public:
    explicit BorrowedUmask(mode_t mask) : former_(::umask(mask)) {}
    BorrowedUmask(const BorrowedUmask&) = delete;
    BorrowedUmask& operator=(const BorrowedUmask&) = delete;
    ~BorrowedUmask() { ::umask(former_); }

    mode_t former() const { return former_; }

private:
    mode_t former_;
};

inline mode_t current_umask() {
    return BorrowedUmask{0}.former();
}

}  // namespace tercet::os

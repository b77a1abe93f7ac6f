// Makes and removes a node's claims. The files of those removed serve for the next, since making
// and removing a file costs several times as much as renaming it.
#pragma once

#include <deque>
#include <string>

#include "node_rm/host/claim.h"

namespace tercet {

class ClaimStock {
public:
    /// Removes the spare files that an earlier agent has left in `spool`.
    explicit ClaimStock(std::string spool);
    ClaimStock(const ClaimStock&) = delete;
    ClaimStock& operator=(const ClaimStock&) = delete;
    ~ClaimStock() { clear(); }

    /// As `Claim::create` and `Claim::remove`.
    Claim create(const std::string& path, const ClaimTerms& terms);
    void remove(const std::string& path);
    /// Removes the spare files.
    void clear();

private:
    std::string spool_;
    std::deque<std::string> spares_;
    std::uint64_t made_ = 0;
};

}  // namespace tercet

// Lets a site send a script or an environment to a node once for many launches. Both ends of a link
// keep one of these and use it for the same digests in the same order, so the site knows what the
// node holds without asking.
#pragma once

#include <algorithm>
#include <list>
#include <utility>

#include "common/submission.h"

namespace tercet {

template <typename Value>
class RecentContents {
public:
    /// What is kept for `digest`, from `make()` if it is not among the recent ones. The reference
    /// is good for `capacity - 1` more uses.
    template <typename Make>
    const Value& use(const Digest& digest, Make make) {
        const auto found = std::ranges::find(entries_, digest, &Entry::first);
        if (found != entries_.end()) {
            entries_.splice(entries_.begin(), entries_, found);
        } else {
            entries_.emplace_front(digest, make());
            if (entries_.size() > capacity) entries_.pop_back();
        }
        return entries_.front().second;
    }

private:
    using Entry = std::pair<Digest, Value>;
    static constexpr std::size_t capacity = 8;

    std::list<Entry> entries_;
};

}  // namespace tercet

#include "node_rm/host/claim_stock.h"

#include <cstdio>

#include <unistd.h>

#include "common/os/files.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr std::string_view spare_prefix = "spare-";
constexpr std::size_t most_spares = 128;

}  // namespace

ClaimStock::ClaimStock(std::string spool) : spool_(std::move(spool)) {
    for (const std::string& name : os::list_folder(spool_)) {
        if (name.starts_with(spare_prefix)) ::unlink(fmt::format("{}/{}", spool_, name).c_str());
    }
}

Claim ClaimStock::create(const std::string& path, const ClaimTerms& terms) {
    if (spares_.empty()) return Claim::create(path, terms);
    const std::string spare = std::move(spares_.front());
    spares_.pop_front();
    if (auto claim = Claim::create_from(spare, path, terms)) return std::move(*claim);
    ::unlink(spare.c_str());
    return Claim::create(path, terms);
}

void ClaimStock::remove(const std::string& path) {
    std::string spare = fmt::format("{}/{}{}", spool_, spare_prefix, ++made_);
    if (spares_.size() >= most_spares || ::rename(path.c_str(), spare.c_str()) != 0)
        return Claim::remove(path);
    spares_.push_back(std::move(spare));
    ::unlink(Claim::clearance_path(path).c_str());
}

void ClaimStock::clear() {
    for (const std::string& spare : spares_) ::unlink(spare.c_str());
    spares_.clear();
}

}  // namespace tercet

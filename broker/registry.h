// Whose keys a broker knows: its member sites', and its users' credentials.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "broker/guests.h"
#include "bus/grid_messages.h"
#include "common/enrolment.h"

namespace tercet {

/// Each change may be repeated, and throws an InputError before it changes anything.
class Registry {
public:
    static constexpr Duration default_lifetime = 24h * 7;
    static constexpr Duration default_renewable_for = 24h * 90;

    /// `own_key` is the broker's.
    Registry(Database& database, FindAccount find, std::string own_key);

    const Enrolment* enrolment_with(const std::string& key) const;
    const GridCredential* credential_with(const std::string& key) const;
    std::vector<MemberSite> members() const;
    std::vector<GridCredential> credentials() const;
    bool is_revoked(const std::string& holder) const {
        const auto found = credentials_.find(holder);
        return found != credentials_.end() && found->second.is_revoked;
    }

    MemberSite enrol(const GridCall& call, std::uint64_t epoch);
    /// False if it is no member, as when the call is a repeat.
    bool revoke_site(const std::string& name);

    void issue(const GridCall& call, TimePoint now);
    void renew(const GridCall& call, const Viewer& caller, TimePoint now);
    void revoke_credential(const std::string& name);

private:
    void require_unused(const std::string& key) const;
    std::uint32_t number_for(const GridCall& call, const std::string& key) const;
    std::uint32_t uid_for(const std::string& name) const;
    const GridCredential& credential_of(const std::string& name) const;
    void remember(const MemberSite& member);
    /// As it was last set by an operator.
    Duration renewable_span_of(const std::string& name) const;
    void save(const GridCredential& credential, Duration renewable_for);

    Database& database_;
    FindAccount find_;
    std::string own_key_;
    std::map<std::string, MemberSite> members_;
    std::map<std::string, Enrolment> enrolments_;  ///< By key.
    std::map<std::string, GridCredential> credentials_;
    std::map<std::string, std::string> holders_;  ///< By key.
};

}  // namespace tercet

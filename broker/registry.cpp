#include "broker/registry.h"

#include <algorithm>

#include "common/calendar.h"
#include "common/parse.h"
#include "common/store/codec.h"
#include "common/text.h"

namespace tercet {
namespace {

/// For users with no account on the broker's host. No directory gives out ids this high.
constexpr std::uint32_t first_grid_uid = 0xF000'0000;

template <typename Value>
std::vector<Value> values_of(const std::map<std::string, Value>& map) {
    std::vector<Value> values;
    values.reserve(map.size());
    for (const auto& [name, value] : map) values.push_back(value);
    return values;
}

void set_term(GridCredential& credential, const GridCall& call, Duration renewable_for,
              TimePoint now) {
    credential.lifetime = call.lifetime.value_or(credential.lifetime);
    if (credential.lifetime <= 0s || renewable_for < 0s ||
        std::max(credential.lifetime, renewable_for) > max_time_limit)
        throw InputError{"A credential must last for some time, and for ten years at most."};
    credential.expires = now + credential.lifetime;
    credential.renewable_until = std::max(now + renewable_for, credential.expires);
}

}  // namespace

Registry::Registry(Database& database, FindAccount find, std::string own_key)
    : database_(database), find_(std::move(find)), own_key_(std::move(own_key)) {
    for (Rows rows = database_.read("SELECT record FROM members"); rows.next();)
        remember(decode<MemberSite>(rows.bytes(0)));
    for (Rows rows = database_.read("SELECT record FROM credentials"); rows.next();) {
        const auto credential = decode<GridCredential>(rows.bytes(0));
        credentials_[holders_[credential.key] = credential.name] = credential;
    }
}

const Enrolment* Registry::enrolment_with(const std::string& key) const {
    const auto found = enrolments_.find(key);
    return found == enrolments_.end() ? nullptr : &found->second;
}

const GridCredential* Registry::credential_with(const std::string& key) const {
    const auto found = holders_.find(key);
    return found == holders_.end() ? nullptr : &credentials_.at(found->second);
}

std::vector<MemberSite> Registry::members() const {
    return values_of(members_);
}

std::vector<GridCredential> Registry::credentials() const {
    return values_of(credentials_);
}

void Registry::require_unused(const std::string& key) const {
    const Enrolment* site = enrolment_with(key);
    const GridCredential* user = credential_with(key);
    if (!site && !user && key != own_key_) return;
    const std::string whose = site ? "site " + site->name : user ? user->name : "the broker";
    throw InputError{fmt::format("That is the key of {}.", whose),
                     "Each site and each user needs its own, from 'tercet keygen'."};
}

/// A number stays with its key for good, since the ids under it stay on record.
std::uint32_t Registry::number_for(const GridCall& call, const std::string& key) const {
    for (const auto& [name, member] : members_) {
        if (member.number != call.number) continue;
        throw InputError{fmt::format("Site {} has number {}.", name, member.number),
                         "Choose another, or leave that to the broker."};
    }
    std::uint32_t last = 0;
    for (Rows rows = database_.read("SELECT number, key FROM issuers ORDER BY number");
         rows.next();) {
        last = static_cast<std::uint32_t>(rows.number(0));
        const bool is_its_own = rows.bytes(1) == key;
        if (is_its_own && call.number.value_or(last) == last) return last;
        if (!is_its_own && call.number != last) continue;
        throw InputError{fmt::format("Number {} belongs to {} key, whose jobs are on record.", last,
                                     is_its_own ? "this" : "another"),
                         "Leave out --number."};
    }
    const std::uint32_t number = call.number.value_or(last + 1);
    if (number < 1 || number > max_issuer)
        throw InputError{fmt::format("A site's number must be from 1 to {}.", max_issuer)};
    return number;
}

MemberSite Registry::enrol(const GridCall& call, std::uint64_t epoch) {
    const std::string name = parse_node_name(call.name);
    const std::string key = parse_key(call.key);
    if (const auto found = members_.find(name); found != members_.end()) {
        const MemberSite& known = found->second;
        if (known.key == key && call.number.value_or(known.number) == known.number) return known;
        throw InputError{
            fmt::format("Site {} is enrolled already, with another key or number.", name),
            "Revoke it first: tercet revoke --role site " + name};
    }
    require_unused(key);
    MemberSite member{name, key, number_for(call, key), epoch};
    database_.write("INSERT OR REPLACE INTO issuers VALUES (?, ?)", member.number, key);
    database_.write("INSERT INTO members VALUES (?, ?)", name, encode(member));
    remember(member);
    return member;
}

void Registry::remember(const MemberSite& member) {
    members_[member.name] = member;
    enrolments_[member.key] = {.name = member.name, .key = member.key, .takes_jobs = false};
}

bool Registry::revoke_site(const std::string& name) {
    const auto entry = members_.extract(name);
    if (!entry) return false;
    enrolments_.erase(entry.mapped().key);
    database_.write("DELETE FROM members WHERE name = ?", name);
    return true;
}

/// A name means one person, whether they come with a credential or log in on the broker's host.
std::uint32_t Registry::uid_for(const std::string& name) const {
    if (const auto found = credentials_.find(name); found != credentials_.end())
        return found->second.uid;
    if (const auto account = find_ ? find_(name) : std::nullopt) return account->viewer.user.uid;
    return first_grid_uid + static_cast<std::uint32_t>(credentials_.size());
}

void Registry::issue(const GridCall& call, TimePoint now) {
    const std::string& name = call.name;
    if (!is_plain_name(name)) {
        throw InputError{in_quotes(name) + " is not a user's name.",
                         "Use 1 to 64 letters, digits, dots, dashes and underscores."};
    }
    const std::string key = parse_key(call.key);
    if (const GridCredential* known = credential_with(key); !known || known->name != name)
        require_unused(key);
    GridCredential credential{
        .name = name, .key = key, .uid = uid_for(name), .lifetime = default_lifetime};
    const Duration renewable_for = call.renewable_for.value_or(default_renewable_for);
    set_term(credential, call, renewable_for, now);
    save(credential, renewable_for);
}

void Registry::renew(const GridCall& call, const Viewer& caller, TimePoint now) {
    const std::string& name = call.name.empty() ? caller.user.name : call.name;
    if (!caller.is_operator && (name != caller.user.name || call.lifetime || call.renewable_for)) {
        throw Forbidden{"only an operator can renew another's credential, or set its term.",
                        "To renew your own: tercet credential renew"};
    }
    GridCredential credential = credential_of(name);
    if (credential.is_revoked) {
        throw InputError{fmt::format("The credential of {} has been revoked.", name),
                         "An operator can issue another: tercet credential issue"};
    }
    const Duration renewable_for = call.renewable_for.value_or(renewable_span_of(name));
    if (caller.is_operator) {
        set_term(credential, call, renewable_for, now);
    } else if (now >= credential.renewable_until) {
        throw Forbidden{fmt::format("the credential of {} could be renewed only until {}.", name,
                                    local_time(credential.renewable_until)),
                        "Ask an operator of the grid to run: tercet credential renew " + name};
    } else {
        credential.expires = std::min(now + credential.lifetime, credential.renewable_until);
    }
    save(credential, renewable_for);
}

void Registry::revoke_credential(const std::string& name) {
    GridCredential credential = credential_of(name);
    credential.is_revoked = true;
    save(credential, {});
}

const GridCredential& Registry::credential_of(const std::string& name) const {
    if (const auto found = credentials_.find(name); found != credentials_.end())
        return found->second;
    throw InputError{fmt::format("{} has no credential.", in_quotes(name)),
                     "List them: tercet credential"};
}

Duration Registry::renewable_span_of(const std::string& name) const {
    Rows row = database_.read("SELECT renewable_for FROM credentials WHERE name = ?", name);
    return Duration{row.next() ? row.number(0) : 0};
}

void Registry::save(const GridCredential& credential, Duration renewable_for) {
    GridCredential& entry = credentials_[credential.name];
    holders_.erase(entry.key);
    entry = credential;
    holders_[credential.key] = credential.name;
    database_.write("INSERT OR REPLACE INTO credentials VALUES (?, ?, ?)", credential.name,
                    encode(credential), renewable_for.count());
}

}  // namespace tercet

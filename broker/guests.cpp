#include "broker/guests.h"

#include "common/environment.h"
#include "common/error.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr std::uint32_t nobody = 65'534;

std::string folder_for(std::string pattern, const std::string& account) {
    for (auto at = pattern.find("%u"); at != std::string::npos;
         at = pattern.find("%u", at + account.size()))
        pattern.replace(at, 2, account);
    return pattern;
}

}  // namespace

void Guests::reconfigure(GridConfig grid, AccessConfig access) {
    grid_ = std::move(grid);
    access_ = std::move(access);
}

LocalAccount Guests::account_of(const std::string& grid_user) const {
    const auto refusal = [&](const std::string& why) {
        return InputError{
            fmt::format("The site does not take jobs from {}: {}.", printable(grid_user), why),
            "Its administrator can change that under [grid.users]."};
    };
    auto entry = grid_.users.find(grid_user);
    const bool is_listed = entry != grid_.users.end();
    if (!is_listed) entry = grid_.users.find("*");
    if (entry == grid_.users.end() || entry->second.empty())
        throw refusal("it gives that user no account");

    const bool keeps_name = entry->second == "*";
    const std::string& name = keeps_name ? grid_user : entry->second;
    std::optional<LocalAccount> account = find_ ? find_(name) : std::nullopt;
    if (!account) throw refusal(fmt::format("it has no account {}", in_quotes(name)));

    const std::uint32_t uid = account->viewer.user.uid;
    if (!access_.all_users && uid != owner_)
        throw refusal("it runs only its owner's jobs, as access.users is not \"all\"");
    // Whoever names the grid's users must not become root, or the site's owner, by a name alone.
    const bool is_by_name_alone = keeps_name && !is_listed && (uid == 0 || uid == owner_);
    if (access_.all_users && (is_by_name_alone || (uid == 0 && !access_.allow_root)))
        throw refusal(fmt::format("it runs none as {}", name));
    account->viewer.is_operator = false;
    return *account;
}

User Guests::account_or_nobody(const std::string& grid_user) const {
    try {
        return account_of(grid_user).viewer.user;
    } catch (const InputError&) {
        return {nobody, nobody, "nobody"};
    }
}

void Guests::settle(Submission& job, JobStore& store) const {
    const LocalAccount account = account_of(job.grid_user);
    const std::string& name = account.viewer.user.name;
    Program& program = job.spec.program;
    Environment environment = Environment::unpack(store.content(program.environment).bytes);
    environment.set("HOME", account.home);
    environment.set("USER", name);
    environment.set("LOGNAME", name);
    if (!grid_.directory.empty()) {
        program.workdir = folder_for(grid_.directory, name);
        environment.set("PWD", program.workdir);
    }
    // Or the environment as it was sent would never be pruned. A new job has no id yet.
    if (job.id != JobId{}) store.hold(job.id, program);
    std::string packed = environment.pack();
    program.environment = digest_of(packed);
    store.add({program.environment, std::move(packed)});
}

}  // namespace tercet

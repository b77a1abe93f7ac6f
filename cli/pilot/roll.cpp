#include "cli/pilot/roll.h"

#include "common/os/files.h"
#include "common/text.h"

namespace tercet::pilot {

Roll::Roll(const Home& home, Head& head) : path_(home.state() + "/pilot-nodes"), head_(head) {
    const std::string text = os::try_read_file(path_).value_or("");
    for (const std::string_view name : split(text, '\n')) {
        if (!name.empty()) names_.emplace_back(name);
    }
}

std::string Roll::enrol(const std::string& node, const std::string& key,
                        const std::string& slurm_job) {
    const auto enrol_as = [&](const std::string& name) {
        names_.push_back(name);
        save();
        try {
            head_.administer({.verb = AdminVerb::enrol, .enrolment = {name, key, true, true}});
        } catch (const InputError&) {
            names_.pop_back();
            save();
            throw;
        }
        return name;
    };
    try {
        return enrol_as(node);
    } catch (const InputError&) {
        // After a pilot was killed, its nodes' names are taken until their jobs' leases run out.
        return enrol_as(fmt::format("job{}-{}", slurm_job, node));
    }
}

void Roll::revoke(const std::string& name) {
    head_.administer({.verb = AdminVerb::revoke, .names = {name}});
    std::erase(names_, name);
    save();
}

void Roll::revoke_all() {
    head_.administer({.verb = AdminVerb::revoke, .names = names_});
    names_.clear();
    save();
}

void Roll::save() const {
    if (!names_.empty()) return os::replace_file(path_, join(names_, "\n") + "\n");
    ::unlink(path_.c_str());
}

}  // namespace tercet::pilot

// Where one installation keeps its things.
#pragma once

#include <string>
#include <string_view>

namespace tercet {

enum class Role { broker, site, node };

std::string_view name_of(Role role);

struct DaemonId {
    Role role = Role::broker;
    std::string name;

    /// "broker", "site", "node-n01": what its files are called.
    std::string stem() const;
    /// "the broker", "the site", "node n01".
    std::string describe() const;
};

class Home {
public:
    /// From TERCET_HOME, or else ~/.local/state/tercet.
    static Home from_environment();
    explicit Home(std::string root) : root_(std::move(root)) {}

    /// Makes what is missing, and closes the folders to everyone else.
    void prepare() const;
    /// Throws if the installation is another user's.
    void require_ours() const;

    const std::string& root() const { return root_; }
    std::string config() const { return root_ + "/tercet.toml"; }
    /// The configuration with which the daemons were started.
    std::string running_config() const { return run() + "/tercet.toml"; }
    /// The CPUs on which they were started.
    std::string cpuset() const { return run() + "/cpuset"; }
    std::string run() const { return root_ + "/run"; }
    std::string state() const { return root_ + "/state"; }

    std::string socket(Role role) const;
    std::string store(Role role) const;
    std::string spool(std::string_view node) const;
    std::string lock(const DaemonId& daemon) const { return run() + "/" + daemon.stem() + ".lock"; }
    std::string log(const DaemonId& daemon) const {
        return root_ + "/log/" + daemon.stem() + ".log";
    }

private:
    std::string root_;
};

/// Tercet's own files, found from where the running program lies.
std::string public_program(std::string_view name);
std::string private_file(std::string_view name);

}  // namespace tercet

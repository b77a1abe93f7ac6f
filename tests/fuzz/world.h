// The real shells and services, on stores in memory and a virtual clock. Frames go between them at
// once, and none is lost.
//
//     broker ─┬► site local ─► nodes n1, n2
//             └► a member's broker ─► its site ─► node m1      only in a grid
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "bus/shell.h"
#include "tests/fuzz/samples.h"

namespace tercet::fuzz {

class World {
public:
    /// The first is the installation's owner, and its operator.
    static constexpr std::array users{"root", "ada", "bob"};
    /// Has a credential, in a grid.
    static constexpr const char* guest = "eve";

    explicit World(bool is_grid);
    ~World();

    /// Sees each frame that a node or the member sends upwards, and may change it.
    std::function<void(Frame&)> on_frame;

    /// As a command would send it: to the broker or to the site.
    void call(const std::string& user, Frame frame);
    /// From a user's socket, to a daemon by its place in the picture above.
    void deliver(const std::string& user, std::size_t daemon, Frame frame);

    /// Stops short if the daemons have much to do, as they have with a large array.
    void run_for(Duration duration);

    /// As after `kill -9`.
    void restart(std::size_t daemon);

    /// How often a shell has had to make its service anew.
    int rebuilds() const { return rebuilds_; }

    /// Each with the user that it went to.
    std::vector<std::pair<std::string, Frame>> replies;

private:
    struct Daemon;
    class Wire;

    Daemon& add_daemon(std::string name, Daemon* above);
    void add_broker(Daemon& broker, const Config& config);
    void add_site(Daemon& broker, const Config& config, const std::vector<std::string>& nodes);
    void add_node(Daemon& site, const Config& config, const std::string& name);
    void take_turn(Daemon& daemon);

    Moment now_ = sample_moment;
    std::vector<std::unique_ptr<Daemon>> daemons_;
    std::uint64_t seed_ = 0;
    int rebuilds_ = 0;
};

}  // namespace tercet::fuzz

// A node agent as a daemon: its processor manager, joined to its machine and its site.
#pragma once

#include <map>

#include "bus/agent_service.h"
#include "bus/recent_contents.h"
#include "node_rm/machine.h"
#include "node_rm/processor_manager.h"
#include "node_rm/recording/shipper.h"

namespace tercet {

class NodeService : public AgentService {
public:
    struct Settings {
        NodeIdentity identity;
        Topology topology;
        std::uint64_t seed = 0;
        NodePolicy policy;
        std::optional<BlockSpool> thread_events;  ///< A model has none.
    };

    NodeService(const Settings& settings, Machine& machine, Post& post, Moment now);

    void reconfigure(const Config& config, Moment now) override;
    Instant end_turn(Moment now) override;

private:
    void on_site_event(LinkEvent& event, Moment now) override;
    void on_orders(NodeOrders orders, Moment now);
    void send_reports(Moment now);
    LaunchFiles take_contents(Launch& launch);
    void observe(std::vector<Observation> observations, Moment now);
    void start(const Launch& launch, const Grant& grant, Moment now);
    void carry_out(const NodeOutbox& out, Moment now);

    Machine& machine_;
    ProcessorManager manager_;
    std::optional<Shipper> shipper_;
    RecentContents<std::shared_ptr<const os::Fd>> contents_;
    std::map<AttemptId, LaunchFiles> files_;  ///< Of launches that have yet to start.
    Instant report_by_;
    bool has_failed_start_ = false;
};

}  // namespace tercet

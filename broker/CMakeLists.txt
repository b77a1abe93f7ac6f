tercet_library(selection SOURCES selection.cpp weighing.cpp USES tercet_common)

tercet_library(broker
    SOURCES
        adoption.cpp broker.cpp broker_service.cpp broker_store.cpp courier.cpp dependency_watch.cpp
        door.cpp filter.cpp filter_format.cpp grid_calls.cpp guests.cpp inquiries.cpp job_queries.cpp
        market.cpp member_service.cpp mirror.cpp moves.cpp namesakes.cpp notices.cpp placement.cpp
        proposal.cpp registry.cpp step_ledger.cpp workflows.cpp
        flows/conductor.cpp flows/flow.cpp flows/flow_store.cpp flows/orders.cpp flows/step_jobs.cpp
        flows/step_listing.cpp flows/transfers.cpp
        broker_pruner.cpp headcount.cpp
    USES tercet_selection tercet_shell
    PRIVATE nlohmann_json::nlohmann_json tercet_command_template)
tercet_embed(tercet_broker transfer_script flows/transfer.sh)

add_subdirectory(batch)

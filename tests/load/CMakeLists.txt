add_executable(tercet-load agent.cpp caller.cpp main.cpp nag.cpp nodes.cpp submit.cpp)
target_link_libraries(tercet-load PRIVATE tercet_cli tercet_node_rm zmq_shared)
tercet_batch_sources(tercet-load)

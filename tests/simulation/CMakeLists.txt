tercet_test(fault_simulation
    SOURCES
        bugs.cpp cluster.cpp layout.cpp model_batch.cpp model_commands.cpp model_machine.cpp
        network.cpp stores.cpp
        audit_charges.cpp audit_flows.cpp audit_jobs.cpp command_line.cpp dependencies.cpp
        operator.cpp referee.cpp settings.cpp
        faults_test.cpp log_tap.cpp submitter.cpp trial.cpp workload.cpp world.cpp
    USES
        tercet_batch tercet_broker tercet_journal tercet_local_scheduler tercet_messages
        tercet_node_rm tercet_predictor spdlog::spdlog SQLite::SQLite3)
# The linker prefers a program's own copies of templates to its libraries', so without this the
# daemons too would run on unoptimized strings and maps.
target_compile_options(fault_simulation PRIVATE -O1)
set_target_properties(fault_simulation PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

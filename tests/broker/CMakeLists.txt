tercet_test(selection_tests SOURCES selection_test.cpp USES tercet_selection)

tercet_test(door_tests
    SOURCES dependency_test.cpp door_test.cpp flow_test.cpp pruning_test.cpp rig.cpp workflow_test.cpp store_cost_test.cpp
    USES tercet_broker tercet_messages SQLite::SQLite3)

tercet_test(batch_tests
    SOURCES batch/adapters_test.cpp batch/idealizer_test.cpp batch/world.cpp
    USES tercet_batch tercet_config_file)
target_compile_definitions(batch_tests PRIVATE TERCET_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")

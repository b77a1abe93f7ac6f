find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)

# tercet_test(NAME SOURCES ... USES ...)
function(tercet_test name)
    cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
    add_executable(${name} ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main)
    tercet_batch_sources(${name})
    # The code under test is optimized in its own library, and the tests compile faster without.
    target_compile_options(${name} PRIVATE -O0)
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
endfunction()

tercet_test(unit_tests
    SOURCES
        broker/broker_test.cpp
        bus/codec_test.cpp bus/garbage_test.cpp bus/link_test.cpp bus/shell_test.cpp
        cli/check/comparison_test.cpp cli/check/tokens_test.cpp
        cli/advice_test.cpp cli/figures_test.cpp cli/idioms_test.cpp cli/options_test.cpp
        cli/script_test.cpp
        common/config_test.cpp common/environment_test.cpp common/scaling_test.cpp
        common/constraints_test.cpp common/store_test.cpp common/values_test.cpp
        job_monitor/trace_test.cpp
        node_rm/balancer_test.cpp node_rm/claim_test.cpp node_rm/gauge_test.cpp
        node_rm/invariants_test.cpp node_rm/placement_test.cpp node_rm/processor_manager_test.cpp
        node_rm/recipients_test.cpp node_rm/roster_test.cpp node_rm/seating_test.cpp
        node_rm/sharing_test.cpp
    USES
        tercet_broker tercet_check tercet_cli tercet_config_file tercet_host tercet_journal
        tercet_local_scheduler tercet_predictor tercet_recipients tercet_xml_trace zmq_shared
        ${RAPIDCHECK_LIBRARY})

add_library(test_site STATIC local_scheduler/test_site.cpp)
target_compile_options(test_site PRIVATE -O0)
target_link_libraries(test_site
    PUBLIC tercet_config_file tercet_local_scheduler tercet_node_rm tercet_predictor GTest::gmock)

tercet_test(scheduler_tests
    SOURCES
        local_scheduler/backfill_test.cpp local_scheduler/control_test.cpp
        local_scheduler/coordination_test.cpp local_scheduler/pass_test.cpp
        local_scheduler/planner_test.cpp local_scheduler/reports_test.cpp
        local_scheduler/failures_test.cpp local_scheduler/placement_test.cpp
        local_scheduler/in_turn_test.cpp local_scheduler/why_test.cpp
    USES test_site ${RAPIDCHECK_LIBRARY})

tercet_test(rules_tests
    SOURCES
        common/rules_file_test.cpp local_scheduler/calendar_jump_test.cpp
        local_scheduler/papers_test.cpp
        local_scheduler/preemption_test.cpp local_scheduler/rules_property_test.cpp
        local_scheduler/rules_test.cpp
    USES test_site)
target_compile_definitions(rules_tests PRIVATE TERCET_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")

tercet_test(predictor_tests
    SOURCES
        predictor/memory_test.cpp predictor/predict_test.cpp predictor/run_times_test.cpp
        predictor/scaling_test.cpp
    USES tercet_predictor ${RAPIDCHECK_LIBRARY})
add_executable(prediction_accuracy predictor/accuracy.cpp)
target_link_libraries(prediction_accuracy PRIVATE tercet_predictor tercet_simulator)

tercet_test(simulator_tests
    SOURCES simulator/logs_test.cpp simulator/replay_test.cpp
    USES tercet_simulator ZLIB::ZLIB ${RAPIDCHECK_LIBRARY})

tercet_test(model_tests
    SOURCES simulator/model_test.cpp
    USES tercet_model tercet_simulator ${RAPIDCHECK_LIBRARY})

add_subdirectory(runtime_hooks)
add_subdirectory(broker)
add_subdirectory(bus)
add_subdirectory(cli)
add_subdirectory(fuzz)
add_subdirectory(info_system)
add_subdirectory(job_monitor/export)
add_subdirectory(load)
add_subdirectory(local_scheduler)
add_subdirectory(node_rm)
add_subdirectory(simulation)
add_subdirectory(simulator)

if(TERCET_THREADS)
    add_library(tsan_suppressions OBJECT support/tsan_suppressions.cpp)
    foreach(program tercetd tercet-http)
        target_link_libraries(${program} PRIVATE tsan_suppressions)
    endforeach()
endif()

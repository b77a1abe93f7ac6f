# The tests play the node agent to real programs under the real preload. They also cover examples/.

add_subdirectory(probes)

add_executable(runtime_hooks_test
    ${PROJECT_SOURCE_DIR}/runtime_hooks/groove.cpp
    ${PROJECT_SOURCE_DIR}/runtime_hooks/lap_timer.cpp
    ${PROJECT_SOURCE_DIR}/runtime_hooks/loop_detector.cpp
    api_test.cpp
    binding_test.cpp
    routine_test.cpp
    examples_test.cpp
    fake_agent.cpp
    groove_test.cpp
    lap_timer_test.cpp
    libomp_test.cpp
    lending_test.cpp
    loading_test.cpp
    loop_detector_test.cpp
    meter_test.cpp
    mpi_test.cpp
    process.cpp
    quick_clock_test.cpp
    rehearsal_test.cpp
    slots_test.cpp
    teams_test.cpp)
target_link_libraries(runtime_hooks_test PRIVATE GTest::gmock GTest::gtest_main)
# Unoptimized, the tests compile faster, and all they do is wait for probes.
target_compile_options(runtime_hooks_test PRIVATE -O0)
target_compile_definitions(runtime_hooks_test PRIVATE
    HOOKS_LIBRARY="$<TARGET_FILE:tercet_hooks>"
    PROBES_DIR="${CMAKE_CURRENT_BINARY_DIR}/probes"
    MULTIZONE="$<TARGET_FILE:multizone>"
    EXAMPLES_DIR="${PROJECT_SOURCE_DIR}/examples")
add_dependencies(runtime_hooks_test tercet_hooks hooks_probes multizone)
gtest_discover_tests(runtime_hooks_test TEST_PREFIX hooks. NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)

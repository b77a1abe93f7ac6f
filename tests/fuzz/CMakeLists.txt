# One program holds all the targets. Under libFuzzer it is `fuzzer`, which scripts/fuzz runs. In any
# other build it only replays their seeds and findings.
if(TERCET_FUZZ)
    set(program fuzzer)
    add_executable(fuzzer fuzzer.cpp)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
    set(program fuzz_replay)
    add_executable(fuzz_replay replay.cpp)
    target_compile_options(fuzz_replay PRIVATE -O0)
    add_test(NAME Fuzz.SeedsAndFindings COMMAND fuzz_replay)
    set_tests_properties(Fuzz.SeedsAndFindings PROPERTIES TIMEOUT 600)
endif()

target_sources(${program} PRIVATE
    target.cpp values.cpp settings.cpp commands.cpp outputs.cpp logs.cpp traces.cpp queries.cpp
    node_files.cpp records.cpp samples.cpp frame_edits.cpp play.cpp mutation.cpp world.cpp
    idle_machine.cpp messages.cpp
    ${PROJECT_SOURCE_DIR}/cli/time_bound.cpp ${PROJECT_SOURCE_DIR}/runtime_hooks/environment.cpp)
target_link_libraries(${program} PRIVATE
    tercet_batch tercet_broker tercet_check tercet_compat tercet_config_file tercet_export
    tercet_host tercet_http tercet_journal tercet_local_scheduler tercet_logs tercet_message_schema
    tercet_pilot_plan tercet_predictor tercet_provider_list tercet_recording tercet_workflow
    pugixml::pugixml zmq_shared)
target_compile_definitions(${program} PRIVATE TERCET_SOURCE="${PROJECT_SOURCE_DIR}")
tercet_batch_sources(${program})
set_target_properties(${program} PROPERTIES UNITY_BUILD_BATCH_SIZE 10)

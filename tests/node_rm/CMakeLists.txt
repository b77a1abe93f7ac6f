tercet_test(node_orders_tests SOURCES orders_test.cpp warning_test.cpp USES tercet_host)
add_dependencies(node_orders_tests tercet-shepherd tercet_hooks)

tercet_test(thread_tests
    SOURCES
        recording_test.cpp switches_test.cpp ../bus/clock_offset_test.cpp
        ../common/checkpointer_test.cpp
        ../job_monitor/thread_archive_test.cpp ../job_monitor/xml_threads_test.cpp
    USES
        tercet_journal tercet_recording tercet_shell tercet_thread_archive tercet_xml_trace
        pugixml::pugixml ${RAPIDCHECK_LIBRARY})
target_compile_definitions(thread_tests
    PRIVATE TERCET_TRACE_SCHEMA="${PROJECT_SOURCE_DIR}/packaging/tercet-trace-1.xsd")

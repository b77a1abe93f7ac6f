tercet_test(cycle_tests
    SOURCES bounds_test.cpp cycle_meter_test.cpp cycle_test.cpp reloading_test.cpp
    USES tercet_event_loop tercet_reloading zmq_shared)

tercet_test(cycle_tests
    SOURCES bounds_test.cpp cycle_meter_test.cpp cycle_test.cpp reloading_test.cpp
    USES tercet_event_loop tercet_reloading zmq_shared)

tercet_test(repeat_tests
    SOURCES repeat_test.cpp
    USES tercet_broker tercet_local_scheduler tercet_messages tercet_predictor)

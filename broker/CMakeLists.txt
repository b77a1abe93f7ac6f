tercet_library(broker
    SOURCES broker.cpp broker_service.cpp broker_store.cpp job_queries.cpp
    USES tercet_shell)

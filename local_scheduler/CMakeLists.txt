tercet_library(local_scheduler
    SOURCES
        admission.cpp broker_feed.cpp control.cpp job_table.cpp pass.cpp reports.cpp scheduler.cpp
        site_node.cpp site_service.cpp site_store.cpp
    USES tercet_shell)

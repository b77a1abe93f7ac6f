tercet_library(planner SOURCES planner/planner.cpp planner/profile.cpp)

tercet_library(local_scheduler
    SOURCES
        admission.cpp bookings.cpp control.cpp device_book.cpp dispatch.cpp endings.cpp
        expectation.cpp figures.cpp job_queue.cpp job_table.cpp node_health.cpp pass.cpp
        placement.cpp plan.cpp projection.cpp reports.cpp scheduler.cpp site_node.cpp vigil.cpp
        cycle.cpp decisions.cpp evictions.cpp preemption.cpp ranking.cpp revision.cpp rules_report.cpp
        quotes.cpp size_zero.cpp starvation.cpp survey.cpp why.cpp
        rules/enclosures.cpp rules/fair_share.cpp rules/ledger.cpp rules/priority.cpp
        rules/quota.cpp rules/rulebook.cpp
        administration.cpp site_service.cpp site_store.cpp
        family.cpp in_turn.cpp lookahead.cpp pace.cpp sketchbook.cpp
    USES tercet_planner tercet_shell)

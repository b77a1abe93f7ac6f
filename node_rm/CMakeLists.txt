tercet_library(job_clock SOURCES job_clock.cpp USES tercet_common)

tercet_library(block_spool
    SOURCES recording/block_spool.cpp recording/shipper.cpp
    USES tercet_messages)

tercet_library(node_rm
    SOURCES
        analysis/busy_profile.cpp analysis/gauge.cpp analysis/sample.cpp
        analysis/scaling_record.cpp analysis/window.cpp
        balance.cpp balancer.cpp node_service.cpp placement.cpp processor_manager.cpp sharing.cpp
        tenant.cpp topology.cpp anteroom.cpp
    USES tercet_block_spool tercet_job_clock tercet_shell)

tercet_library(claim
    SOURCES host/cgroup.cpp host/claim.cpp host/claim_stock.cpp host/job_folder.cpp
        host/processes.cpp
    USES tercet_job_clock)

tercet_library(steps
    SOURCES steps/job_files.cpp steps/seating.cpp steps/step_book.cpp
    USES tercet_claim tercet_messages)

tercet_library(host
    SOURCES
        host/census.cpp host/examiner.cpp host/hardware.cpp host/host.cpp host/idiom_environment.cpp
        host/job_environment.cpp host/premises.cpp host/resident.cpp host/roster.cpp
        host/shared_page.cpp host/shepherd_pool.cpp
    USES tercet_node_rm tercet_claim tercet_messages
    PRIVATE PkgConfig::hwloc)

tercet_library(recipients SOURCES shepherd/recipients.cpp USES tercet_claim)

tercet_library(recording
    SOURCES
        recording/block_writer.cpp recording/progeny.cpp recording/recorder.cpp
        recording/sampler.cpp recording/switches.cpp recording/timeline.cpp
    USES tercet_block_spool tercet_claim)

tercet_program(tercet-shepherd IN ${TERCET_PRIVATE_DIR} QUICK
    SOURCES
        shepherd/beginning.cpp shepherd/launch.cpp shepherd/main.cpp shepherd/remains.cpp
        shepherd/scripts.cpp shepherd/steward_link.cpp shepherd/tending.cpp
    USES tercet_recipients tercet_recording tercet_steps)

tercet_program(tercet-steward IN ${TERCET_PRIVATE_DIR} QUICK
    SOURCES steward/main.cpp steward/streams.cpp steward/switchboard.cpp
    USES tercet_curve tercet_steps zmq_quick)

tercet_program(tercet-rsh IN ${TERCET_PRIVATE_DIR} QUICK
    SOURCES steps/remote_shell.cpp
    USES tercet_client tercet_steps zmq_quick)

tercet_library(cli
    SOURCES
        advice.cpp adviser.cpp command.cpp foreground.cpp job_request.cpp job_text.cpp job_view.cpp
        json.cpp options.cpp overview_text.cpp performance_text.cpp screen.cpp script.cpp survey.cpp
        explanation.cpp mpi_launch.cpp prediction_text.cpp step.cpp table.cpp
        choice_text.cpp site_json.cpp sites.cpp staging.cpp step_tree.cpp submit_options.cpp
        directives.cpp distribution.cpp exports.cpp foreground_job.cpp job_call.cpp job_options.cpp
        gpu_options.cpp job_fitting.cpp job_json.cpp launch_lines.cpp
        pbs_options.cpp pbs_resources.cpp slurm_options.cpp step_plan.cpp
    USES tercet_client tercet_steps
    PRIVATE nlohmann_json::nlohmann_json)

tercet_library(check
    SOURCES
        check/advice.cpp check/binary.cpp check/capture.cpp check/comparison.cpp check/input.cpp
        check/inquiry.cpp check/keeper.cpp check/labels.cpp check/pairing.cpp check/pattern.cpp
        check/report.cpp check/run.cpp check/sheet.cpp check/sifting.cpp check/stage.cpp
        check/tokens.cpp
    USES tercet_cli tercet_host
    PRIVATE nlohmann_json::nlohmann_json)

add_subdirectory(report)

tercet_library(orders SOURCES commands/control.cpp commands/update.cpp USES tercet_cli)

tercet_program(tercet IN ${TERCET_BIN_DIR} QUICK
    SOURCES
        main.cpp commands/compat_path.cpp commands/jobs.cpp commands/logs.cpp commands/nodes.cpp
        commands/run.cpp commands/show.cpp commands/submit.cpp commands/top.cpp commands/wait.cpp
        commands/hosts.cpp commands/predict.cpp commands/why.cpp
        commands/credential.cpp commands/diag.cpp commands/rules.cpp commands/sites.cpp
    USES tercet_orders nlohmann_json::nlohmann_json zmq_quick)
target_compile_definitions(tercet PRIVATE TERCET_VERSION="${PROJECT_VERSION}")

tercet_program(tercet-tools IN ${TERCET_PRIVATE_DIR}
    SOURCES
        tools_main.cpp installation.cpp settings.cpp commands/check.cpp commands/prime.cpp
        commands/down.cpp commands/status.cpp commands/trace.cpp commands/up.cpp
        commands/reload.cpp trace/block_reader.cpp trace/live.cpp
        trace/sought_jobs.cpp
    USES
        nlohmann_json::nlohmann_json
        tercet_check tercet_cli tercet_config_file tercet_host tercet_logs tercet_simulate
        tercet_export tercet_reloading tercet_store tercet_xml_trace zmq_shared)

add_subdirectory(backup)
add_subdirectory(compat)
add_subdirectory(info)
add_subdirectory(pilot)
add_subdirectory(workflow)

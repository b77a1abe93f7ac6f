tercet_library(cli
    SOURCES
        command.cpp foreground.cpp job_request.cpp job_text.cpp job_view.cpp json.cpp options.cpp
        script.cpp table.cpp
    USES tercet_client
    PRIVATE nlohmann_json::nlohmann_json)

tercet_program(tercet IN ${TERCET_BIN_DIR} QUICK
    SOURCES
        main.cpp commands/control.cpp commands/jobs.cpp commands/logs.cpp commands/nodes.cpp
        commands/run.cpp commands/show.cpp commands/submit.cpp commands/wait.cpp
    USES tercet_cli zmq_quick)
target_compile_definitions(tercet PRIVATE TERCET_VERSION="${PROJECT_VERSION}")

tercet_program(tercet-tools IN ${TERCET_PRIVATE_DIR}
    SOURCES
        tools_main.cpp installation.cpp settings.cpp
        commands/down.cpp commands/status.cpp commands/trace.cpp commands/up.cpp
    USES tercet_cli tercet_config_file tercet_host tercet_xml_trace zmq_shared)

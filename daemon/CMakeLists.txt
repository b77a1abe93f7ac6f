tercet_program(tercetd IN ${TERCET_BIN_DIR}
    SOURCES
        batch_role.cpp commands.cpp directory.cpp http_keeper.cpp live_settings.cpp main.cpp
        node_setup.cpp roles.cpp connections.cpp
    USES
        tercet_batch tercet_broker tercet_config_file tercet_event_loop tercet_host tercet_journal
        tercet_local_scheduler tercet_predictor tercet_provider_list tercet_reloading
        tercet_thread_archive zmq_shared)
target_compile_definitions(tercetd PRIVATE TERCET_VERSION="${PROJECT_VERSION}")
add_dependencies(tercetd tercet-rsh tercet-shepherd tercet-steward tercet_hooks)

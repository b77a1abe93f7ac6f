# Several targets, so that the command line and the shepherd link only what they use.

tercet_library(common
    SOURCES
        array_spec.cpp config.cpp constraints.cpp environment.cpp home.cpp job.cpp parse.cpp policy.cpp
        prediction.cpp privacy.cpp scaling.cpp site_offer.cpp static_fmt.cpp submission.cpp text.cpp
        calendar.cpp rules/routing.cpp rules/rules.cpp
        dependency.cpp mail.cpp pilot.cpp remote_broker.cpp roster.cpp task_graph.cpp
        file_pattern.cpp hostlist.cpp idiom.cpp thread_events.cpp
        os/files.cpp os/limits.cpp os/local_socket.cpp os/pid_lock.cpp os/process.cpp
        os/users.cpp deferral.cpp past_time.cpp)

tercet_library(command_template SOURCES command_template.cpp USES tercet_common)
tercet_library(config_file
    SOURCES
        config_file.cpp config_keys.cpp config_tables.cpp config_values.cpp rules/rule_values.cpp
        batch_file.cpp grid_users.cpp info_file.cpp rules/rules_file.cpp staging_file.cpp
    USES tercet_common PRIVATE tercet_command_template PkgConfig::toml)
tercet_library(log SOURCES log.cpp PRIVATE spdlog::spdlog)

tercet_schema(records store/records.capnp)
tercet_library(store
    SOURCES
        store/database.cpp store/job_store.cpp store/migrations.cpp store/record_codecs.cpp
        store/checkpointer.cpp store/pruner.cpp store/site_pruner.cpp store/snapshot.cpp
    USES tercet_common
    PRIVATE tercet_records SQLiteCpp SQLite::SQLite3 PkgConfig::sodium)

tercet_library(reloading SOURCES reloading.cpp USES tercet_config_file)

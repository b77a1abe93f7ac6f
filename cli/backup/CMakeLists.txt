tercet_library(backup
    SOURCES amends.cpp archive.cpp backup.cpp restore.cpp
    USES tercet_cli tercet_config_file tercet_store
    PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(tercet-tools PRIVATE tercet_backup)

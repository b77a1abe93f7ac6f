cmake_minimum_required(VERSION 3.25)
project(Tercet VERSION 0.1.0 LANGUAGES C CXX Fortran)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Embed.cmake)
include(CTest)

install(SCRIPT packaging/folders.cmake)

add_subdirectory(common)
add_subdirectory(bus)
add_subdirectory(broker)
add_subdirectory(local_scheduler)
add_subdirectory(job_monitor)
add_subdirectory(predictor)
add_subdirectory(info_system)
add_subdirectory(runtime_hooks)
add_subdirectory(node_rm)
add_subdirectory(simulator)
add_subdirectory(daemon)
add_subdirectory(cli)

# The rest would need Clang's OpenMP, whose versions evict each other.
if(TERCET_FUZZ)
    add_subdirectory(tests/fuzz)
    return()
endif()

add_subdirectory(examples)
add_subdirectory(packaging)

if(BUILD_TESTING)
    add_subdirectory(tests)
endif()

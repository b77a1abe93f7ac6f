cmake_minimum_required(VERSION 3.25)
project(Tercet VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(CTest)

add_subdirectory(common)
add_subdirectory(bus)
add_subdirectory(broker)
add_subdirectory(local_scheduler)
add_subdirectory(job_monitor)
add_subdirectory(runtime_hooks)
add_subdirectory(examples)

if(BUILD_TESTING)
    add_subdirectory(tests)
endif()

# Compiler settings and the layout of the build tree.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()
# Line tables are enough for backtraces and profiles, and compile much faster than full -g.
set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O2 -g1")

option(TERCET_WERROR "Treat compiler warnings as errors" ON)
# It takes half the time from cold. Names in anonymous namespaces must be unique within a target.
option(TERCET_UNITY "Compile each target's sources in batches" ON)
option(TERCET_SANITIZE "Build daemons, commands and tests with ASan and UBSan" OFF)
option(TERCET_THREADS "Build them with TSan" OFF)
option(TERCET_FUZZ "Build them for libFuzzer, with ASan and UBSan. Needs Clang." OFF)

add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wconversion;-Wno-sign-conversion>"
    # Designated initializers leave fields at their defaults on purpose.
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wno-missing-field-initializers>"
    "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
set(CMAKE_COMPILE_WARNING_AS_ERROR ${TERCET_WERROR})
include_directories(${PROJECT_SOURCE_DIR})

find_program(CCACHE ccache)
if(CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# The programs find each other relative to themselves, so the tree can be moved as a whole.
set(TERCET_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(TERCET_PRIVATE_DIR ${PROJECT_BINARY_DIR}/lib/tercet)

# What all of Tercet's own programs share. The hooks and the examples, which run inside jobs, do
# not use it.
add_library(tercet_settings INTERFACE)
target_compile_definitions(tercet_settings INTERFACE _GLIBCXX_ASSERTIONS)
# So that a program that must start quickly takes from a batch only what it calls.
target_compile_options(tercet_settings INTERFACE -ffunction-sections -fdata-sections)
if(TERCET_SANITIZE)
    set(TERCET_SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_options(tercet_settings INTERFACE -O1 -Wno-maybe-uninitialized)
elseif(TERCET_THREADS)
    set(TERCET_SANITIZERS -fsanitize=thread)
    # -O0 halves the time of the build. The fences that TSan would warn of are between processes.
    target_compile_options(tercet_settings INTERFACE -O0 -Wno-tsan)
elseif(TERCET_FUZZ)
    # The checks that are left out cost most to compile, and ASan sees what would come of them.
    set(TERCET_SANITIZERS -fsanitize=fuzzer-no-link,address,undefined
        -fno-sanitize=alignment,function,null,object-size,pointer-overflow,vptr)
    # These take long to optimize, and their targets run quickly enough without.
    set(plain fuzzer tercet_check tercet_cli tercet_compat tercet_export tercet_host tercet_http
        tercet_info tercet_orders tercet_pilot_plan tercet_provider_list tercet_workflow)
    list(JOIN plain $<SEMICOLON> plain)
    # Warnings are left to GCC and clang-tidy.
    target_compile_options(tercet_settings INTERFACE
        -O$<NOT:$<IN_LIST:$<TARGET_PROPERTY:NAME>,${plain}>>
        -w -fsanitize-address-outline-instrumentation -fsanitize-address-use-after-return=never)
endif()
target_compile_options(tercet_settings INTERFACE ${TERCET_SANITIZERS})
target_link_options(tercet_settings INTERFACE ${TERCET_SANITIZERS})

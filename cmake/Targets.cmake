# How Tercet's libraries, programs and schemas are declared.

# Builds all that an installation needs, and nothing else.
add_custom_target(tercet_programs)

# An installed program still finds libraries outside the system's folders, such as a module's MPI.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

function(tercet_batch_sources target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${TERCET_UNITY} UNITY_BUILD_BATCH_SIZE 8)
endfunction()

# tercet_library(NAME SOURCES ... [USES ...] [PRIVATE ...]) makes the target tercet_NAME.
function(tercet_library name)
    cmake_parse_arguments(arg "" "" "SOURCES;USES;PRIVATE" ${ARGN})
    add_library(tercet_${name} STATIC ${arg_SOURCES})
    target_link_libraries(tercet_${name} PUBLIC tercet_settings ${arg_USES} PRIVATE ${arg_PRIVATE})
    tercet_batch_sources(tercet_${name})
endfunction()

# tercet_program(NAME IN FOLDER [QUICK] SOURCES ... USES ...). A QUICK one starts often, so it
# loads no shared library but libc. It is installed in the same place as it has in the build tree.
function(tercet_program name)
    cmake_parse_arguments(arg "QUICK" "IN" "SOURCES;USES" ${ARGN})
    add_executable(${name} ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE tercet_settings ${arg_USES})
    tercet_batch_sources(${name})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${arg_IN})
    if(arg_QUICK AND NOT TERCET_SANITIZERS)
        target_link_options(${name} PRIVATE
            -static-libstdc++ -static-libgcc -Wl,--gc-sections,--as-needed,-z,pack-relative-relocs)
    endif()
    add_dependencies(tercet_programs ${name})
    file(RELATIVE_PATH folder ${PROJECT_BINARY_DIR} ${arg_IN})
    install(TARGETS ${name} RUNTIME DESTINATION ${folder})
endfunction()

# tercet_schema(NAME FILE [USES ...]) compiles a Cap'n Proto schema into the target tercet_NAME.
function(tercet_schema name file)
    cmake_parse_arguments(arg "" "" "USES" ${ARGN})
    set(generated ${PROJECT_BINARY_DIR}/generated)
    file(MAKE_DIRECTORY ${generated})
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    add_custom_command(
        OUTPUT ${generated}/${path}.c++ ${generated}/${path}.h
        COMMAND ${CAPNP} compile -I. -oc++:${generated} ${path}
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
        DEPENDS ${file} ${arg_USES}
        VERBATIM)
    add_library(tercet_${name} STATIC ${generated}/${path}.c++)
    target_include_directories(tercet_${name} SYSTEM PUBLIC ${generated})
    target_compile_options(tercet_${name} PUBLIC -includecommon/store/capnp_compat.h)
    target_link_libraries(tercet_${name} PUBLIC ${arg_USES} ${CAPNP_LIBRARY} ${KJ_LIBRARY})
endfunction()

# The library that is preloaded into every process of a job. It needs nothing but libc, so that it
# loads fast and cannot clash with the application's own C++ runtime.

add_library(tercet_hooks MODULE
    affinity_entries.cpp
    binding.cpp
    call_site.cpp
    elf_object.cpp
    environment.cpp
    job_page.cpp
    loader.cpp
    openblas.cpp
    openmp_entries.cpp
    openmp_runtime.cpp
    share.cpp
    slot.cpp
    startup.cpp
    team.cpp)

# Without these, a use of libstdc++ fails the link.
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
set_target_properties(tercet_hooks PROPERTIES
    LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY ${TERCET_PRIVATE_DIR}
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

target_compile_options(tercet_hooks PRIVATE -fno-exceptions -fno-rtti -ftls-model=initial-exec)
target_link_options(tercet_hooks PRIVATE
    LINKER:--no-undefined,--as-needed,-z,now
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    # A rank must be bound before any other library's constructor counts its CPUs.
    LINKER:-z,initfirst)

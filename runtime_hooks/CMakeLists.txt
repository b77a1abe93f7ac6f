# The library that is preloaded into every process of a job. It needs nothing but libc, so that it
# loads fast and cannot clash with the application's own C++ runtime.

add_subdirectory(api)

add_library(tercet_hooks MODULE
    affinity_entries.cpp
    allocation.cpp
    api_entries.cpp
    barriers.cpp
    binding.cpp
    call_site.cpp
    doorbell.cpp
    elf_object.cpp
    environment.cpp
    groove.cpp
    guests.cpp
    job_page.cpp
    lap_timer.cpp
    libomp_affinity.cpp
    libomp_entries.cpp
    libomp_queries.cpp
    lending.cpp
    loader.cpp
    loans.cpp
    loop_detector.cpp
    meter.cpp
    mpi_call.cpp
    mpi_entries.cpp
    mpi_library.cpp
    openblas.cpp
    openmp_entries.cpp
    openmp_queries.cpp
    openmp_runtime.cpp
    region.cpp
    rehearsal.cpp
    routine.cpp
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
# The path of every region. Other files hold assembler that link-time optimization would misplace.
# Vectors would only stall it, by loading counters together that were just stored apart.
set_property(SOURCE allocation.cpp call_site.cpp groove.cpp job_page.cpp lap_timer.cpp
    lending.cpp libomp_entries.cpp loans.cpp loop_detector.cpp meter.cpp openmp_entries.cpp
    region.cpp routine.cpp share.cpp slot.cpp team.cpp
    APPEND PROPERTY COMPILE_OPTIONS -flto -fno-plt -fno-tree-slp-vectorize)
target_link_options(tercet_hooks PRIVATE
    LINKER:--no-undefined,--as-needed,-z,now
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    # A rank must be bound before any other library's constructor counts its CPUs.
    LINKER:-z,initfirst)

install(TARGETS tercet_hooks LIBRARY DESTINATION lib/tercet
    PERMISSIONS
        OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

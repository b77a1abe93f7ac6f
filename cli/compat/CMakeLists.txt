tercet_library(compat
    SOURCES
        columns.cpp job_choice.cpp multi_prog.cpp slurm_job.cpp slurm_nodes.cpp srun_options.cpp
        step_launch.cpp syntax.cpp task.cpp task_binding.cpp task_roll.cpp
    USES tercet_orders)

# One program under many names. It is as quick to start as `tercet`.
tercet_program(tercet-compat IN ${TERCET_PRIVATE_DIR} QUICK
    SOURCES
        main.cpp mpirun.cpp salloc.cpp sbatch.cpp srun.cpp step_watch.cpp
        sacct.cpp scancel.cpp scontrol.cpp scontrol_show.cpp sinfo.cpp squeue.cpp
    USES tercet_compat zmq_quick)
target_compile_definitions(tercet_compat PRIVATE TERCET_VERSION="${PROJECT_VERSION}")
target_compile_definitions(tercet-compat PRIVATE TERCET_VERSION="${PROJECT_VERSION}")

function(link_in folder target)
    file(MAKE_DIRECTORY ${TERCET_PRIVATE_DIR}/${folder})
    foreach(name ${ARGN})
        file(CREATE_LINK ${target} ${TERCET_PRIVATE_DIR}/${folder}/${name} SYMBOLIC)
    endforeach()
endfunction()

link_in(compat ../tercet-compat qsub sacct salloc sbatch scancel scontrol sinfo squeue srun)
link_in(compat ../../../bin/tercet tercet)
link_in(compat-virtual ../tercet-compat mpiexec mpirun)
install(DIRECTORY ${TERCET_PRIVATE_DIR}/compat ${TERCET_PRIVATE_DIR}/compat-virtual
    DESTINATION lib/tercet)

// A small multi-zone MPI+OpenMP solver, in the spirit of NAS BT-MZ, that checks its own answer.
//
// It is an ordinary program and knows nothing of the scheduler that runs it.
#include <cinttypes>
#include <cstdio>
#include <system_error>

#include <mpi.h>

#include "examples/multizone/options.h"
#include "examples/multizone/solver.h"

namespace multizone {
namespace {

bool all_agree(bool opinion) {
    int agreed = opinion ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &agreed, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return agreed != 0;
}

bool is_finished(const Options& options, const Solver& solver, World world) {
    if (!options.until) return solver.steps() >= options.steps;
    // Only one rank looks, since the others may be on nodes that do not see the file.
    std::error_code ignored;
    return all_agree(world.rank != 0 || std::filesystem::exists(*options.until, ignored));
}

int solve(const Options& options, World world) {
    Solver solver(options, world);
    const double start = MPI_Wtime();
    do {
        solver.step();
    } while (!is_finished(options, solver, world));

    const bool passed = all_agree(solver.exact());
    if (world.rank == 0) {
        std::printf("multizone ranks=%d zones=%d steps=%" PRId64 " seconds=%.3f\n", world.ranks,
                    world.ranks * options.zones_per_rank, solver.steps(), MPI_Wtime() - start);
        std::printf("verification: %s\n", passed ? "passed" : "FAILED");
    }
    return passed ? 0 : 1;
}

int run(std::span<char* const> arguments, World world) {
    try {
        const Options options = parse_options(arguments);
        if (!options.help) return solve(options, world);
        if (world.rank == 0) std::fputs(usage, stdout);
        return 0;
    } catch (const UsageError& error) {
        if (world.rank == 0) {
            std::fprintf(stderr, "multizone: %s\nSee multizone --help.\n", error.what());
        }
        return 2;
    }
}

}  // namespace
}  // namespace multizone

int main(int argc, char** argv) {
    int thread_support = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support);
    multizone::World world;
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.ranks);
    const int status = multizone::run({argv + 1, argv + argc}, world);
    // Once one rank has failed, mpirun may end the others before they exit.
    std::fflush(stdout);
    MPI_Finalize();
    return status;
}

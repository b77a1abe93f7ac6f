// Prints the size of its OpenMP team whenever that changes, until the file "stop" exists.
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    for (int previous = 0; access("stop", F_OK) != 0; usleep(5000)) {
        int team = 0;
#pragma omp parallel
#pragma omp single
        team = omp_get_num_threads();

        if (team != previous) printf("%d\n", team);
        fflush(stdout);
        previous = team;
    }
    return 0;
}

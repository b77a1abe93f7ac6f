// A probe's commands that run regions. Linked into a probe, and also built as a plugin.
#include <errno.h>
#include <string.h>

#include "tests/runtime_hooks/probes/masks.h"
#include "tests/runtime_hooks/probes/probe.h"

/// -1 if the threads that came disagree with the runtime, as when another one started them.
static int team(void) {
    int came = 0;
    int told = 0;
#pragma omp parallel reduction(+ : came) reduction(max : told)
    {
        came = 1;
        told = omp_get_num_threads();
    }
    return came == told ? came : -1;
}

static int team_with_clause(int threads) {
    int came = 0;
#pragma omp parallel num_threads(threads) reduction(+ : came)
    came = 1;
    return came;
}

static void print_nested_teams(void) {
    omp_set_max_active_levels(2);
#pragma omp parallel
#pragma omp master
    printf("%d %d", omp_get_num_threads(), team());
}

static void print_masks_of_team(void) {
#pragma omp parallel
#pragma omp for ordered schedule(static, 1)
    for (int thread = 0; thread < omp_get_num_threads(); ++thread) {
#pragma omp ordered
        {
            if (thread > 0) printf(" ");
            print_own_mask();
        }
    }
}

static void print_errno_in_region(void) {
    errno = EDOM;
#pragma omp parallel num_threads(1)
    printf("%s", strerrorname_np(errno));
}

bool openmp_command(const char* verb, const char* argument) {
    const int number = argument != NULL ? (int)strtol(argument, NULL, 10) : 0;
    if (strcmp(verb, "team") == 0) {
        printf("%d", team());
    } else if (strcmp(verb, "clause") == 0) {
        printf("%d", team_with_clause(number));
    } else if (strcmp(verb, "entry") == 0) {
        printf("%d", team_through(argument));
    } else if (strcmp(verb, "nested") == 0) {
        print_nested_teams();
    } else if (strcmp(verb, "masks") == 0) {
        print_masks_of_team();
    } else if (strcmp(verb, "errno") == 0) {
        print_errno_in_region();
    } else if (strcmp(verb, "set") == 0) {
        omp_set_num_threads(number);
        printf("%d", omp_get_max_threads());
    } else if (strcmp(verb, "max") == 0) {
        printf("%d", omp_get_max_threads());
    } else if (strcmp(verb, "procs") == 0) {
        printf("%d", omp_get_num_procs());
    } else if (strcmp(verb, "end-threads") == 0) {
        const int omp_pause_hard = 2;
        printf("%d", omp_pause_resource_all(omp_pause_hard));
    } else {
        return false;
    }
    return true;
}

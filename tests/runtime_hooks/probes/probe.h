// A probe is a program that a test steers: it answers each line of its input with one of output.
//
// The OpenMP functions are declared here because clang-tidy cannot parse GCC's omp.h.
#pragma once

#include <stdbool.h>

int omp_get_max_threads(void);
int omp_get_num_procs(void);
int omp_get_num_threads(void);
int omp_get_thread_num(void);
int omp_pause_resource_all(int kind);
void omp_set_max_active_levels(int levels);
void omp_set_num_threads(int threads);

/// Prints the answer to a command that needs OpenMP. False if there is no such command.
bool openmp_command(const char* verb, const char* argument);

/// The team of a region started through libgomp's `entry`; -1 if its work came out wrong.
int team_through(const char* entry);

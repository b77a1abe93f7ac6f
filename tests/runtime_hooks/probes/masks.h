// Affinity masks as the probes read and write them: "0,1".
#pragma once

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static inline cpu_set_t parse_mask(const char* text) {
    cpu_set_t mask;
    CPU_ZERO(&mask);
    for (char* end = NULL;; text = end + 1) {
        const long cpu = strtol(text, &end, 10);
        CPU_SET(cpu, &mask);
        if (*end != ',') return mask;
    }
}

static inline void print_own_mask(void) {
    cpu_set_t mask;
    sched_getaffinity(0, sizeof mask, &mask);
    const char* separator = "";
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (!CPU_ISSET(cpu, &mask)) continue;
        printf("%s%d", separator, cpu);
        separator = ",";
    }
}

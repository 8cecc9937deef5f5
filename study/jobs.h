/* Numbered jobs that each give one line of text, run on all cores or on all ranks of an mpirun. */
#ifndef WC_STUDY_JOBS_H
#define WC_STUDY_JOBS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    size_t count;
    uint64_t fingerprint; /* of everything that the lines depend on */
    /* Thread-safe. Returns a line without a line break, for the caller to free; NULL if memory ran out. */
    char *(*run)(const void *context, size_t index);
    const void *context;
    const char *journal_path; /* keeps finished lines for a later run; may be NULL */
    const wc_reporter *reporter;
} wc_jobs;

/* False on the ranks of an mpirun that only work for the first. */
bool wc_jobs_is_leader(void);
/* Gives the lines in order to the leader, and NULL to other ranks. */
wc_status wc_jobs_run(const wc_jobs *jobs, char ***lines, wc_error *err);
void wc_jobs_free_lines(char **lines, size_t count);

#endif

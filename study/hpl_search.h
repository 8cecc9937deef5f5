/* Choosing what a run of HPL leaves open. */
#ifndef WC_STUDY_HPL_SEARCH_H
#define WC_STUDY_HPL_SEARCH_H

#include "sim/cluster/hpl.h"

typedef struct {
    bool tunes_options;  /* also the broadcast, depth and swap; else they get their usual values */
    double time_limit_s; /* on the predicted time, where N is open; 0: none */
} wc_hpl_goal;

typedef struct {
    wc_hpl_run run;
    double gflops; /* by a sketch */
} wc_hpl_candidate;

enum { WC_HPL_MOST_CANDIDATES = 6 };

typedef struct {
    wc_hpl_candidate best[WC_HPL_MOST_CANDIDATES]; /* the fastest first */
    size_t count;
} wc_hpl_ranking;

/* Fills the unset members of `wanted` in the best ways found. A given P or Q must divide the ranks. */
wc_status wc_hpl_search(wc_hpl_system *system, const wc_hpl_run *wanted, const wc_hpl_goal *goal,
                        wc_hpl_ranking *ranking, wc_error *err);
/* The best of them, with no search where N, NB, P and Q are all given. */
wc_status wc_hpl_complete(wc_hpl_system *system, wc_hpl_run *run, wc_error *err);

/* The P of the squarest grid with P <= Q. */
int64_t wc_hpl_squarest_p(int64_t ranks);

#endif

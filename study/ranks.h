/* Jobs over the ranks of an mpirun. The first rank works too, and hands out more as others come free. */
#ifndef WC_STUDY_RANKS_H
#define WC_STUDY_RANKS_H

#include "study/ledger.h"

wc_status wc_ranks_lead(wc_ledger *ledger, wc_error *err);
wc_status wc_ranks_follow(const wc_jobs *jobs, wc_error *err);

#endif

#include "study/jobs.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "base/text.h"
#include "study/ranks.h"

static int64_t launcher_says(const char *name)
{
    const char *text = getenv(name);
    int64_t value = 0;
    return text && wc_parse_integer(text, &value) ? value : 0;
}

bool wc_jobs_is_leader(void)
{
    return launcher_says("OMPI_COMM_WORLD_RANK") == 0;
}

static void drain(void *ledger, size_t index)
{
    (void)index;
    wc_ledger_drain(ledger);
}

wc_status wc_jobs_run(const wc_jobs *jobs, char ***lines, wc_error *err)
{
    const int64_t ranks = launcher_says("OMPI_COMM_WORLD_SIZE");
    *lines = NULL;
    if (!ranks && launcher_says("PMI_SIZE") > 1)
        return wc_fail(err, WC_ERR_INPUT,
                       "this launcher is not OpenMPI's mpirun; use that, or start one process");
    if (!wc_jobs_is_leader())
        return wc_ranks_follow(jobs, err);
    wc_ledger ledger;
    wc_status status = wc_ledger_open(&ledger, jobs, err);
    /* Under mpirun the ranks are the parallelism, so each works with one thread. */
    if (!status && ranks > 1)
        status = wc_ranks_lead(&ledger, err);
    else if (!status)
        wc_parallel_for(ranks ? 1 : jobs->count, drain, &ledger);
    if (!status && ledger.done < jobs->count)
        status = wc_fail_memory(err);
    if (status)
        wc_jobs_free_lines(ledger.lines, jobs->count);
    else
        *lines = ledger.lines;
    wc_ledger_close(&ledger);
    return status;
}

void wc_jobs_free_lines(char **lines, size_t count)
{
    for (size_t i = 0; lines && i < count; i++)
        free(lines[i]);
    free(lines);
}

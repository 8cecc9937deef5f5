/* How long HPL's simulations and its tuning take. */
#include <stdio.h>

#include "bench/timed_run.h"

int main(void)
{
    static const struct {
        const char *title, *arguments;
        double most_s, most_mb;
    } cases[] = {
        {"Dahu, 1,024 ranks", "hpl --cluster dahu n=250000 nb=128 p=32 q=32 bcast=2 depth=1 swap=1", 1, 500},
        {"76,832 devices, N = 25 million", "hpl --cluster frontier devices=76832 n=25000000", 5, 500},
        {"a million devices", "hpl --cluster frontier devices=1000000", 60, 2000},
        {"tuning 256 GPU nodes", "tune hpl --cluster frontier nodes=256", 30, 500},
        {"tuning 256 CPU nodes", "tune hpl --cluster dahu nodes=256", 30, 500},
    };
    bool all_hold = true;
    for (size_t i = 0; i < WC_COUNT(cases); i++) {
        const wc_timed_run run = wc_bench_wavecast("%s", cases[i].arguments);
        const bool holds = run.succeeded && run.wall_s < cases[i].most_s && run.peak_mb < cases[i].most_mb;
        printf("hpl: %-32s %6.2f s (%.2f s of CPU), %4.0f MB; limit %g s%s\n", cases[i].title, run.wall_s,
               run.cpu_s, run.peak_mb, cases[i].most_s, holds ? "" : ": MISSED");
        all_hold &= holds;
    }
    return !all_hold;
}

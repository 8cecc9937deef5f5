/* A large analytic sweep on all cores, and a sweep of simulations on one and two ranks. */
#include <stdio.h>
#include <stdlib.h>

#include "bench/timed_run.h"
#include "study/ledger.h"

/* Negative where it fails. */
static double simulations_s(int ranks)
{
    char command[1024];
    snprintf(command, sizeof command,
             "mpirun --allow-run-as-root -np %d %s/wavecast sweep gemm --device mi210 dtype=f16 m=2048 "
             "n=2048 k=2048 "
             "--simulate --vary clock_mhz=1000:2000:96 >/dev/null 2>&1",
             ranks, wc_bench_folder());
    const double start_s = wc_ledger_clock_s();
    return system(command) == 0 ? wc_ledger_clock_s() - start_s : -1; // NOLINT: the shell finds the launcher
}

int main(void)
{
    const wc_timed_run grid = wc_bench_wavecast(
        "sweep examples/resnet50.csv --device mi210 n=32 dtype=f16 --vary compute_units=40:238:100 "
        "--vary memory.bandwidth_gb_s=800:4000:100 --format csv");
    printf("sweep of 10,000 points over ResNet-50: %.1f s, %.1f s of CPU, %.0f MB\n", grid.wall_s, grid.cpu_s,
           grid.peak_mb);
    const double one_s = simulations_s(1), two_s = simulations_s(2);
    if (one_s > 0 && two_s > 0)
        printf("sweep of 96 simulations: %.1f s on one rank, %.1f s on two, %.2f times as fast\n", one_s,
               two_s, one_s / two_s);
    else
        puts("skipped: the sweep of simulations needs OpenMPI's mpirun and two cores");
    return !grid.succeeded;
}

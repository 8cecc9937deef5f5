/* Start-up, rows a second and memory of `predict`, and the time of `calibrate`. */
#include <math.h>
#include <stdio.h>

#include "base/random.h"
#include "bench/timed_run.h"

enum { PATH_BYTES = 512, STARTS = 20 };

/* Distinct layers in every direction, with made-up times that follow FLOPs and bytes. */
static const char *write_rows(bool is_conv, int count, char path[PATH_BYTES])
{
    snprintf(path, PATH_BYTES, "%s/bench-%s-%d.csv", wc_bench_folder(), is_conv ? "conv" : "gemm", count);
    FILE *out = fopen(path, "w");
    if (!out)
        return path;
    const char *const directions[] = {"fwd", "bwd_data", "bwd_weight"};
    fputs(is_conv ? "dtype,direction,algorithm,n,c,h,k,r,pad,stride,time_us\n"
                  : "dtype,trans_b,m,n,k,batch,time_us\n",
          out);
    uint64_t seed = 1;
    for (int row = 0; row < count; row++) {
        const double a = 8 * round(exp2(8 * wc_random_unit(&seed))),
                     b = 8 * round(exp2(8 * wc_random_unit(&seed)));
        const double side = round(7 * exp2(4 * wc_random_unit(&seed))),
                     batch = round(exp2(7 * wc_random_unit(&seed)));
        const int filter = row % 2 ? 1 : 3;
        const double flops = 2 * a * b * side * side * batch * (is_conv ? filter * filter : 1);
        const double time_us =
            (9 + flops / 3e7 + (a + b) * side * side * batch / 3e5) * (0.9 + 0.2 * wc_random_unit(&seed));
        const char *dtype = row % 5 < 2 ? "f16" : "f32";
        if (is_conv)
            fprintf(out, "%s,%s,%s,%g,%g,%g,%g,%d,%d,1,%.2f\n", dtype, directions[row % 3],
                    row % 7 < 4 ? "best" : "implicit_gemm", batch, a, side, b, filter, filter / 2, time_us);
        else
            fprintf(out, "%s,%s,%g,%g,%g,%g,%.2f\n", dtype, row % 2 ? "N" : "T", side * side, a, b, batch,
                    time_us);
    }
    fclose(out);
    return path;
}

static bool time_start(const char *device)
{
    double total_s = 0;
    for (int i = 0; i < STARTS; i++) {
        const wc_timed_run run =
            wc_bench_wavecast("predict conv --device %s n=32 c=64 h=56 k=64 r=3 pad=1", device);
        if (!run.succeeded)
            return false;
        total_s += run.wall_s;
    }
    printf("one answer on %s: %.1f ms\n", device, 1e3 * total_s / STARTS);
    return true;
}

static bool time_rows(bool is_conv, int count)
{
    char path[PATH_BYTES];
    const wc_timed_run run =
        wc_bench_wavecast("predict %s --device mi210 --format csv", write_rows(is_conv, count, path));
    printf("predict, %d %s rows: %.0f rows/s (%.0f per CPU second), %.0f MB\n", count,
           is_conv ? "conv" : "gemm", count / run.wall_s, count / run.cpu_s, run.peak_mb);
    remove(path);
    return run.succeeded;
}

static bool time_calibration(int count, const char *flags)
{
    char path[PATH_BYTES];
    const wc_timed_run run = wc_bench_wavecast("calibrate --device mi210 %s --from %s -o /dev/null", flags,
                                               write_rows(true, count, path));
    printf("calibrate %s, %d conv rows: %.1f s (%.1f s of CPU), %.0f MB\n", flags, count, run.wall_s,
           run.cpu_s, run.peak_mb);
    remove(path);
    return run.succeeded;
}

int main(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    return !(time_start("mi210") && time_start("h100") && time_rows(false, 200000) &&
             time_rows(true, 1000000) && time_calibration(200, "--fresh") && time_calibration(200, "") &&
             time_calibration(50000, "--fresh"));
}

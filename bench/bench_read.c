/* Time and memory to read long files. A tenth of the rows should cost a tenth. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/random.h"
#include "bench/timed_run.h"
#include "wavecast/wavecast.h"

static void write_csv_row(FILE *file, size_t row, const long long *size)
{
    if (!row)
        fputs(
            "device,direction,dtype,layout,n,c,h,w,k,r,s,pad_h,pad_w,stride_h,stride_w,dilation_h,dilation_w,"
            "groups,algorithm,time_us\n",
            file);
    fprintf(file, "mi210,fwd,f16,nchw,%lld,%lld,%lld,%lld,%lld,3,3,1,1,1,1,1,1,1,best,%zu.25\n", size[0],
            size[1], size[2], size[2], size[3], row);
}

static void write_miopen_row(FILE *file, size_t row, const long long *size)
{
    fprintf(file,
            "./bin/MIOpenDriver conv -n %lld -c %lld -H %lld -W %lld -k %lld -y 3 -x 3 -p 1 -q 1 -F %d\n",
            size[0], size[1], size[2], size[2], size[3], 1 << row % 3);
}

static void write_rocblas_row(FILE *file, size_t row, const long long *size)
{
    fprintf(file,
            "./rocblas-bench -f gemm -r f32_r --transposeA %c -m %lld -n %lld -k %lld --alpha 1 --beta 0\n",
            row % 2 ? 'N' : 'T', size[0], size[1], size[2]);
}

/* In a process of its own, so that its peak memory is this read's. */
static int read_and_report(const char *name, const char *path)
{
    wc_table *table;
    wc_error err;
    if (wc_read(path, NULL, &table, &err)) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("read %-8s %8zu rows  %5.2f s of CPU  %4ld MB\n", name, wc_table_row_count(table),
           (double)clock() / CLOCKS_PER_SEC, usage.ru_maxrss * 1024 / 1000000);
    wc_table_free(table);
    return fflush(stdout) != 0;
}

static bool measure(const char *name, void (*write_row)(FILE *, size_t, const long long *), size_t row_count)
{
    char path[512];
    snprintf(path, sizeof path, "%s/bench_read.txt", wc_bench_folder());
    FILE *file = fopen(path, "w");
    if (!file)
        return false;
    uint64_t seed = 1;
    for (size_t row = 0; row < row_count; row++) {
        long long size[4];
        for (size_t i = 0; i < WC_COUNT(size); i++)
            size[i] = wc_random_between(&seed, 1, 2048);
        write_row(file, row, size);
    }
    fclose(file);
    const pid_t child = fork();
    if (child == 0)
        _exit(read_and_report(name, path));
    int outcome = 1;
    waitpid(child, &outcome, 0);
    unlink(path);
    return outcome == 0;
}

int main(void)
{
    for (size_t row_count = 100000; row_count <= 1000000; row_count *= 10)
        if (!measure("csv", write_csv_row, row_count) || !measure("miopen", write_miopen_row, row_count) ||
            !measure("rocblas", write_rocblas_row, row_count))
            return 1;
    return 0;
}

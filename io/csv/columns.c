#include "io/csv/columns.h"

#include <string.h>

static const char *const words[] = {
    "kind",      "device",  "cluster", "network", "implementation", "dtype",    "direction", "layout",
    "algorithm", "trans_a", "trans_b", "solver",  "benchmark",      "residual", "pmap",      NULL};
static const char *const wholes[] = {
    "m",        "n",          "k",          "batch",      "broadcast_b", "c",        "d",
    "h",        "w",          "t",          "r",          "s",           "groups",   "pad",
    "pad_d",    "pad_h",      "pad_w",      "stride",     "stride_d",    "stride_h", "stride_w",
    "dilation", "dilation_d", "dilation_h", "dilation_w", "nx",          "ny",       "nz",
    "nb",       "p",          "q",          "bcast",      "depth",       "swap",     "swap_threshold",
    "pfact",    "rfact",      "nbmin",      "ndiv",       "nodes",       "devices",  "devices_per_node",
    "ranks",    "bytes",      "call_count", NULL};
static const char *const reals[] = {"time_us", "time_ms", "time_ns", "time_s", "gflops", "mb_per_s", NULL};

wc_csv_type wc_csv_known_column(wc_span cell, const char **name)
{
    static const char *const *const lists[] = {
        [WC_CSV_WORD] = words, [WC_CSV_WHOLE] = wholes, [WC_CSV_REAL] = reals};
    const wc_csv_name given = wc_csv_name_of(cell);
    if (given.letters[0] < 'a')
        return WC_CSV_OTHER;
    for (wc_csv_type type = WC_CSV_WORD; type <= WC_CSV_REAL; type++)
        for (const char *const *known = lists[type]; *known; known++)
            if (wc_csv_name_is(&given, *known)) {
                *name = *known;
                return type;
            }
    return WC_CSV_OTHER;
}

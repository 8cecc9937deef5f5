/* Every parameter moves some prediction, and thresholds carry the risk that they state. */
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/evaluation.h"
#include "base/random.h"
#include "study/acceptance.h"
#include "study/knobs.h"
#include "tests/support/test.h"

typedef struct {
    const char *workload;
    const char *words[6]; /* overrides */
} scene;

/* Whether some value of the knob changes the rate, the power or the warning of memory. */
static bool moves(const wc_table *rows, const wc_platform *base, const wc_options *options,
                  const wc_outcome *before, const wc_knob *knob)
{
    const double values[] = {knob->value / 4, 4 * knob->value, knob->key->least,
                             knob->value > 0 ? knob->key->most : 1, fmin(1e4, knob->key->most)};
    bool has_moved = false;
    for (size_t i = 0; !has_moved && i < WC_COUNT(values); i++) {
        char text[128];
        const char *assignment = text;
        wc_platform varied = {0};
        wc_outcome after = {0};
        wc_error err;
        snprintf(text, sizeof text, "%s=%.9g", knob->path, values[i]);
        if (!wc_platform_vary(base, &assignment, 1, &varied, &err) &&
            !wc_evaluate(rows, &varied, options, &after, &err))
            has_moved = fabs(wc_outcome_rate(&after).value / wc_outcome_rate(before).value - 1) > 1e-6 ||
                        after.power_w != before->power_w || after.is_over_memory != before->is_over_memory;
        wc_outcome_free(&after);
        wc_platform_free(&varied);
    }
    return has_moved;
}

static void try_scene(const scene *where, const wc_knobs *all, bool *has_moved)
{
    wc_options *options = wc_options_new();
    wc_table *rows = NULL;
    wc_platform platform = {0};
    wc_outcome before = {0};
    wc_error err;
    const bool is_hpl = strstr(where->workload, "hpl") != NULL;
    wc_options_add(options, is_hpl ? "cluster" : "device", is_hpl ? "mi210-example" : "mi210", &err);
    for (const char *const *word = where->words; *word; word++)
        wc_options_add(options, "set", *word, &err);
    if (CHECK_OK(wc_any_workload_read(where->workload, options, &rows, &err), &err) &&
        CHECK_OK(wc_platform_open(rows, options, &platform, &err), &err) &&
        CHECK_OK(wc_evaluate(rows, &platform, options, &before, &err), &err))
        for (size_t i = 0; i < all->count; i++)
            has_moved[i] = has_moved[i] || moves(rows, &platform, options, &before, &all->items[i]);
    wc_outcome_free(&before);
    wc_platform_free(&platform);
    wc_table_free(rows);
    wc_options_free(options);
}

static void every_parameter_moves_some_prediction(void)
{
    const char *layers =
        wc_test_file("layers.csv", "kind,dtype,m,n,k,c,h,r\ngemm,f64,2048,2048,2048,,,\ngemm,f32,2048,2048,"
                                   "2048,,,\ngemm,tf32,2048,2048,2048,,,\n"
                                   "gemm,f16,2048,2048,2048,,,\ngemm,bf16,2048,2048,2048,,,\ngemm,i8,2048,"
                                   "2048,2048,,,\ngemm,f8,2048,2048,2048,,,\n"
                                   "gemm,f16,1,8192,8192,,,\ngemm,f16,65,63,999,,,\nconv,f32,,32,64,64,56,"
                                   "3\nconv,f16,,32,256,64,56,1\n");
    const char *plain = wc_test_file(
        "plain.csv",
        "dtype,m,n,k\nf64,2048,2048,2048\nf16,2048,2048,2048\nbf16,2048,2048,2048\ni8,2048,2048,2048\n");
    const char *run = wc_test_file("hpl.csv", "n,nb,panel\n100000,512,cpu\n");
    const scene scenes[] = {
        {layers,
         {"matrix.tf32_flops_per_cycle=512", "matrix.f8_flops_per_cycle=2048", "l3.size_mb=64",
          "l3.bandwidth_gb_s=3000"}},
        {plain,
         {"matrix.f64_flops_per_cycle=0", "matrix.f16_flops_per_cycle=0", "matrix.bf16_flops_per_cycle=0",
          "matrix.i8_flops_per_cycle=0", "vector.bf16_flops_per_cycle=256"}},
        {plain, {"lds.reserved_bytes=1", "lds.size_kb=65"}},
        {plain, {"lds.reserved_bytes=1", "lds.size_kb=33"}},
        {run,
         {"network.group_nodes=2", "network.oversubscription=2", "variation.slow_nodes=1",
          "node.sustained.share=0.6", "node.sustained.power_w=300"}},
        {run, {"node.sustained.share=0", "node.sustained.runs=0"}}};
    wc_cluster *cluster = NULL;
    wc_knobs *all = calloc(1, sizeof *all);
    bool has_moved[WC_MOST_KNOBS] = {0};
    wc_error err;
    if (all && CHECK_OK(wc_cluster_open("mi210-example", NULL, &cluster, &err), &err)) {
        wc_knobs_list(cluster->types[0].device, cluster, all);
        for (size_t i = 0; i < all->count; i++)
            has_moved[i] = isnan(all->items[i].value) || all->items[i].is_simulator_only;
        for (size_t i = 0; i < WC_COUNT(scenes); i++)
            try_scene(&scenes[i], all, has_moved);
        CU_ASSERT(all->count > 60);
        for (size_t i = 0; i < all->count; i++)
            CHECK_CONTAINS(has_moved[i] ? all->items[i].path : "moves nothing", all->items[i].path);
    }
    wc_cluster_free(cluster);
    free(all);
}

static void the_l1_moves_the_simulation(void)
{
    static const char *const axes[] = {"l1.size_kb=4,256", "l1.line_bytes=64,128",
                                       "l1.latency_cycles=50,500"};
    for (size_t i = 0; i < WC_COUNT(axes); i++) {
        const wc_table *rows = wc_test_rows(
            "sweep examples/sketches/cache_friendly.yaml --device mi210 trips=8 --simulate --vary %s",
            axes[i]);
        CU_ASSERT(fabs(wc_table_get_number(rows, 0, "cycles") - wc_table_get_number(rows, 1, "cycles")) > 0);
    }
}

static double normal(uint64_t *seed)
{
    return gsl_cdf_ugaussian_Pinv(fmax(wc_random_unit(seed), 1e-12));
}

static void healthy_machines_fail_as_often_as_stated(void)
{
    enum { TRIALS = 20000, NODES = 16 };
    const double sigma = 0.04, spread = 0.03, reach = exp(WC_INTERVAL_SIGMAS * sigma);
    const double threshold =
        wc_acceptance_threshold((wc_interval){100, 100 / reach, 100 * reach}, spread, NODES, 0.05);
    uint64_t seed = 7;
    double failed = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double slowest = INFINITY;
        for (int node = 0; node < NODES; node++)
            slowest = fmin(slowest, spread * normal(&seed) + 0.01 * normal(&seed));
        failed += 100 * exp(sigma * normal(&seed) + slowest) < threshold;
    }
    CHECK_BETWEEN(failed / TRIALS, 0.044, 0.056);
}

WC_TEST_MAIN(WC_TEST(every_parameter_moves_some_prediction), WC_TEST(the_l1_moves_the_simulation),
             WC_TEST(healthy_machines_fail_as_often_as_stated))

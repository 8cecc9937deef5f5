/* Products at the same depth in the graph cannot depend on each other, so one launch can run them all. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/graph/lowering.h"
#include "model/kinds/gemm.h"
#include "model/kinds/vbatched.h"

enum { MOST_MEMBERS = 8, MOST_COUNT = 65536 };

typedef struct {
    size_t layer, depth;
    wc_problem gemm;
} candidate;

/* A 1x1 convolution is one GEMM in nhwc, and one for each image in nchw. */
static bool as_gemm(const wc_problem *problem, wc_problem *gemm)
{
    const wc_dtype dtype = wc_problem_dtype(problem);
    const int64_t *field = problem->field;
    if (dtype != WC_F16 && dtype != WC_F32 && dtype != WC_F64)
        return false;
    *gemm = *problem;
    if (problem->kind == &wc_kind_conv) {
        bool is_pointwise = field[WC_CONV_DIRECTION] == WC_CONV_FWD && field[WC_CONV_GROUPS] == 1 &&
                            field[WC_CONV_T] == WC_UNSET;
        for (int axis = 0; axis < 2; axis++)
            is_pointwise &= field[WC_CONV_R + axis] == 1 && field[WC_CONV_STRIDE_H + axis] == 1 &&
                            field[WC_CONV_PAD_H + axis] == 0;
        const int64_t pixels = field[WC_CONV_H] * field[WC_CONV_W], images = field[WC_CONV_N];
        if (!is_pointwise || (double)pixels * (double)images > WC_LARGEST_SIZE)
            return false;
        *gemm =
            field[WC_CONV_LAYOUT] == WC_CONV_NHWC
                ? wc_gemm_problem(dtype, true, false, field[WC_CONV_K], images * pixels, field[WC_CONV_C], 1)
                : wc_gemm_problem(dtype, false, false, pixels, field[WC_CONV_K], field[WC_CONV_C], images);
    }
    return gemm->kind == &wc_kind_gemm && gemm->field[WC_GEMM_BATCH] <= MOST_COUNT;
}

/* By what must be equal within a launch; then, if `by_place`, by order. */
static int compare(const candidate *a, const candidate *b, bool by_place)
{
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    for (size_t field = WC_FIELD_DTYPE; field <= WC_GEMM_TRANS_B; field++)
        if (a->gemm.field[field] != b->gemm.field[field])
            return a->gemm.field[field] < b->gemm.field[field] ? -1 : 1;
    return !by_place ? 0 : a->layer < b->layer ? -1 : 1;
}

static int by_launch(const void *left, const void *right)
{
    return compare(left, right, true);
}

static size_t find_candidates(const wc_graph_lowering *lowering, size_t *depths, candidate *found)
{
    const wc_graph *graph = lowering->graph;
    size_t count = 0;
    for (size_t i = 0; i < graph->node_count; i++) {
        const wc_node *node = &graph->nodes[i];
        size_t *depth = &depths[node->output];
        for (size_t k = 0; k < node->input_count; k++)
            *depth = depths[wc_node_input(graph, node, k)] > *depth ? depths[wc_node_input(graph, node, k)]
                                                                    : *depth;
        *depth += wc_node_multiplies(node);
        if (!wc_node_multiplies(node) || node->exchange || node->copies * node->steps != 1 ||
            lowering->first_layer[i + 1] == lowering->first_layer[i])
            continue;
        found[count] = (candidate){.layer = lowering->first_layer[i + 1] - 1, .depth = *depth};
        count += as_gemm(&lowering->layers->items[found[count].layer].problem, &found[count].gemm);
    }
    return count;
}

/* The members keep their rows, which then run no more, so that the two ways can be compared. */
static void add_launch(wc_graph_lowering *lowering, const candidate *members, size_t count, size_t number)
{
    wc_layers *layers = lowering->layers;
    wc_layer launch = layers->items[members[0].layer];
    char sizes[MOST_MEMBERS * 48] = "", one[48];
    launch.problem = wc_problem_blank(&wc_kind_vbatched);
    launch.problem.field[WC_FIELD_DTYPE] = members[0].gemm.field[WC_FIELD_DTYPE];
    launch.problem.field[WC_VBATCHED_FIELD_TRANS_A] = members[0].gemm.field[WC_GEMM_TRANS_A];
    launch.problem.field[WC_VBATCHED_FIELD_TRANS_B] = members[0].gemm.field[WC_GEMM_TRANS_B];
    launch.label = "BatchedGemm";
    launch.shape = WC_SHAPE((int64_t)count);
    launch.weight_bytes = 0;
    launch.launch_number = number;
    for (size_t i = 0; i < count; i++) {
        const int64_t *field = members[i].gemm.field;
        (void)snprintf(one, sizeof one, "%" PRId64 "x%" PRId64 "x%" PRId64 "x%" PRId64, field[WC_GEMM_M],
                       field[WC_GEMM_N], field[WC_GEMM_K], field[WC_GEMM_BATCH]);
        if (field[WC_GEMM_BATCH] == 1)
            one[strlen(one) - strlen("x1")] = '\0';
        wc_list_append(sizes, sizeof sizes, "+", one);
        launch.weight_bytes += layers->items[members[i].layer].weight_bytes;
    }
    if (wc_problem_parse_field(&launch.problem, WC_VBATCHED_FIELD_SIZES, sizes, NULL))
        return;
    if (!wc_reserve(&layers->items, &layers->capacity, layers->count + 1, sizeof launch)) {
        (void)wc_fail_memory(&lowering->failure);
        return;
    }
    layers->items[layers->count++] = launch;
    for (size_t i = 0; i < count; i++) {
        wc_layer *member = &layers->items[members[i].layer];
        member->call_count = 0;
        member->launch_number = number;
        member->note = "batched";
    }
}

void wc_batch_products(wc_graph_lowering *lowering)
{
    size_t *depths = calloc(lowering->graph->tensor_count + 1, sizeof *depths), product_count = 0;
    for (size_t i = 0; i < lowering->graph->node_count; i++)
        product_count += wc_node_multiplies(&lowering->graph->nodes[i]);
    candidate *found = calloc(product_count + 1, sizeof *found);
    const size_t count = depths && found ? find_candidates(lowering, depths, found) : 0;
    if (!depths || !found)
        (void)wc_fail_memory(&lowering->failure);
    else
        qsort(found, count, sizeof *found, by_launch);
    for (size_t first = 0, end = 0, number = 0; first < count; first = end) {
        while (end < count && end - first < MOST_MEMBERS && compare(&found[first], &found[end], false) == 0)
            end++;
        if (end - first > 1)
            add_launch(lowering, found + first, end - first, ++number);
    }
    free(depths);
    free(found);
}

#include "model/graph/graph.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double wc_shape_span(const wc_shape *shape, int first, int end)
{
    double product = 1;
    for (int axis = first < 0 ? 0 : first; axis < end && axis < shape->rank; axis++)
        product *= (double)shape->size[axis];
    return product;
}

double wc_shape_elements(const wc_shape *shape)
{
    return wc_shape_span(shape, 0, shape->rank);
}

bool wc_shape_equal(const wc_shape *left, const wc_shape *right)
{
    return left->rank == right->rank &&
           memcmp(left->size, right->size, (size_t)left->rank * sizeof left->size[0]) == 0;
}

bool wc_shape_broadcast(const wc_shape *left, const wc_shape *right, wc_shape *result)
{
    const wc_shape *shorter = left->rank < right->rank ? left : right;
    wc_shape shape = shorter == left ? *right : *left;
    for (int axis = 0; axis < shorter->rank; axis++) {
        int64_t *size = &shape.size[shape.rank - shorter->rank + axis];
        if (*size == 1)
            *size = shorter->size[axis];
        else if (shorter->size[axis] != 1 && shorter->size[axis] != *size)
            return false;
    }
    *result = shape;
    return true;
}

const char *wc_shape_format(const wc_shape *shape, char text[WC_SHAPE_TEXT_BYTES])
{
    size_t length = 0;
    (void)snprintf(text, WC_SHAPE_TEXT_BYTES, "scalar");
    for (int axis = 0; axis < shape->rank; axis++)
        length += (size_t)snprintf(text + length, WC_SHAPE_TEXT_BYTES - length, "%s%" PRId64, axis ? "x" : "",
                                   shape->size[axis]);
    return text;
}

double wc_tensor_bytes(const wc_tensor *tensor)
{
    return wc_shape_elements(&tensor->shape) *
           (tensor->bits > 0 ? tensor->bits / 8 : wc_dtype_bytes(tensor->dtype));
}

void wc_graph_free(wc_graph *graph)
{
    free(graph->tensors);
    free(graph->nodes);
    free(graph->inputs);
    wc_pool_free(&graph->pool);
    *graph = (wc_graph){0};
}

wc_status wc_graph_check(const wc_graph *graph, wc_error *err)
{
    return graph->failure.status ? wc_fail(err, graph->failure.status, "%s", graph->failure.message) : WC_OK;
}

/* Empty axes count as 1, so that no product of some of the axes can overflow either. */
static bool is_possible(const wc_shape *shape)
{
    double product = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->size[axis] < 0)
            return false;
        product *= shape->size[axis] ? (double)shape->size[axis] : 1;
    }
    return product <= WC_MOST_ELEMENTS;
}

uint32_t wc_graph_add_tensor(wc_graph *graph, wc_shape shape, wc_dtype dtype, wc_tensor_role role)
{
    char text[WC_SHAPE_TEXT_BYTES];
    if (graph->failure.status)
        return 0;
    if (!is_possible(&shape))
        wc_error_set(&graph->failure, WC_ERR_INPUT,
                     "a tensor has the shape %s; sizes must be 0 or more, with at most %g elements in all",
                     wc_shape_format(&shape, text), WC_MOST_ELEMENTS);
    else if (graph->tensor_count >= WC_MOST_TENSORS)
        wc_error_set(&graph->failure, WC_ERR_INPUT, "more than the limit of %d tensors", WC_MOST_TENSORS);
    else if (!wc_reserve(&graph->tensors, &graph->tensor_capacity, graph->tensor_count + 1,
                         sizeof(wc_tensor)))
        (void)wc_fail_memory(&graph->failure);
    if (graph->failure.status)
        return 0;
    graph->tensors[graph->tensor_count] =
        (wc_tensor){.shape = shape, .dtype = dtype, .role = role, .stored_share = 1, .producer = WC_NONE};
    return (uint32_t)graph->tensor_count++;
}

static void count_uses(wc_graph *graph, const wc_node *node, int change)
{
    for (size_t i = 0; i < node->input_count; i++)
        graph->tensors[wc_node_input(graph, node, i)].uses += (uint32_t)change;
}

void wc_graph_rewire(wc_graph *graph, wc_node *node, const uint32_t *inputs, size_t input_count)
{
    if (!wc_reserve(&graph->inputs, &graph->input_capacity, graph->input_count + input_count + 1,
                    sizeof *inputs)) {
        (void)wc_fail_memory(&graph->failure);
        return;
    }
    count_uses(graph, node, -1);
    node->first_input = (uint32_t)graph->input_count;
    node->input_count = (uint32_t)input_count;
    for (size_t i = 0; i < input_count; i++)
        graph->inputs[graph->input_count++] = inputs[i];
    count_uses(graph, node, 1);
}

static const char *keep(wc_graph *graph, const char *text)
{
    const char *copy = text ? wc_pool_string(&graph->pool, text) : NULL;
    if (text && !copy)
        (void)wc_fail_memory(&graph->failure);
    return copy;
}

uint32_t wc_graph_add(wc_graph *graph, wc_node node, const uint32_t *inputs, size_t input_count,
                      wc_shape shape, wc_dtype dtype)
{
    node.output = wc_graph_add_tensor(graph, shape, dtype, WC_ACTIVATION);
    node.name = keep(graph, node.name);
    node.label = keep(graph, node.label);
    node.note = keep(graph, node.note);
    if (graph->node_count >= WC_MOST_NODES)
        wc_error_set(&graph->failure, WC_ERR_INPUT, "more than the limit of %d operators", WC_MOST_NODES);
    else if (!wc_reserve(&graph->nodes, &graph->node_capacity, graph->node_count + 1, sizeof node))
        (void)wc_fail_memory(&graph->failure);
    if (graph->failure.status)
        return 0;
    node.copies = node.copies > 0 ? node.copies : 1;
    node.steps = node.steps > 0 ? node.steps : 1;
    node.input_count = 0;
    wc_graph_rewire(graph, &node, inputs, input_count);
    graph->tensors[node.output].producer = (uint32_t)graph->node_count;
    graph->nodes[graph->node_count++] = node;
    return node.output;
}

void wc_graph_mark_result(wc_graph *graph, uint32_t tensor)
{
    if (graph->failure.status || graph->tensors[tensor].is_result)
        return;
    graph->tensors[tensor].is_result = true;
    graph->tensors[tensor].uses++;
}

void wc_graph_prune(wc_graph *graph)
{
    for (size_t i = graph->node_count; i-- > 0;) {
        wc_node *node = &graph->nodes[i];
        if (node->op == WC_OP_REMOVED || graph->tensors[node->output].uses > 0)
            continue;
        count_uses(graph, node, -1);
        node->op = WC_OP_REMOVED;
        node->input_count = 0;
    }
}

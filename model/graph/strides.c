#include "model/graph/strides.h"

wc_axis_order wc_order_plain(void)
{
    wc_axis_order order;
    for (int axis = 0; axis < WC_MOST_AXES; axis++)
        order.axis[axis] = axis;
    return order;
}

wc_axis_order wc_order_channels_last(int rank)
{
    wc_axis_order order = wc_order_plain();
    for (int place = 1; place < rank; place++)
        order.axis[place] = place + 1 < rank ? place + 1 : 1;
    return order;
}

wc_axis_order wc_order_of(const wc_shape *shape, const wc_strides *strides)
{
    wc_axis_order order = wc_order_plain();
    for (int axis = 0; axis < shape->rank; axis++)
        if (strides->stride[axis] == 0 && shape->size[axis] > 1)
            return order;
    for (int axis = 1; axis < shape->rank; axis++) {
        int place = axis;
        for (; place > 0 && strides->stride[order.axis[place - 1]] < strides->stride[axis]; place--)
            order.axis[place] = order.axis[place - 1];
        order.axis[place] = axis;
    }
    return order;
}

wc_strides wc_place_densely(const wc_shape *shape, wc_axis_order order, uint32_t storage)
{
    wc_strides strides = {.storage = storage};
    double step = 1;
    for (int place = shape->rank; place-- > 0;) {
        strides.stride[order.axis[place]] = step;
        step *= (double)shape->size[order.axis[place]];
    }
    return strides;
}

bool wc_is_placed_densely(const wc_shape *shape, const wc_strides *strides, wc_axis_order order)
{
    const wc_strides dense = wc_place_densely(shape, order, 0);
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->size[axis] > 1 && strides->stride[axis] != dense.stride[axis])
            return false;
    return true;
}

bool wc_axes_merge(const wc_shape *shape, const wc_strides *strides, int first, int end)
{
    double expected = -1;
    for (int axis = end; axis-- > first;) {
        if (shape->size[axis] == 1)
            continue;
        if (expected >= 0 && strides->stride[axis] != expected)
            return false;
        expected = strides->stride[axis] * (double)shape->size[axis];
    }
    return true;
}

double wc_contiguous_run(const wc_shape *shape, const wc_strides *strides)
{
    double run = 1;
    for (int axis = shape->rank; axis-- > 0 && (shape->size[axis] == 1 || strides->stride[axis] == run);)
        run *= (double)shape->size[axis];
    return run;
}

/* Pairs off groups of axes with equal products. Each of the input's groups must be walkable as one axis. */
static bool place_reshaped(const wc_shape *from, const wc_strides *input, const wc_shape *to,
                           wc_strides *output)
{
    int from_end = from->rank, to_end = to->rank;
    while (to_end > 0) {
        while (from_end > 0 && from->size[from_end - 1] == 1)
            from_end--;
        double step = from_end ? input->stride[from_end - 1] : 1;
        int from_first = from_end, to_first = to_end - 1;
        while (wc_shape_span(from, from_first, from_end) != wc_shape_span(to, to_first, to_end)) {
            const bool needs_input =
                wc_shape_span(from, from_first, from_end) < wc_shape_span(to, to_first, to_end);
            if ((needs_input ? from_first-- : to_first--) == 0)
                return true;
        }
        if (!wc_axes_merge(from, input, from_first, from_end))
            return false;
        for (int axis = to_end; axis-- > to_first; step *= (double)to->size[axis])
            output->stride[axis] = step;
        from_end = from_first;
        to_end = to_first;
    }
    return true;
}

bool wc_place_view(const wc_graph *graph, const wc_node *node, const wc_strides *input, wc_strides *output)
{
    const wc_shape *from = &wc_node_operand(graph, node, 0)->shape, *to = &graph->tensors[node->output].shape;
    wc_shape common;
    *output = wc_place_densely(to, wc_order_plain(), input->storage);
    if (node->op == WC_OP_RESHAPE)
        return place_reshaped(from, input, to, output);
    /* An expansion also stands for the further outputs of a kernel, which may have any shape. */
    if (node->op == WC_OP_EXPAND && (!wc_shape_broadcast(from, to, &common) || !wc_shape_equal(&common, to)))
        return true;
    for (int axis = 0; axis < to->rank; axis++) {
        const int source = node->op == WC_OP_PERMUTE ? node->order[axis] : axis - (to->rank - from->rank);
        const bool is_spread =
            node->op == WC_OP_EXPAND && (source < 0 || from->size[source] != to->size[axis]);
        output->stride[axis] = is_spread ? 0 : input->stride[source];
    }
    return true;
}

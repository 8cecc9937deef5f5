/* Convolution, pooling and resizing. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/onnx/import.h"

enum { MOST_SPATIAL_AXES = 3, MOST_WINDOW = 1 << 20 };

/* Adds the attribute's items, one or two for each spatial axis, to `values`; `fallback` where it is absent.
 */
static wc_status add_per_axis(wc_onnx_call *call, const char *name, int axes, int64_t fallback,
                              int64_t *values)
{
    wc_onnx_list list;
    const wc_status status = wc_onnx_list_of(call, name, SIZE_MAX, &list);
    const size_t wanted = (size_t)(strcmp(name, "pads") == 0 ? 2 * axes : axes);
    if (status || (list.count && list.count != wanted))
        return status ? status
                      : wc_onnx_refuse(call, "%s has %zu items, must have %zu", name, list.count, wanted);
    for (size_t i = 0; i < wanted; i++) {
        const int64_t value = list.count ? list.items[i] : fallback;
        if (value < (fallback != 0) || value > MOST_WINDOW)
            return wc_onnx_refuse(call, "%s holds %" PRId64 ", must be from %d to %d", name, value,
                                  fallback != 0, MOST_WINDOW);
        values[i % (size_t)axes] += value;
    }
    return WC_OK;
}

static wc_status read_window(wc_onnx_call *call, const wc_shape *input, wc_window *window)
{
    const int axes = input->rank - 2;
    if (axes < 1 || axes > MOST_SPATIAL_AXES)
        return wc_onnx_refuse(call, "its input has %d axes, must have 3 to 5", input->rank);
    window->groups = wc_onnx_integer(call, "group", 1);
    wc_status status = add_per_axis(call, "strides", axes, 1, window->stride);
    status = status ? status : add_per_axis(call, "dilations", axes, 1, window->dilation);
    return status ? status : add_per_axis(call, "pads", axes, 0, window->padding);
}

static bool pads_to_same(const wc_onnx_call *call)
{
    return wc_onnx_text_is(call, "auto_pad", "SAME_UPPER") || wc_onnx_text_is(call, "auto_pad", "SAME_LOWER");
}

static int64_t reach(const wc_window *window, int axis)
{
    return window->dilation[axis] * (window->size[axis] - 1) + 1;
}

/* Turns the spatial sizes of `shape` into the output's. */
static wc_status slide(wc_onnx_call *call, wc_window *window, wc_shape *shape)
{
    const Onnx__AttributeProto *pads = wc_onnx_attribute(call, "pads");
    const bool rounds_up =
        wc_onnx_integer(call, "ceil_mode", 0) && !wc_onnx_text_is(call, "auto_pad", "VALID");
    for (int axis = 0; axis + 2 < shape->rank; axis++) {
        const int64_t size = shape->size[axis + 2], stride = window->stride[axis];
        if (pads_to_same(call)) {
            const int64_t needed = (size - 1) / stride * stride + reach(window, axis) - size;
            window->padding[axis] = needed > 0 ? needed : 0;
        }
        const int64_t room = size + window->padding[axis] - reach(window, axis);
        if (room < (rounds_up ? 1 - stride : 0))
            return wc_onnx_refuse(call, "its window of %" PRId64 " is larger than its input of %" PRId64,
                                  reach(window, axis), size);
        int64_t count = (room + (rounds_up ? stride - 1 : 0)) / stride + 1;
        /* A window may not start in the padding at the end. */
        if (rounds_up && (count - 1) * stride >= size + (pads && pads->n_ints ? pads->ints[axis] : 0))
            count--;
        shape->size[axis + 2] = count;
    }
    return WC_OK;
}

static wc_status spread(wc_onnx_call *call, const wc_window *window, wc_shape *shape)
{
    const int axes = shape->rank - 2;
    int64_t extra[MOST_SPATIAL_AXES] = {0};
    wc_onnx_list stated;
    wc_status status = add_per_axis(call, "output_padding", axes, 0, extra);
    status = status ? status : wc_onnx_list_of(call, "output_shape", SIZE_MAX, &stated);
    for (int axis = 0; !status && axis < axes; axis++) {
        const int64_t spaced = wc_onnx_whole((double)shape->size[axis + 2] * (double)window->stride[axis]);
        shape->size[axis + 2] =
            stated.count >= (size_t)axes ? stated.items[stated.count - (size_t)(axes - axis)]
            : pads_to_same(call)
                ? spaced
                : spaced - window->stride[axis] + extra[axis] + reach(window, axis) - window->padding[axis];
    }
    return status;
}

/* PyTorch's exporters fold a batch norm into the convolution before it, and give the results new names. */
static bool hides_batch_norm(const wc_onnx_call *call)
{
    const char *filter = call->proto->input[1], *bias = call->proto->input[2];
    return strstr(filter, "onnx::Conv") || !filter[strspn(filter, "0123456789")] ||
           strstr(bias, "weight_bias");
}

/* The bias, or the batch norm that it came from, is a pass of its own. */
static uint32_t emit_bias(wc_onnx_call *call, uint32_t tensor, wc_shape shape)
{
    wc_shape per_channel = {shape.rank - 1, {shape.size[1], 1, 1, 1}};
    uint32_t inputs[] = {tensor, 0, WC_NONE};
    inputs[1] = wc_onnx_emit(call, (wc_node){.op = WC_OP_RESHAPE}, &call->inputs[2], 1, per_channel);
    if (!hides_batch_norm(call))
        return wc_onnx_emit(call, (wc_node){.op = WC_OP_MAP, .label = "Bias", .map = WC_MAP_ADD}, inputs, 2,
                            shape);
    inputs[2] = wc_onnx_emit(call, (wc_node){.op = WC_OP_RESHAPE}, &call->inputs[2], 1, per_channel);
    return wc_onnx_emit(call, (wc_node){.op = WC_OP_BATCH_NORM, .label = "BatchNormalization"}, inputs, 3,
                        shape);
}

enum { PLAIN, TRANSPOSED, INTEGER, QUANTISED };

static wc_status import_conv(wc_onnx_call *call)
{
    const size_t filter_input = call->variant == QUANTISED ? 3 : 1;
    const wc_shape input = wc_onnx_shape(call, 0), filter = wc_onnx_shape(call, filter_input);
    const bool is_transposed = call->variant == TRANSPOSED;
    wc_node node = {.op = is_transposed ? WC_OP_CONV_TRANSPOSE : WC_OP_CONV,
                    .window = {{0}, {0}, {0}, {0}, 0}};
    wc_status status = read_window(call, &input, &node.window);
    if (status)
        return status;
    const int64_t groups = node.window.groups;
    if (filter.rank != input.rank || groups < 1 || wc_shape_elements(&filter) == 0 ||
        filter.size[0] % groups ||
        input.size[1] != (is_transposed ? filter.size[0] : filter.size[1] * groups))
        return wc_onnx_mismatch(call, &input, &filter);
    for (int axis = 2; axis < input.rank; axis++) {
        node.window.size[axis - 2] = filter.size[axis];
        if (filter.size[axis] > MOST_WINDOW)
            return wc_onnx_mismatch(call, &input, &filter);
    }
    wc_shape shape = input;
    shape.size[1] = is_transposed ? filter.size[1] * groups : filter.size[0];
    status = is_transposed ? spread(call, &node.window, &shape) : slide(call, &node.window, &shape);
    if (status)
        return status;
    const uint32_t inputs[] = {call->inputs[0], call->inputs[filter_input]};
    uint32_t tensor = wc_onnx_emit(call, node, inputs, 2, shape);
    if (call->variant == INTEGER)
        wc_onnx_set_type(call->onnx, tensor, ONNX__TENSOR_PROTO__DATA_TYPE__INT32);
    /* An integer kernel adds its bias while it rescales. */
    const bool is_float = call->onnx->values[inputs[1]].is_float;
    if (call->variant <= TRANSPOSED && is_float && wc_onnx_input(call, 2) != WC_NONE)
        tensor = emit_bias(call, tensor, shape);
    return wc_onnx_output(call, 0, tensor);
}

static wc_status import_pool(wc_onnx_call *call)
{
    wc_shape shape = wc_onnx_shape(call, 0);
    wc_node node = {.op = (wc_op)call->variant, .window = {{0}, {0}, {0}, {0}, 0}};
    wc_status status = read_window(call, &shape, &node.window);
    status = status ? status : add_per_axis(call, "kernel_shape", shape.rank - 2, -1, node.window.size);
    status = status ? status : slide(call, &node.window, &shape);
    if (status)
        return status;
    const uint32_t tensor = wc_onnx_emit(call, node, call->inputs, 1, shape);
    status = wc_onnx_output(call, 0, tensor);
    return status ? status
                  : wc_onnx_side_output(call, 1, tensor, shape, ONNX__TENSOR_PROTO__DATA_TYPE__INT64);
}

static double element_count(const wc_onnx_call *call, size_t input)
{
    const wc_shape shape = wc_onnx_input(call, input) == WC_NONE ? WC_SHAPE(0) : wc_onnx_shape(call, input);
    return wc_shape_elements(&shape);
}

/* With keep_aspect_ratio_policy, the sizes are only bounds. NaN without it. */
static double common_scale(const wc_onnx_call *call, const wc_shape *from, const int *axes,
                           const double *sizes, size_t count)
{
    const bool is_upper = wc_onnx_text_is(call, "keep_aspect_ratio_policy", "not_larger");
    double scale = NAN;
    if (is_upper || wc_onnx_text_is(call, "keep_aspect_ratio_policy", "not_smaller"))
        for (size_t i = 0; i < count; i++)
            scale = (is_upper ? fmin : fmax)(scale, sizes[i] / fmax(1, (double)from->size[axes[i]]));
    return scale;
}

static wc_status import_resize(wc_onnx_call *call)
{
    const wc_shape from = wc_onnx_shape(call, 0);
    const Onnx__AttributeProto *listed = wc_onnx_attribute(call, "scales");
    const bool has_sizes = element_count(call, 3) > 0;
    const size_t input = has_sizes ? 3 : call->input_count > 2 ? 2 : 1;
    const double *given = wc_onnx_data(call, input);
    wc_onnx_list chosen;
    wc_status status = wc_onnx_list_of(call, "axes", SIZE_MAX, &chosen);
    const size_t count = chosen.count ? chosen.count : (size_t)from.rank;
    call->lacks_values = !given && !listed;
    if (call->lacks_values || count > WC_MOST_AXES ||
        (given ? element_count(call, input) != (double)count : listed->n_floats != count))
        return wc_onnx_refuse(call, "it needs %zu known scales or sizes", count);
    int axes[WC_MOST_AXES] = {0};
    for (size_t i = 0; !status && i < count; i++)
        status = wc_onnx_axis(call, chosen.count ? chosen.items[i] : (int64_t)i, from.rank, &axes[i]);
    const double scale = has_sizes && given ? common_scale(call, &from, axes, given, count) : NAN;
    wc_shape shape = from;
    for (size_t i = 0; i < count; i++) {
        const double size = (double)from.size[axes[i]], value = given ? given[i] : listed->floats[i];
        /* The scales are floats, so a product that should be whole can fall just short. */
        shape.size[axes[i]] = wc_onnx_whole(!has_sizes     ? floor(size * value * (1 + 1e-7))
                                            : isnan(scale) ? value
                                                           : round(size * scale));
    }
    if (call->onnx->file_batch && has_sizes && shape.rank > 0 && shape.size[0] == call->onnx->file_batch)
        shape.size[0] = from.size[0];
    const bool is_nearest = !wc_onnx_attribute(call, "mode") || wc_onnx_text_is(call, "mode", "nearest");
    return status ? status
                  : wc_onnx_simple(call, (wc_node){.op = is_nearest ? WC_OP_RESIZE : WC_OP_INTERPOLATE}, 1,
                                   shape);
}

static wc_status import_grid_sample(wc_onnx_call *call)
{
    const wc_shape grid = wc_onnx_shape(call, 1);
    wc_shape shape = wc_onnx_shape(call, 0);
    if (grid.rank != shape.rank)
        return wc_onnx_mismatch(call, &shape, &grid);
    for (int axis = 2; axis < shape.rank; axis++)
        shape.size[axis] = grid.size[axis - 1];
    return wc_onnx_simple(call, (wc_node){.op = WC_OP_INTERPOLATE}, 2, shape);
}

const wc_onnx_operator wc_onnx_window_operators[] = {
    {"Conv FusedConv", import_conv, PLAIN, 2},
    {"ConvTranspose", import_conv, TRANSPOSED, 2},
    {"ConvInteger", import_conv, INTEGER, 2},
    {"QLinearConv", import_conv, QUANTISED, 4},
    {"MaxPool", import_pool, WC_OP_MAX_POOL, 1},
    {"AveragePool LpPool QLinearAveragePool", import_pool, WC_OP_AVERAGE_POOL, 1},
    {"Resize Upsample", import_resize, 0, 1},
    {"GridSample", import_grid_sample, 0, 2},
    {0},
};

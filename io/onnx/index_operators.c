/* Operators that pick or join parts of tensors. */
#include <inttypes.h>
#include <string.h>

#include "io/onnx/import.h"

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value > most ? most : value < least ? least : value;
}

static wc_status import_slice(wc_onnx_call *call)
{
    const wc_shape from = wc_onnx_shape(call, 0);
    wc_onnx_list starts, ends, axes, strides;
    wc_status status = wc_onnx_list_of(call, "starts", 1, &starts);
    status = status ? status : wc_onnx_list_of(call, "ends", 2, &ends);
    status = status ? status : wc_onnx_list_of(call, "axes", 3, &axes);
    status = status ? status : wc_onnx_list_of(call, NULL, 4, &strides);
    if (status)
        return status;
    if (ends.count != starts.count || (axes.count && axes.count != starts.count) ||
        (strides.count && strides.count != starts.count))
        return wc_onnx_refuse(call, "starts, ends, axes and steps must have the same length");
    wc_shape shape = from;
    int64_t steps[WC_MOST_AXES], offset = 0;
    wc_onnx_steps(&from, &from, steps);
    unsigned seen = 0;
    for (size_t i = 0; i < starts.count; i++) {
        int axis = 0;
        status = wc_onnx_axis(call, axes.count ? axes.items[i] : (int64_t)i, from.rank, &axis);
        const int64_t size = from.size[axis];
        const int64_t stride = clamp(strides.count ? strides.items[i] : 1, -size - 1, size + 1);
        if (status || stride == 0 || seen & 1U << axis)
            return status ? status : wc_onnx_refuse(call, "a step is 0, or an axis is listed twice");
        seen |= 1U << axis;
        int64_t start = starts.items[i] + (starts.items[i] < 0 ? size : 0);
        int64_t end = ends.items[i] + (ends.items[i] < 0 ? size : 0);
        start = stride > 0 ? clamp(start, 0, size) : clamp(start, 0, size - 1);
        end = stride > 0 ? clamp(end, 0, size) : clamp(end, -1, size - 1);
        shape.size[axis] = clamp((end - start + stride + (stride > 0 ? -1 : 1)) / stride, 0, size);
        offset += start * steps[axis];
        steps[axis] *= stride;
    }
    const uint32_t tensor = wc_onnx_emit(call, (wc_node){.op = WC_OP_SLICE}, call->inputs, 1, shape);
    wc_onnx_fold_strided(call->onnx, tensor, call->inputs[0], offset, steps);
    return wc_onnx_output(call, 0, tensor);
}

static wc_status import_split(wc_onnx_call *call)
{
    const wc_shape from = wc_onnx_shape(call, 0);
    const int64_t count = (int64_t)call->proto->n_output;
    wc_onnx_list sizes;
    int axis = 0;
    wc_status status = wc_onnx_list_of(call, "split", 1, &sizes);
    status = status ? status : wc_onnx_axis(call, wc_onnx_integer(call, "axis", 0), from.rank, &axis);
    if (!status && sizes.count && (int64_t)sizes.count != count)
        status = wc_onnx_refuse(call, "split has %zu sizes for %" PRId64 " outputs", sizes.count, count);
    int64_t steps[WC_MOST_AXES] = {0};
    wc_onnx_steps(&from, &from, steps);
    for (int64_t i = 0, start = 0; !status && i < count; i++) {
        const int64_t left = from.size[axis] - start;
        wc_shape shape = from;
        shape.size[axis] =
            sizes.count ? sizes.items[i] : clamp((from.size[axis] + count - 1) / count, 0, left);
        if (shape.size[axis] < 0 || shape.size[axis] > left)
            return wc_onnx_mismatch(call, &from, &shape);
        const uint32_t tensor = wc_onnx_emit(call, (wc_node){.op = WC_OP_SLICE}, call->inputs, 1, shape);
        wc_onnx_fold_strided(call->onnx, tensor, call->inputs[0], start * steps[axis], steps);
        status = wc_onnx_output(call, (size_t)i, tensor);
        start += shape.size[axis];
    }
    return status;
}

static void fold_concat(wc_onnx_call *call, uint32_t tensor, int axis)
{
    for (size_t i = 0; i < call->input_count; i++)
        if (!wc_onnx_data(call, i))
            return;
    double *data = wc_onnx_hold(call->onnx, tensor);
    const wc_shape *shape = &call->onnx->graph->tensors[tensor].shape;
    if (!data || wc_shape_elements(shape) == 0)
        return;
    for (size_t outer = 0; (double)outer < wc_shape_span(shape, 0, axis); outer++) {
        for (size_t i = 0; i < call->input_count; i++) {
            const wc_shape part = wc_onnx_shape(call, i);
            const size_t run =
                wc_shape_elements(&part) > 0 ? (size_t)wc_shape_span(&part, axis, part.rank) : 0;
            memcpy(data, wc_onnx_data(call, i) + outer * run, run * sizeof *data);
            data += run;
        }
    }
}

static wc_status import_concat(wc_onnx_call *call)
{
    wc_shape shape = wc_onnx_shape(call, 0);
    int axis = 0;
    const wc_status status = wc_onnx_axis(call, wc_onnx_integer(call, "axis", 1), shape.rank, &axis);
    if (status)
        return status;
    for (size_t i = 1; i < call->input_count; i++) {
        if (call->inputs[i] == WC_NONE)
            return wc_onnx_refuse(call, "it lacks input %zu", i + 1);
        const wc_shape part = wc_onnx_shape(call, i);
        wc_shape joined = part;
        joined.size[axis] = shape.size[axis];
        if (!wc_shape_equal(&joined, &shape))
            return wc_onnx_mismatch(call, &shape, &part);
        shape.size[axis] = wc_onnx_whole((double)(shape.size[axis] + part.size[axis]));
    }
    const wc_node node = {.op = WC_OP_CONCAT, .axes = {axis, axis + 1}};
    const uint32_t tensor = wc_onnx_emit(call, node, call->inputs, call->input_count, shape);
    fold_concat(call, tensor, axis);
    return wc_onnx_output(call, 0, tensor);
}

/* QLinearConcat: the output's scale and zero point, then a tensor, scale and zero point for each part. */
static wc_status import_quantised_concat(wc_onnx_call *call)
{
    uint32_t parts[WC_MOST_FOLDED] = {0};
    wc_onnx_call plain = *call;
    plain.inputs = parts;
    plain.input_count = 0;
    for (size_t i = 2; i < call->input_count && plain.input_count < WC_MOST_FOLDED; i += 3)
        parts[plain.input_count++] = call->inputs[i];
    return import_concat(&plain);
}

static wc_status append_axes(wc_onnx_call *call, wc_shape *shape, const wc_shape *from, int first, int end)
{
    for (int axis = first; axis < end; axis++) {
        if (shape->rank == WC_MOST_AXES)
            return wc_onnx_refuse(call, "its result has more than the limit of %d axes", WC_MOST_AXES);
        shape->size[shape->rank++] = from->size[axis];
    }
    return WC_OK;
}

static wc_status fold_gather(wc_onnx_call *call, uint32_t tensor, int axis)
{
    const wc_shape from = wc_onnx_shape(call, 0), picks = wc_onnx_shape(call, 1);
    const double *source = wc_onnx_data(call, 0), *indices = wc_onnx_data(call, 1);
    double *data = source && indices ? wc_onnx_hold(call->onnx, tensor) : NULL;
    const int64_t inner = (int64_t)wc_shape_span(&from, axis + 1, from.rank), size = from.size[axis];
    const int64_t count = (int64_t)wc_shape_elements(&picks);
    for (int64_t i = 0; data && (double)i < wc_shape_elements(&call->onnx->graph->tensors[tensor].shape);
         i++) {
        const int64_t index = wc_onnx_whole(indices[i / inner % count]);
        if (index < -size || index >= size)
            return wc_onnx_refuse(call, "index is %" PRId64 ", must be below %" PRId64, index, size);
        data[i] = source[(i / inner / count * size + index + (index < 0 ? size : 0)) * inner + i % inner];
    }
    return WC_OK;
}

static wc_status import_gather(wc_onnx_call *call)
{
    const wc_shape from = wc_onnx_shape(call, 0), picks = wc_onnx_shape(call, 1);
    wc_shape shape = {0};
    int axis = 0;
    wc_status status = wc_onnx_axis(call, wc_onnx_integer(call, "axis", 0), from.rank, &axis);
    status = status ? status : append_axes(call, &shape, &from, 0, axis);
    status = status ? status : append_axes(call, &shape, &picks, 0, picks.rank);
    status = status ? status : append_axes(call, &shape, &from, axis + 1, from.rank);
    if (status)
        return status;
    uint32_t tensor = 0;
    if (picks.rank == 0 && wc_onnx_data(call, 1)) {
        /* One fixed index selects a view. */
        wc_shape slice = from;
        slice.size[axis] = 1;
        tensor = wc_onnx_emit(call, (wc_node){.op = WC_OP_SLICE}, call->inputs, 1, slice);
        tensor = wc_onnx_emit(call, (wc_node){.op = WC_OP_RESHAPE}, &tensor, 1, shape);
    } else {
        tensor = wc_onnx_emit(call, (wc_node){.op = WC_OP_GATHER, .axes = {axis, axis + 1}}, call->inputs, 2,
                              shape);
    }
    status = fold_gather(call, tensor, axis);
    return status ? status : wc_onnx_output(call, 0, tensor);
}

static wc_status import_gather_elements(wc_onnx_call *call)
{
    const wc_node node = {.op = WC_OP_GATHER, .axes = {0, wc_onnx_shape(call, 0).rank}};
    return wc_onnx_simple(call, node, 2, wc_onnx_shape(call, 1));
}

static wc_status import_gather_nd(wc_onnx_call *call)
{
    const wc_shape from = wc_onnx_shape(call, 0), picks = wc_onnx_shape(call, 1);
    const int64_t picked =
        wc_onnx_integer(call, "batch_dims", 0) + (picks.rank ? picks.size[picks.rank - 1] : 0);
    if (picks.rank == 0 || picked < 0 || picked > from.rank)
        return wc_onnx_mismatch(call, &from, &picks);
    wc_shape shape = picks;
    shape.rank--;
    const wc_status status = append_axes(call, &shape, &from, (int)picked, from.rank);
    return status ? status
                  : wc_onnx_simple(call, (wc_node){.op = WC_OP_GATHER, .axes = {0, (int)picked}}, 2, shape);
}

static wc_status import_one_hot(wc_onnx_call *call)
{
    const wc_shape from = wc_onnx_shape(call, 0);
    wc_onnx_list depth;
    wc_shape shape = {0};
    int axis = 0;
    wc_status status = wc_onnx_list_of(call, NULL, 1, &depth);
    status = status ? status : wc_onnx_axis(call, wc_onnx_integer(call, "axis", -1), from.rank + 1, &axis);
    status = status ? status : append_axes(call, &shape, &from, 0, axis);
    status = status ? status : append_axes(call, &shape, &WC_SHAPE(depth.count ? depth.items[0] : 0), 0, 1);
    status = status ? status : append_axes(call, &shape, &from, axis, from.rank);
    const uint32_t inputs[] = {call->inputs[2], call->inputs[0]};
    return status
               ? status
               : wc_onnx_output(call, 0, wc_onnx_emit(call, (wc_node){.op = WC_OP_COPY}, inputs, 2, shape));
}

const wc_onnx_operator wc_onnx_index_operators[] = {
    {"Slice", import_slice, 0, 1},
    {"Split", import_split, 0, 1},
    {"Concat", import_concat, 0, 1},
    {"QLinearConcat", import_quantised_concat, 0, 3},
    {"Gather", import_gather, 0, 2},
    {"GatherElements", import_gather_elements, 0, 2},
    {"GatherND", import_gather_nd, 0, 2},
    {"OneHot", import_one_hot, 0, 3},
    {0},
};

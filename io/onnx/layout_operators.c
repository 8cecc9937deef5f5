/* Constants, and operators that only rearrange. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/onnx/import.h"

#define FLOAT_TYPE ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT
#define INT64_TYPE ONNX__TENSOR_PROTO__DATA_TYPE__INT64

static wc_status import_constant(wc_onnx_call *call)
{
    const Onnx__AttributeProto *value =
        call->proto->n_attribute ? wc_onnx_attribute(call, call->proto->attribute[0]->name) : NULL;
    if (!value || !value->name)
        return wc_onnx_refuse(call, "it has no value");
    const bool is_float = strstr(value->name, "float") != NULL;
    const bool is_list = strcmp(value->name, "value_ints") == 0 || strcmp(value->name, "value_floats") == 0;
    int64_t count = (int64_t)(is_float ? value->n_floats : value->n_ints), integer = value->i;
    float number = value->f;
    Onnx__TensorProto stored = ONNX__TENSOR_PROTO__INIT;
    stored.data_type = is_float ? FLOAT_TYPE : INT64_TYPE;
    stored.n_dims = is_list;
    stored.dims = &count;
    stored.n_float_data = !is_float ? 0 : is_list ? value->n_floats : 1;
    stored.float_data = is_list ? value->floats : &number;
    stored.n_int64_data = is_float ? 0 : is_list ? value->n_ints : 1;
    stored.int64_data = is_list ? value->ints : &integer;
    uint32_t tensor = 0;
    const wc_status status =
        wc_onnx_stored_tensor(call->onnx, value->t ? value->t : &stored, &tensor, call->err);
    return status ? status : wc_onnx_output(call, 0, tensor);
}

static wc_status shape_from_input(wc_onnx_call *call, const char *attribute, size_t input, wc_shape *shape)
{
    wc_onnx_list sizes;
    const wc_status status = wc_onnx_list_of(call, attribute, input, &sizes);
    if (status)
        return status;
    if (sizes.count > WC_MOST_AXES)
        return wc_onnx_refuse(call, "its result has %zu axes; the limit is %d", sizes.count, WC_MOST_AXES);
    *shape = (wc_shape){.rank = (int)sizes.count};
    memcpy(shape->size, sizes.items, sizes.count * sizeof sizes.items[0]);
    return WC_OK;
}

static uint32_t new_constant(wc_onnx_call *call, wc_shape shape, int32_t type)
{
    const uint32_t tensor = wc_onnx_new_tensor(call->onnx, shape, type, WC_CONSTANT);
    call->onnx->values[tensor].is_guessed = call->onnx->values[call->inputs[0]].is_guessed;
    return tensor;
}

static wc_status import_filled(wc_onnx_call *call)
{
    const Onnx__AttributeProto *value = wc_onnx_attribute(call, "value");
    wc_shape shape;
    uint32_t filler = 0;
    wc_status status = shape_from_input(call, NULL, 0, &shape);
    if (!status && value && value->t)
        status = wc_onnx_stored_tensor(call->onnx, value->t, &filler, call->err);
    if (status)
        return status;
    const uint32_t tensor = new_constant(call, shape, value && value->t ? value->t->data_type : FLOAT_TYPE);
    const double *fill = call->onnx->values[filler].data;
    double *data = wc_onnx_hold(call->onnx, tensor);
    for (size_t i = 0; data && fill && (double)i < wc_shape_elements(&shape); i++)
        data[i] = fill[0];
    return wc_onnx_output(call, 0, tensor);
}

static int clamp_axis(int64_t axis, int rank)
{
    axis += axis < 0 ? rank : 0;
    return axis < 0 ? 0 : axis > rank ? rank : (int)axis;
}

enum { SHAPE, SIZE };

static wc_status import_shape(wc_onnx_call *call)
{
    const wc_shape of = wc_onnx_shape(call, 0);
    const int first = clamp_axis(wc_onnx_integer(call, "start", 0), of.rank);
    const int end = clamp_axis(wc_onnx_integer(call, "end", of.rank), of.rank);
    const wc_shape shape = call->variant == SIZE ? (wc_shape){0} : WC_SHAPE(end > first ? end - first : 0);
    const uint32_t tensor = new_constant(call, shape, INT64_TYPE);
    double *data = wc_onnx_hold(call->onnx, tensor);
    for (int axis = first; data && call->variant == SHAPE && axis < end; axis++)
        data[axis - first] = (double)of.size[axis];
    if (data && call->variant == SIZE)
        data[0] = wc_shape_elements(&of);
    return wc_onnx_output(call, 0, tensor);
}

static wc_status import_range(wc_onnx_call *call)
{
    const double *start = wc_onnx_data(call, 0), *limit = wc_onnx_data(call, 1),
                 *step = wc_onnx_data(call, 2);
    call->lacks_values = !start || !limit || !step;
    if (call->lacks_values || *step == 0)
        return wc_onnx_refuse(call, "its limits must be known, and its step other than 0");
    const int64_t count = wc_onnx_whole(fmax(0, ceil((*limit - *start) / *step)));
    const uint32_t tensor = wc_onnx_emit(call, (wc_node){.op = WC_OP_COPY}, call->inputs, 3, WC_SHAPE(count));
    double *data = wc_onnx_hold(call->onnx, tensor);
    for (int64_t i = 0; data && i < count; i++)
        data[i] = *start + (double)i * *step;
    return wc_onnx_output(call, 0, tensor);
}

static wc_status emit_reshaped(wc_onnx_call *call, wc_shape shape)
{
    const wc_shape from = wc_onnx_shape(call, 0);
    if (wc_shape_elements(&from) != wc_shape_elements(&shape))
        return wc_onnx_mismatch(call, &from, &shape);
    const uint32_t tensor = wc_onnx_emit(call, (wc_node){.op = WC_OP_RESHAPE}, call->inputs, 1, shape);
    const double *source = wc_onnx_data(call, 0);
    double *data = source ? wc_onnx_hold(call->onnx, tensor) : NULL;
    if (data)
        memcpy(data, source, (size_t)wc_shape_elements(&shape) * sizeof *data);
    return wc_onnx_output(call, 0, tensor);
}

/* An exporter stores equal weights once, and names the others by Identity: each is a weight of its own. */
static wc_status import_identity(wc_onnx_call *call)
{
    const wc_status status = call->onnx->graph->tensors[call->inputs[0]].role == WC_WEIGHT
                                 ? emit_reshaped(call, wc_onnx_shape(call, 0))
                                 : wc_onnx_output(call, 0, call->inputs[0]);
    return status ? status
                  : wc_onnx_side_output(call, 1, call->inputs[0], wc_onnx_shape(call, 0),
                                        ONNX__TENSOR_PROTO__DATA_TYPE__BOOL);
}

static wc_status import_reshape(wc_onnx_call *call)
{
    const wc_onnx *onnx = call->onnx;
    const wc_shape from = wc_onnx_shape(call, 0);
    wc_shape shape;
    const wc_status status = shape_from_input(call, "shape", 1, &shape);
    if (status)
        return status;
    const bool is_literal = wc_onnx_input(call, 1) == WC_NONE || onnx->values[call->inputs[1]].is_literal;
    if (onnx->file_batch && is_literal && shape.rank > 0 && shape.size[0] == onnx->file_batch &&
        onnx->graph->tensors[call->inputs[0]].role == WC_ACTIVATION && from.rank > 0 &&
        from.size[0] == onnx->sizes.batch)
        shape.size[0] = onnx->sizes.batch;
    int open_axis = -1;
    double fixed = 1;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.size[axis] == 0 && axis < from.rank && !wc_onnx_integer(call, "allowzero", 0))
            shape.size[axis] = from.size[axis];
        if (shape.size[axis] == -1 && open_axis < 0)
            open_axis = axis;
        else
            fixed *= (double)shape.size[axis];
    }
    if (open_axis >= 0)
        shape.size[open_axis] = fixed > 0 ? wc_onnx_whole(wc_shape_elements(&from) / fixed) : 0;
    return emit_reshaped(call, shape);
}

static wc_status import_flatten(wc_onnx_call *call)
{
    const wc_shape from = wc_onnx_shape(call, 0);
    const int axis = clamp_axis(wc_onnx_integer(call, "axis", 1), from.rank);
    return emit_reshaped(call, WC_SHAPE((int64_t)wc_shape_span(&from, 0, axis),
                                        (int64_t)wc_shape_span(&from, axis, from.rank)));
}

enum { SQUEEZE, UNSQUEEZE };

static wc_status import_squeeze(wc_onnx_call *call)
{
    const wc_shape from = wc_onnx_shape(call, 0);
    wc_onnx_list axes;
    wc_status status = wc_onnx_list_of(call, "axes", 1, &axes);
    const int rank = from.rank + (call->variant == UNSQUEEZE ? (int)axes.count : 0);
    if (!status && rank > WC_MOST_AXES)
        status = wc_onnx_refuse(call, "its result has %d axes; the limit is %d", rank, WC_MOST_AXES);
    bool is_listed[WC_MOST_AXES] = {false};
    for (size_t i = 0; !status && i < axes.count; i++) {
        int axis = 0;
        status = wc_onnx_axis(call, axes.items[i], rank, &axis);
        if (!status && is_listed[axis])
            status = wc_onnx_refuse(call, "axis %d is listed twice", axis);
        is_listed[axis] = true;
    }
    if (status)
        return status;
    wc_shape shape = {0};
    for (int axis = 0, source = 0; axis < rank; axis++) {
        if (call->variant == UNSQUEEZE)
            shape.size[shape.rank++] = is_listed[axis] ? 1 : from.size[source++];
        else if (axes.count ? !is_listed[axis] : from.size[axis] != 1)
            shape.size[shape.rank++] = from.size[axis];
    }
    return emit_reshaped(call, shape);
}

static wc_status import_transpose(wc_onnx_call *call)
{
    const wc_shape from = wc_onnx_shape(call, 0);
    wc_onnx_list order;
    wc_status status = wc_onnx_list_of(call, "perm", SIZE_MAX, &order);
    wc_node node = {.op = WC_OP_PERMUTE};
    wc_shape shape = from;
    int64_t own_steps[WC_MOST_AXES], steps[WC_MOST_AXES];
    wc_onnx_steps(&from, &from, own_steps);
    unsigned seen = 0;
    for (int axis = 0; !status && axis < from.rank; axis++) {
        const int64_t given = (size_t)axis < order.count ? order.items[axis] : from.rank - 1 - axis;
        status = wc_onnx_axis(call, given, from.rank, &node.order[axis]);
        shape.size[axis] = from.size[node.order[axis]];
        steps[axis] = own_steps[node.order[axis]];
        seen |= 1U << node.order[axis];
    }
    if (!status && (seen != (1U << from.rank) - 1 || (order.count && order.count != (size_t)from.rank)))
        status = wc_onnx_refuse(call, "perm must list each of the %d axes once", from.rank);
    if (status)
        return status;
    const uint32_t tensor = wc_onnx_emit(call, node, call->inputs, 1, shape);
    wc_onnx_fold_strided(call->onnx, tensor, call->inputs[0], 0, steps);
    return wc_onnx_output(call, 0, tensor);
}

static wc_status import_expand(wc_onnx_call *call)
{
    const wc_shape from = wc_onnx_shape(call, 0);
    wc_shape shape;
    const wc_status status = shape_from_input(call, NULL, 1, &shape);
    if (status)
        return status;
    if (!wc_shape_broadcast(&from, &shape, &shape))
        return wc_onnx_mismatch(call, &from, &shape);
    int64_t steps[WC_MOST_AXES];
    wc_onnx_steps(&from, &shape, steps);
    const uint32_t tensor = wc_onnx_emit(call, (wc_node){.op = WC_OP_EXPAND}, call->inputs, 1, shape);
    wc_onnx_fold_strided(call->onnx, tensor, call->inputs[0], 0, steps);
    return wc_onnx_output(call, 0, tensor);
}

static wc_status import_tile(wc_onnx_call *call)
{
    const wc_shape from = wc_onnx_shape(call, 0);
    wc_shape shape;
    const wc_status status = shape_from_input(call, NULL, 1, &shape);
    if (status || shape.rank != from.rank)
        return status ? status : wc_onnx_mismatch(call, &from, &shape);
    for (int axis = 0; axis < shape.rank; axis++)
        shape.size[axis] = wc_onnx_whole((double)shape.size[axis] * (double)from.size[axis]);
    const uint32_t tensor = wc_onnx_emit(call, (wc_node){.op = WC_OP_COPY}, call->inputs, 1, shape);
    const double *source = from.rank == 1 ? wc_onnx_data(call, 0) : NULL;
    double *data = source ? wc_onnx_hold(call->onnx, tensor) : NULL;
    for (int64_t i = 0; data && i < shape.size[0]; i++)
        data[i] = source[i % from.size[0]];
    return wc_onnx_output(call, 0, tensor);
}

static wc_status import_pad(wc_onnx_call *call)
{
    wc_shape shape = wc_onnx_shape(call, 0);
    wc_onnx_list pads, axes;
    wc_status status = wc_onnx_list_of(call, "pads", 1, &pads);
    status = status ? status : wc_onnx_list_of(call, NULL, 3, &axes);
    if (status)
        return status;
    const size_t count = axes.count ? axes.count : (size_t)shape.rank;
    if (pads.count != 2 * count)
        return wc_onnx_refuse(call, "pads has %zu items, must have %zu", pads.count, 2 * count);
    bool is_padded = false;
    for (size_t i = 0; !status && i < count; i++) {
        int axis = 0;
        status = wc_onnx_axis(call, axes.count ? axes.items[i] : (int64_t)i, shape.rank, &axis);
        shape.size[axis] += pads.items[i] + pads.items[count + i];
        is_padded |= pads.items[i] || pads.items[count + i];
    }
    if (status)
        return status;
    return is_padded ? wc_onnx_simple(call, (wc_node){.op = WC_OP_COPY}, 1, shape)
                     : wc_onnx_output(call, 0, call->inputs[0]);
}

enum { TO_SPACE, TO_DEPTH };

static wc_status import_block_move(wc_onnx_call *call)
{
    const wc_shape from = wc_onnx_shape(call, 0);
    const int64_t block = wc_onnx_integer(call, "blocksize", 0);
    if (from.rank != 4 || block < 1)
        return wc_onnx_refuse(call, "it needs 4 axes and a blocksize of 1 or more");
    wc_shape shape = from;
    const double area = (double)block * (double)block, channels = (double)from.size[1];
    shape.size[1] = wc_onnx_whole(call->variant == TO_SPACE ? channels / area : channels * area);
    for (int axis = 2; axis < 4; axis++)
        shape.size[axis] = call->variant == TO_SPACE ? wc_onnx_whole((double)from.size[axis] * (double)block)
                                                     : from.size[axis] / block;
    return wc_onnx_simple(call, (wc_node){.op = WC_OP_COPY}, 1, shape);
}

static wc_status import_same_shape_copy(wc_onnx_call *call)
{
    return wc_onnx_simple(call, (wc_node){.op = WC_OP_COPY}, call->input_count, wc_onnx_shape(call, 0));
}

const wc_onnx_operator wc_onnx_layout_operators[] = {
    {"Constant", import_constant, 0, 0},
    {"ConstantOfShape", import_filled, 0, 1},
    {"Shape", import_shape, SHAPE, 1},
    {"Size", import_shape, SIZE, 1},
    {"Range", import_range, 0, 3},
    {"Identity Dropout", import_identity, 0, 1},
    {"Reshape", import_reshape, 0, 1},
    {"Flatten", import_flatten, 0, 1},
    {"Squeeze", import_squeeze, SQUEEZE, 1},
    {"Unsqueeze", import_squeeze, UNSQUEEZE, 1},
    {"Transpose", import_transpose, 0, 1},
    {"Expand", import_expand, 0, 2},
    {"Tile", import_tile, 0, 2},
    {"Pad", import_pad, 0, 1},
    {"DepthToSpace", import_block_move, TO_SPACE, 1},
    {"SpaceToDepth", import_block_move, TO_DEPTH, 1},
    {"Scatter ScatterElements ScatterND Trilu ReverseSequence EyeLike RotaryEmbedding",
     import_same_shape_copy, 0, 1},
    {0},
};

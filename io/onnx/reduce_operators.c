/* Reductions, softmax and normalisations. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/onnx/import.h"

#define INT64_TYPE ONNX__TENSOR_PROTO__DATA_TYPE__INT64

static void fold_reduction(wc_onnx_call *call, uint32_t tensor)
{
    const wc_shape from = wc_onnx_shape(call, 0);
    const double *source = wc_onnx_data(call, 0);
    const char *type = call->proto->op_type;
    if (!source || wc_shape_elements(&call->onnx->graph->tensors[tensor].shape) != 1)
        return;
    double product = 1, sum = 0, least = INFINITY, most = -INFINITY;
    for (size_t i = 0; (double)i < wc_shape_elements(&from); i++) {
        product *= source[i];
        sum += source[i];
        least = fmin(least, source[i]);
        most = fmax(most, source[i]);
    }
    const double result = strcmp(type, "ReduceProd") == 0  ? product
                          : strcmp(type, "ReduceSum") == 0 ? sum
                          : strcmp(type, "ReduceMin") == 0 ? least
                          : strcmp(type, "ReduceMax") == 0 ? most
                                                           : NAN;
    double *data = isnan(result) ? NULL : wc_onnx_hold(call->onnx, tensor);
    if (data)
        data[0] = result;
}

enum { VALUES, POSITION, IMAGE };

static wc_status reduced_axes(wc_onnx_call *call, int rank, bool is_reduced[WC_MOST_AXES])
{
    wc_onnx_list axes = {.count = 1, .items = {wc_onnx_integer(call, "axis", 0)}};
    wc_status status = call->variant == VALUES ? wc_onnx_list_of(call, "axes", 1, &axes) : WC_OK;
    const bool is_all = !axes.count && !wc_onnx_integer(call, "noop_with_empty_axes", 0);
    const int first = wc_onnx_integer(call, "channels_last", 0) ? 1 : 2;
    for (int axis = 0; axis < rank; axis++)
        is_reduced[axis] = call->variant == IMAGE ? axis >= first && axis < rank + first - 2 : is_all;
    for (size_t i = 0; !status && call->variant != IMAGE && i < axes.count; i++) {
        int axis = 0;
        status = wc_onnx_axis(call, axes.items[i], rank, &axis);
        is_reduced[axis] = true;
    }
    return status;
}

static wc_status import_reduce(wc_onnx_call *call)
{
    const wc_shape from = wc_onnx_shape(call, 0);
    bool is_reduced[WC_MOST_AXES] = {false};
    const wc_status status = reduced_axes(call, from.rank, is_reduced);
    if (status)
        return status;
    wc_node node = {.op = WC_OP_REDUCE, .axes = {from.rank, from.rank}};
    wc_shape shape = {0};
    for (int axis = 0; axis < from.rank; axis++) {
        if (!is_reduced[axis] || wc_onnx_integer(call, "keepdims", 1))
            shape.size[shape.rank++] = is_reduced[axis] ? 1 : from.size[axis];
        if (is_reduced[axis]) {
            node.axes.first = axis < node.axes.first ? axis : node.axes.first;
            node.axes.end = axis + 1;
        }
    }
    const uint32_t tensor = wc_onnx_emit(call, node, call->inputs, 1, shape);
    if (call->variant == POSITION)
        wc_onnx_set_type(call->onnx, tensor, INT64_TYPE);
    fold_reduction(call, tensor);
    return wc_onnx_output(call, 0, tensor);
}

static wc_status import_top(wc_onnx_call *call)
{
    wc_shape shape = wc_onnx_shape(call, 0);
    wc_onnx_list count;
    int axis = 0;
    wc_status status = wc_onnx_list_of(call, NULL, 1, &count);
    status = status ? status : wc_onnx_axis(call, wc_onnx_integer(call, "axis", -1), shape.rank, &axis);
    if (status)
        return status;
    shape.size[axis] = count.count ? count.items[0] : wc_onnx_integer(call, "k", 1);
    const wc_node node = {.op = WC_OP_REDUCE, .note = "timed as a reduction", .axes = {axis, axis + 1}};
    const uint32_t tensor = wc_onnx_emit(call, node, call->inputs, 1, shape);
    status = wc_onnx_output(call, 0, tensor);
    return status ? status : wc_onnx_side_output(call, 1, tensor, shape, INT64_TYPE);
}

static wc_status import_softmax(wc_onnx_call *call)
{
    const wc_shape shape = wc_onnx_shape(call, 0);
    /* Before operator set 13, it runs over all axes from `axis` on. */
    const bool is_old = call->onnx->opset < 13;
    int axis = 0;
    const wc_status status = wc_onnx_axis(
        call, wc_onnx_integer(call, "axis", is_old && shape.rank > 1 ? 1 : -1), shape.rank, &axis);
    const wc_node node = {.op = WC_OP_SOFTMAX, .axes = {axis, is_old ? shape.rank : axis + 1}};
    return status ? status : wc_onnx_simple(call, node, 1, shape);
}

static wc_status import_scan(wc_onnx_call *call)
{
    const wc_shape shape = wc_onnx_shape(call, 0);
    const double *given = wc_onnx_data(call, 1);
    int axis = 0;
    const wc_status status = wc_onnx_axis(call, given ? wc_onnx_whole(*given) : -1, shape.rank, &axis);
    const wc_node node = {.op = WC_OP_SOFTMAX, .note = "timed as a softmax", .axes = {axis, axis + 1}};
    return status ? status : wc_onnx_simple(call, node, 1, shape);
}

static wc_status import_norm(wc_onnx_call *call)
{
    wc_shape shape = wc_onnx_shape(call, 0);
    int axis = 0;
    wc_status status = wc_onnx_axis(call, wc_onnx_integer(call, "axis", -1), shape.rank, &axis);
    if (status)
        return status;
    const wc_node node = {.op = (wc_op)call->variant, .axes = {axis, shape.rank}};
    const uint32_t tensor = wc_onnx_emit(call, node, call->inputs, call->input_count, shape);
    for (; axis < shape.rank; axis++)
        shape.size[axis] = 1;
    status = wc_onnx_output(call, 0, tensor);
    status = status ? status : wc_onnx_side_output(call, 1, tensor, shape, 0);
    return status ? status : wc_onnx_side_output(call, 2, tensor, shape, 0);
}

/* ONNX Runtime's residual sum with its norm. Output 3 is the sum. */
static wc_status import_skip_norm(wc_onnx_call *call)
{
    const wc_shape shape = wc_onnx_shape(call, 0);
    const wc_node sum = {.op = WC_OP_MAP, .label = "Add", .map = WC_MAP_ADD};
    const uint32_t inputs[] = {wc_onnx_emit(call, sum, call->inputs, 2, shape), call->inputs[2]};
    const wc_node norm = {.op = (wc_op)call->variant, .axes = {shape.rank ? shape.rank - 1 : 0, shape.rank}};
    const wc_status status = wc_onnx_output(call, 0, wc_onnx_emit(call, norm, inputs, 2, shape));
    return status ? status : wc_onnx_output(call, 3, inputs[0]);
}

/* Each image's channels, alone or in groups, are normalised as a layer is. */
static wc_status import_group_norm(wc_onnx_call *call)
{
    const wc_shape shape = wc_onnx_shape(call, 0);
    const int64_t groups =
        shape.rank < 2 ? 0
                       : wc_onnx_integer(call, "num_groups", wc_onnx_integer(call, "groups", shape.size[1]));
    if (groups < 1 || shape.size[1] % groups)
        return wc_onnx_refuse(call, "it has %" PRId64 " groups, which must divide the channels", groups);
    const wc_shape grouped =
        WC_SHAPE(shape.size[0], groups, (int64_t)wc_shape_span(&shape, 1, shape.rank) / groups);
    const wc_node view = {.op = WC_OP_RESHAPE}, norm = {.op = WC_OP_LAYER_NORM, .axes = {2, 3}};
    uint32_t inputs[] = {wc_onnx_emit(call, view, call->inputs, 1, grouped), wc_onnx_input(call, 1),
                         wc_onnx_input(call, 2)};
    inputs[0] = wc_onnx_emit(call, norm, inputs, WC_COUNT(inputs), grouped);
    return wc_onnx_output(call, 0, wc_onnx_emit(call, view, inputs, 1, shape));
}

static wc_status import_batch_norm(wc_onnx_call *call)
{
    const uint32_t tensor =
        wc_onnx_emit(call, (wc_node){.op = WC_OP_BATCH_NORM}, call->inputs, 3, wc_onnx_shape(call, 0));
    wc_status status = wc_onnx_output(call, 0, tensor);
    for (size_t i = 1; !status && i < call->proto->n_output; i++)
        status = wc_onnx_side_output(call, i, tensor, wc_onnx_shape(call, 1), 0);
    return status;
}

static wc_status import_other_norm(wc_onnx_call *call)
{
    const wc_node node = {.op = WC_OP_BATCH_NORM, .note = "timed as a batch norm"};
    return wc_onnx_simple(call, node, 1, wc_onnx_shape(call, 0));
}

const wc_onnx_operator wc_onnx_reduce_operators[] = {
    {"ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp "
     "ReduceSumSquare",
     import_reduce, VALUES, 1},
    {"ArgMax ArgMin", import_reduce, POSITION, 1},
    {"GlobalAveragePool GlobalMaxPool GlobalLpPool QLinearGlobalAveragePool", import_reduce, IMAGE, 1},
    {"TopK", import_top, 0, 1},
    {"Softmax LogSoftmax Hardmax LpNormalization QLinearSoftmax", import_softmax, 0, 1},
    {"CumSum", import_scan, 0, 2},
    {"LayerNormalization", import_norm, WC_OP_LAYER_NORM, 1},
    {"RMSNormalization SimplifiedLayerNormalization", import_norm, WC_OP_RMS_NORM, 1},
    {"SkipLayerNormalization", import_skip_norm, WC_OP_LAYER_NORM, 3},
    {"SkipSimplifiedLayerNormalization", import_skip_norm, WC_OP_RMS_NORM, 3},
    {"InstanceNormalization GroupNormalization", import_group_norm, 0, 1},
    {"BatchNormalization", import_batch_norm, 0, 3},
    {"LRN MeanVarianceNormalization", import_other_norm, 0, 1},
    {0},
};

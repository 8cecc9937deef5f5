/* Element-wise operators, and the arithmetic that folds them where they compute shapes. */
#include <math.h>
#include <string.h>

#include "io/onnx/import.h"

#define TYPE(name) ONNX__TENSOR_PROTO__DATA_TYPE__##name
enum { MOST_FOLDED_OPERANDS = 3 };

/* False for an operator that never computes a shape. */
static bool evaluate(const wc_onnx_call *call, const double x[MOST_FOLDED_OPERANDS], size_t count,
                     double *result)
{
    const double a = x[0], b = count > 1 ? x[1] : a, c = count > 2 ? x[2] : b;
    const bool has_least = wc_onnx_input(call, 1) != WC_NONE, has_most = wc_onnx_input(call, 2) != WC_NONE;
    const struct {
        const char *name;
        double value;
    } results[] = {
        {"Add", a + b},
        {"Sub", a - b},
        {"Mul", a * b},
        {"Div", b != 0 ? a / b : 0},
        {"Mod", b == 0                             ? 0
                : wc_onnx_integer(call, "fmod", 0) ? fmod(a, b)
                                                   : a - floor(a / b) * b},
        {"Pow", pow(a, b)},
        {"Min", fmin(a, fmin(b, c))},
        {"Max", fmax(a, fmax(b, c))},
        {"Clip", fmin(fmax(a, has_least ? b : a), has_most ? c : INFINITY)},
        {"Relu", fmax(a, 0)},
        {"Neg", -a},
        {"Abs", fabs(a)},
        {"Sign", (a > 0) - (a < 0)},
        {"Floor", floor(a)},
        {"Ceil", ceil(a)},
        {"Round", rint(a)},
        {"Sqrt", sqrt(a)},
        {"Reciprocal", a != 0 ? 1 / a : 0},
        {"Cast", a},
        {"CastLike", a},
        {"Equal", a == b},
        {"Less", a < b},
        {"LessOrEqual", a <= b},
        {"Greater", a > b},
        {"GreaterOrEqual", a >= b},
        {"Not", a == 0},
        {"And", a != 0 && b != 0},
        {"Or", a != 0 || b != 0},
        {"Xor", (a != 0) != (b != 0)},
        {"Where", a != 0 ? b : c},
    };
    for (size_t i = 0; i < WC_COUNT(results); i++) {
        if (strcmp(results[i].name, call->proto->op_type) == 0) {
            *result = results[i].value;
            return true;
        }
    }
    return false;
}

static void fold(wc_onnx_call *call, uint32_t tensor, size_t count)
{
    const wc_shape shape = call->onnx->graph->tensors[tensor].shape;
    double x[MOST_FOLDED_OPERANDS] = {0}, result = 0;
    int64_t steps[MOST_FOLDED_OPERANDS][WC_MOST_AXES];
    if (count > MOST_FOLDED_OPERANDS)
        return;
    for (size_t k = 0; k < count; k++) {
        if (call->inputs[k] == WC_NONE)
            continue;
        if (!wc_onnx_data(call, k))
            return;
        const wc_shape operand = wc_onnx_shape(call, k);
        wc_onnx_steps(&operand, &shape, steps[k]);
    }
    double *data = evaluate(call, x, count, &result) ? wc_onnx_hold(call->onnx, tensor) : NULL;
    for (int64_t i = 0; data && (double)i < wc_shape_elements(&shape); i++) {
        for (size_t k = 0; k < count; k++)
            if (wc_onnx_data(call, k))
                x[k] = wc_onnx_data(call, k)[wc_onnx_offset(&shape, steps[k], i)];
        (void)evaluate(call, x, count, &result);
        /* Rounded as the model's own float arithmetic would, since a floor may follow. */
        data[i] = !call->onnx->values[tensor].is_float ? trunc(result)
                  : fabs(result) < 1e30                ? (float)result
                                                       : result;
    }
}

static void take_type(wc_onnx *onnx, uint32_t tensor, uint32_t like)
{
    onnx->graph->tensors[tensor].dtype = onnx->graph->tensors[like].dtype;
    onnx->graph->tensors[tensor].bits = onnx->graph->tensors[like].bits;
    onnx->values[tensor].is_float = onnx->values[like].is_float;
}

static wc_status emit_map(wc_onnx_call *call, wc_map map, uint32_t *tensor)
{
    wc_shape shape = wc_onnx_shape(call, 0);
    /* Before operator set 7, an `axis` could place the second operand anywhere within the first. */
    const bool is_placed = wc_onnx_integer(call, "broadcast", 0) && wc_onnx_attribute(call, "axis");
    for (size_t i = 1; i < call->input_count && !is_placed; i++) {
        const wc_shape operand = call->inputs[i] == WC_NONE ? shape : wc_onnx_shape(call, i);
        if (!wc_shape_broadcast(&shape, &operand, &shape))
            return wc_onnx_mismatch(call, &shape, &operand);
    }
    *tensor =
        wc_onnx_emit(call, (wc_node){.op = WC_OP_MAP, .map = map}, call->inputs, call->input_count, shape);
    if (strcmp(call->proto->op_type, "Where") == 0)
        take_type(call->onnx, *tensor, call->inputs[1]);
    if (!is_placed)
        fold(call, *tensor, call->input_count);
    return WC_OK;
}

static wc_status import_map(wc_onnx_call *call)
{
    uint32_t tensor = 0;
    const wc_status status = emit_map(call, (wc_map)call->variant, &tensor);
    return status ? status : wc_onnx_output(call, 0, tensor);
}

static wc_status import_test(wc_onnx_call *call)
{
    uint32_t tensor = 0;
    const wc_status status = emit_map(call, WC_MAP_CHEAP, &tensor);
    if (!status)
        wc_onnx_set_type(call->onnx, tensor, TYPE(BOOL));
    return status ? status : wc_onnx_output(call, 0, tensor);
}

/* The other inputs are scales, zero points or slopes. */
static wc_status import_first_operand(wc_onnx_call *call)
{
    return wc_onnx_simple(call, (wc_node){.op = WC_OP_MAP, .map = (wc_map)call->variant}, 1,
                          wc_onnx_shape(call, 0));
}

static wc_status import_quantised_pair(wc_onnx_call *call)
{
    const uint32_t operands[] = {call->inputs[0], wc_onnx_input(call, 3)};
    wc_onnx_call plain = *call;
    plain.inputs = operands;
    plain.input_count = WC_COUNT(operands);
    return import_map(&plain);
}

static uint32_t emit_conversion(wc_onnx_call *call, wc_map map)
{
    return wc_onnx_emit(call, (wc_node){.op = WC_OP_MAP, .map = map}, call->inputs, 1,
                        wc_onnx_shape(call, 0));
}

static wc_status import_cast(wc_onnx_call *call)
{
    wc_onnx *onnx = call->onnx;
    const uint32_t input = call->inputs[0], tensor = emit_conversion(call, WC_MAP_CAST);
    if (wc_onnx_input(call, 1) != WC_NONE)
        take_type(onnx, tensor, call->inputs[1]);
    else
        wc_onnx_set_type(onnx, tensor, (int32_t)wc_onnx_integer(call, "to", TYPE(FLOAT)));
    fold(call, tensor, 1);
    const bool is_same = onnx->graph->tensors[tensor].dtype == onnx->graph->tensors[input].dtype &&
                         onnx->values[tensor].is_float == onnx->values[input].is_float;
    return wc_onnx_output(call, 0, is_same ? input : tensor);
}

static wc_status import_quantise(wc_onnx_call *call)
{
    const uint32_t tensor = emit_conversion(call, WC_MAP_QUANTISE);
    if (wc_onnx_input(call, 2) != WC_NONE)
        take_type(call->onnx, tensor, call->inputs[2]);
    else
        wc_onnx_set_type(call->onnx, tensor, (int32_t)wc_onnx_integer(call, "output_dtype", TYPE(UINT8)));
    return wc_onnx_output(call, 0, tensor);
}

/* Weights stay as they are stored: the kernel that reads them converts them. */
static wc_status import_dequantise(wc_onnx_call *call)
{
    if (call->onnx->graph->tensors[call->inputs[0]].role != WC_ACTIVATION)
        return wc_onnx_output(call, 0, emit_conversion(call, WC_MAP_DEQUANTISE));
    const uint32_t tensor = emit_conversion(call, WC_MAP_DEQUANTISE);
    take_type(call->onnx, tensor, call->inputs[1]);
    return wc_onnx_output(call, 0, tensor);
}

/* One pass finds the range, and a second converts. */
static wc_status import_dynamic_quantise(wc_onnx_call *call)
{
    const wc_shape shape = wc_onnx_shape(call, 0), scalar = {0};
    const wc_node range = {.op = WC_OP_REDUCE, .axes = {0, shape.rank}};
    const uint32_t inputs[] = {call->inputs[0], wc_onnx_emit(call, range, call->inputs, 1, scalar)};
    const uint32_t tensor =
        wc_onnx_emit(call, (wc_node){.op = WC_OP_MAP, .map = WC_MAP_CAST}, inputs, 2, shape);
    wc_onnx_set_type(call->onnx, tensor, TYPE(UINT8));
    wc_status status = wc_onnx_output(call, 0, tensor);
    status = status ? status : wc_onnx_output(call, 1, inputs[1]);
    return status ? status : wc_onnx_side_output(call, 2, inputs[1], scalar, TYPE(UINT8));
}

const wc_onnx_operator wc_onnx_map_operators[] = {
    {"Add Sum", import_map, WC_MAP_ADD, 1},
    {"Sub", import_map, WC_MAP_SUBTRACT, 2},
    {"Mul", import_map, WC_MAP_MULTIPLY, 2},
    {"Div", import_map, WC_MAP_DIVIDE, 2},
    {"Pow", import_map, WC_MAP_POWER, 2},
    {"Sqrt", import_map, WC_MAP_ROOT, 1},
    {"Mod Min Max Mean Neg Abs Sign Floor Ceil Round Reciprocal BitShift BitwiseAnd BitwiseOr BitwiseXor "
     "BitwiseNot PRelu Shrink Softsign RandomNormalLike RandomUniformLike Bernoulli",
     import_map, WC_MAP_CHEAP, 1},
    {"Where", import_map, WC_MAP_CHEAP, 3},
    {"Equal Less LessOrEqual Greater GreaterOrEqual Not And Or Xor IsNaN IsInf", import_test, 0, 1},
    {"Relu Clip LeakyRelu ThresholdedRelu HardSwish", import_map, WC_MAP_RELU, 1},
    {"HardSigmoid", import_map, WC_MAP_HARD_GATE, 1},
    {"Sigmoid Softplus Exp Log Elu Selu Celu Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh",
     import_map, WC_MAP_SIGMOID, 1},
    {"Tanh", import_map, WC_MAP_TANH, 1},
    {"Erf", import_map, WC_MAP_ERF, 1},
    {"Swish QuickGelu", import_map, WC_MAP_SILU, 1},
    {"Gelu FastGelu BiasGelu Mish", import_map, WC_MAP_GELU, 1},
    {"QLinearAdd", import_quantised_pair, WC_MAP_ADD, 1},
    {"QLinearMul", import_quantised_pair, WC_MAP_MULTIPLY, 1},
    {"QLinearLeakyRelu QLinearSigmoid", import_first_operand, WC_MAP_RELU, 1},
    {"Cast CastLike", import_cast, 0, 1},
    {"QuantizeLinear", import_quantise, 0, 2},
    {"DequantizeLinear", import_dequantise, 0, 2},
    {"DynamicQuantizeLinear", import_dynamic_quantise, 0, 1},
    {0},
};

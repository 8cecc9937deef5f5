/* Matrix products, and the operators made of them: einsum, attention and recurrent layers. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "io/onnx/import.h"

/* The variant: where the right operand and the bias are among the inputs, and the type of the result. */
enum { PLAIN, INTEGER, QUANTISED, QUANTISED_GEMM, TO_FLOAT };

static wc_status product_shape(wc_onnx_call *call, const wc_node *node, wc_shape left, wc_shape right,
                               wc_shape *shape)
{
    if (left.rank == 0 || right.rank == 0)
        return wc_onnx_mismatch(call, &left, &right);
    const bool has_rows = left.rank > 1, has_columns = right.rank > 1;
    const int left_turn = has_rows && node->matmul.trans_left;
    const int right_turn = has_columns && node->matmul.trans_right;
    wc_shape left_batch = left, right_batch = right;
    left_batch.rank -= 1 + has_rows;
    right_batch.rank -= 1 + has_columns;
    if (left.size[left.rank - 1 - left_turn] != right.size[right_batch.rank + right_turn] ||
        !wc_shape_broadcast(&left_batch, &right_batch, shape))
        return wc_onnx_mismatch(call, &left, &right);
    if (has_rows)
        shape->size[shape->rank++] = left.size[left_batch.rank + left_turn];
    if (has_columns)
        shape->size[shape->rank++] = right.size[right.rank - 1 - right_turn];
    return WC_OK;
}

static wc_status import_matmul(wc_onnx_call *call)
{
    const size_t right = call->variant == QUANTISED || call->variant == QUANTISED_GEMM ? 3 : 1;
    const wc_node node = {
        .op = WC_OP_MATMUL,
        .matmul = {wc_onnx_integer(call, "transA", 0) != 0, wc_onnx_integer(call, "transB", 0) != 0}};
    wc_shape shape = {0};
    const wc_status status =
        product_shape(call, &node, wc_onnx_shape(call, 0), wc_onnx_shape(call, right), &shape);
    if (status)
        return status;
    const uint32_t inputs[] = {call->inputs[0], call->inputs[right],
                               call->variant == PLAIN ? wc_onnx_input(call, 2) : WC_NONE};
    const uint32_t tensor = wc_onnx_emit(call, node, inputs, WC_COUNT(inputs), shape);
    if (call->variant == INTEGER)
        wc_onnx_set_type(call->onnx, tensor, ONNX__TENSOR_PROTO__DATA_TYPE__INT32);
    if (call->variant == TO_FLOAT || (call->variant == QUANTISED_GEMM && wc_onnx_input(call, 7) == WC_NONE))
        wc_onnx_set_type(call->onnx, tensor, ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT);
    return wc_onnx_output(call, 0, tensor);
}

static uint32_t emit_view(wc_onnx_call *call, uint32_t tensor, wc_shape shape)
{
    return wc_onnx_emit(call, (wc_node){.op = WC_OP_RESHAPE}, &tensor, 1, shape);
}

static uint32_t emit_linear(wc_onnx_call *call, wc_node node, uint32_t input, uint32_t weight, wc_shape shape)
{
    node.op = WC_OP_MATMUL;
    node.matmul.trans_right = true;
    return wc_onnx_emit(call, node, (const uint32_t[]){input, weight}, 2, shape);
}

static wc_status import_packed_matmul(wc_onnx_call *call)
{
    wc_shape shape = wc_onnx_shape(call, 0);
    const wc_shape matrix = WC_SHAPE(wc_onnx_integer(call, "N", 0), wc_onnx_integer(call, "K", 0));
    if (shape.rank == 0 || shape.size[shape.rank - 1] != matrix.size[1])
        return wc_onnx_mismatch(call, &shape, &matrix);
    const uint32_t weight = emit_view(call, call->inputs[1], matrix);
    const int64_t bits = wc_onnx_integer(call, "bits", 4);
    call->onnx->graph->tensors[weight].bits = bits > 0 && bits < 8 ? (double)bits : 0;
    shape.size[shape.rank - 1] = matrix.size[0];
    return wc_onnx_output(call, 0, emit_linear(call, (wc_node){0}, call->inputs[0], weight, shape));
}

enum { MOST_EQUATION_BYTES = 64, LETTERS = 128, IN_LEFT = 1, IN_RIGHT = 2, IN_RESULT = 4 };

typedef struct {
    int64_t size[LETTERS];
    unsigned places[LETTERS];
} einsum_axes;

/* Gives each axis of a term its letter; those of "..." get digits, counted from the right. */
static bool spell_term(const char *term, size_t length, int rank, char letters[WC_MOST_AXES + 1])
{
    const char *dots = memchr(term, '.', length);
    const int hidden = dots ? rank - ((int)length - 3) : 0;
    if (hidden < 0 || rank > WC_MOST_AXES || (dots ? strspn(dots, ".") != 3 : (int)length != rank))
        return false;
    int count = 0;
    for (const char *at = term; at < term + length; at += at == dots ? 3 : 1) {
        for (int i = hidden; at == dots && i > 0; i--)
            letters[count++] = (char)('0' + i);
        if (at != dots && !isalpha((unsigned char)*at))
            return false;
        if (at != dots)
            letters[count++] = *at;
    }
    letters[count] = '\0';
    return true;
}

static bool read_equation(const wc_onnx_call *call, einsum_axes *axes, wc_shape *result)
{
    const Onnx__AttributeProto *given = wc_onnx_attribute(call, "equation");
    char equation[MOST_EQUATION_BYTES] = "", letters[WC_MOST_AXES + 1] = "";
    if (!given || given->s.len >= sizeof equation || call->input_count != 2 || call->inputs[1] == WC_NONE)
        return false;
    for (size_t i = 0, length = 0; i < given->s.len; i++)
        if (given->s.data[i] > ' ' && given->s.data[i] < LETTERS)
            equation[length++] = (char)given->s.data[i];
    const char *comma = strchr(equation, ','), *arrow = comma ? strstr(comma, "->") : NULL;
    int hidden = 0;
    for (size_t side = 0; arrow && side < 2; side++) {
        const wc_shape shape = wc_onnx_shape(call, side);
        const char *term = side ? comma + 1 : equation;
        if (!spell_term(term, (size_t)((side ? arrow : comma) - term), shape.rank, letters))
            return false;
        for (int axis = 0; axis < shape.rank; axis++) {
            const int letter = (unsigned char)letters[axis];
            axes->size[letter] =
                shape.size[axis] > axes->size[letter] ? shape.size[axis] : axes->size[letter];
            axes->places[letter] |= side ? IN_RIGHT : IN_LEFT;
            hidden = isdigit(letter) && letter - '0' > hidden ? letter - '0' : hidden;
        }
    }
    if (!arrow)
        return false;
    const size_t length = strlen(arrow + 2);
    result->rank = (int)length + (strchr(arrow, '.') ? hidden - 3 : 0);
    if (result->rank < 0 || !spell_term(arrow + 2, length, result->rank, letters))
        return false;
    for (int axis = 0; axis < result->rank; axis++) {
        result->size[axis] = axes->size[(unsigned char)letters[axis]];
        axes->places[(unsigned char)letters[axis]] |= IN_RESULT;
    }
    return true;
}

static int64_t size_of_axes(const einsum_axes *axes, unsigned places)
{
    double size = 1;
    for (int letter = 0; letter < LETTERS; letter++)
        size *= axes->places[letter] == places ? (double)axes->size[letter] : 1;
    return wc_onnx_whole(size);
}

static wc_status import_einsum(wc_onnx_call *call)
{
    einsum_axes axes = {{0}, {0}};
    wc_shape shape = {0};
    call->lacks_values = !read_equation(call, &axes, &shape) || size_of_axes(&axes, IN_LEFT) > 1 ||
                         size_of_axes(&axes, IN_RIGHT) > 1;
    if (call->lacks_values)
        return wc_onnx_refuse(call, "it is not a product of two operands");
    const int64_t batch = size_of_axes(&axes, IN_LEFT | IN_RIGHT | IN_RESULT);
    const int64_t rows = size_of_axes(&axes, IN_LEFT | IN_RESULT),
                  depth = size_of_axes(&axes, IN_LEFT | IN_RIGHT);
    const int64_t columns = size_of_axes(&axes, IN_RIGHT | IN_RESULT);
    const uint32_t left = emit_view(call, call->inputs[0], WC_SHAPE(batch, rows, depth));
    const uint32_t right = emit_view(call, call->inputs[1], WC_SHAPE(batch, columns, depth));
    const uint32_t product = emit_linear(call, (wc_node){0}, left, right, WC_SHAPE(batch, rows, columns));
    return wc_onnx_output(call, 0, emit_view(call, product, shape));
}

/* Where the cached keys and values are among the inputs. */
enum { STANDARD_PAST = 4, MULTI_HEAD_PAST = 6, GROUP_QUERY_PAST = 3 };

/* Takes batch x heads x sequence x size, or batch x sequence x (heads x size). */
static wc_status import_attention(wc_onnx_call *call)
{
    const wc_shape queries = wc_onnx_shape(call, 0);
    const bool is_whole = wc_onnx_input(call, 1) != WC_NONE && wc_onnx_input(call, 2) != WC_NONE;
    const wc_shape values = is_whole ? wc_onnx_shape(call, 2) : (wc_shape){0};
    const bool is_split = queries.rank == 4;
    const int64_t heads = is_split
                              ? queries.size[1]
                              : wc_onnx_integer(call, "q_num_heads", wc_onnx_integer(call, "num_heads", 0));
    const int64_t kv_heads = values.rank == 4 ? values.size[1] : wc_onnx_integer(call, "kv_num_heads", heads);
    call->lacks_values = queries.rank < 3 || queries.rank > 4 || values.rank < 3 || values.rank > 4 ||
                         kv_heads < 1 || heads < kv_heads || heads % kv_heads;
    if (call->lacks_values)
        return wc_onnx_refuse(call, "it needs separate queries, keys and values");
    const size_t past = (size_t)call->variant;
    const wc_shape cached = wc_onnx_input(call, past) == WC_NONE ? (wc_shape){0} : wc_onnx_shape(call, past);
    const int64_t value_size = values.size[values.rank - 1] / (values.rank == 4 ? 1 : kv_heads);
    wc_node node = {.op = WC_OP_ATTENTION};
    node.attention.batch = queries.size[0];
    node.attention.heads = heads;
    node.attention.kv_heads = kv_heads;
    node.attention.queries = queries.size[queries.rank - 2];
    node.attention.keys = values.size[values.rank - 2] + (cached.rank == 4 ? cached.size[2] : 0);
    node.attention.head_size = queries.size[queries.rank - 1] / (is_split ? 1 : heads);
    node.attention.is_causal = past == GROUP_QUERY_PAST || wc_onnx_integer(call, "is_causal", 0) ||
                               wc_onnx_integer(call, "unidirectional", 0);
    wc_shape shape = queries;
    shape.size[shape.rank - 1] = wc_onnx_whole((double)value_size * (double)(is_split ? 1 : heads));
    const uint32_t tensor = wc_onnx_emit(call, node, call->inputs, 3, shape);
    const int64_t batch = queries.size[0], keys = node.attention.keys;
    const wc_shape sides[] = {WC_SHAPE(batch, kv_heads, keys, node.attention.head_size),
                              WC_SHAPE(batch, kv_heads, keys, value_size),
                              WC_SHAPE(batch, heads, node.attention.queries, keys)};
    wc_status status = wc_onnx_output(call, 0, tensor);
    for (size_t i = 0; !status && i < WC_COUNT(sides); i++)
        status = wc_onnx_side_output(call, i + 1, tensor, sides[i], 0);
    return status;
}

/* One GEMM for the inputs of all steps; then, step by step, one for the state and a pass for the gates. */
static wc_status import_recurrent(wc_onnx_call *call)
{
    const wc_shape input = wc_onnx_shape(call, 0), weights = wc_onnx_shape(call, 1);
    const wc_shape recurrent = wc_onnx_shape(call, 2);
    if (input.rank != 3 || weights.rank != 3 || recurrent.rank != 3 || input.size[2] != weights.size[2])
        return wc_onnx_mismatch(call, &input, &weights);
    const int batch_first = wc_onnx_integer(call, "layout", 0) != 0;
    const int64_t steps = input.size[batch_first], batch = input.size[1 - batch_first];
    const int64_t ways = weights.size[0], gates = weights.size[1], hidden = recurrent.size[2];
    const wc_shape all_gates = WC_SHAPE(input.size[0], input.size[1], ways * gates);
    const uint32_t projection = emit_view(call, call->inputs[1], WC_SHAPE(ways * gates, input.size[2]));
    uint32_t tensor = emit_linear(call, (wc_node){0}, call->inputs[0], projection, all_gates);
    const wc_shape state = WC_SHAPE(ways, batch, hidden), step_gates = WC_SHAPE(ways, batch, gates);
    tensor = wc_onnx_emit(call, (wc_node){.op = WC_OP_EXPAND}, &tensor, 1, state);
    tensor = emit_linear(call, (wc_node){.steps = (double)steps}, tensor, call->inputs[2], step_gates);
    const wc_node cell = {.op = WC_OP_MAP, .steps = (double)steps, .map = WC_MAP_GELU};
    tensor = wc_onnx_emit(call, cell, &tensor, 1, step_gates);
    const wc_shape last = batch_first ? WC_SHAPE(batch, ways, hidden) : state;
    wc_status status = wc_onnx_side_output(
        call, 0, tensor,
        batch_first ? WC_SHAPE(batch, steps, ways, hidden) : WC_SHAPE(steps, ways, batch, hidden), 0);
    status = status ? status : wc_onnx_side_output(call, 1, tensor, last, 0);
    return status ? status : wc_onnx_side_output(call, 2, tensor, last, 0);
}

const wc_onnx_operator wc_onnx_product_operators[] = {
    {"MatMul Gemm FusedMatMul FusedGemm", import_matmul, PLAIN, 2},
    {"MatMulInteger", import_matmul, INTEGER, 2},
    {"QLinearMatMul", import_matmul, QUANTISED, 4},
    {"QGemm", import_matmul, QUANTISED_GEMM, 4},
    {"MatMulIntegerToFloat DynamicQuantizeMatMul", import_matmul, TO_FLOAT, 2},
    {"MatMulNBits", import_packed_matmul, 0, 2},
    {"Einsum", import_einsum, 0, 1},
    {"Attention", import_attention, STANDARD_PAST, 1},
    {"MultiHeadAttention", import_attention, MULTI_HEAD_PAST, 1},
    {"GroupQueryAttention", import_attention, GROUP_QUERY_PAST, 1},
    {"LSTM GRU RNN", import_recurrent, 0, 3},
    {0},
};

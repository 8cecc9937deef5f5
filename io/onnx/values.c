#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "io/onnx/import.h"

#define TYPE(name) ONNX__TENSOR_PROTO__DATA_TYPE__##name
/* Newer than the schema of Debian 12. */
enum { FIRST_FLOAT8 = 17, LAST_FLOAT8 = 20, FIRST_4_BIT = 21, LAST_4_BIT = 23 };

static size_t slot_of(const wc_onnx_name *names, size_t capacity, uint32_t scope, const char *name)
{
    const uint64_t hash = wc_hash(wc_hash(WC_HASH_SEED, &scope, sizeof scope), name, strlen(name));
    size_t slot = (size_t)(hash ^ hash >> 32) & (capacity - 1);
    while (names[slot].name && (names[slot].scope != scope || strcmp(names[slot].name, name) != 0))
        slot = (slot + 1) & (capacity - 1);
    return slot;
}

const wc_onnx_name *wc_onnx_find(const wc_onnx *onnx, uint32_t scope, const char *name)
{
    if (!name || !onnx->names)
        return NULL;
    const wc_onnx_name *found = &onnx->names[slot_of(onnx->names, onnx->name_capacity, scope, name)];
    return found->name ? found : NULL;
}

void wc_onnx_define(wc_onnx *onnx, wc_onnx_name name)
{
    if (!name.name || !*name.name)
        return;
    if (2 * onnx->name_count >= onnx->name_capacity) {
        const size_t capacity = onnx->name_capacity ? 2 * onnx->name_capacity : 1024;
        wc_onnx_name *names = calloc(capacity, sizeof *names);
        if (!names) {
            (void)wc_fail_memory(&onnx->graph->failure);
            return;
        }
        for (const wc_onnx_name *old = onnx->names; old && old < onnx->names + onnx->name_capacity; old++)
            if (old->name)
                names[slot_of(names, capacity, old->scope, old->name)] = *old;
        free(onnx->names);
        onnx->names = names;
        onnx->name_capacity = capacity;
    }
    wc_onnx_name *slot = &onnx->names[slot_of(onnx->names, onnx->name_capacity, name.scope, name.name)];
    onnx->name_count += !slot->name;
    *slot = name;
}

static size_t element_bytes(int32_t type)
{
    switch (type) {
    case TYPE(DOUBLE):
    case TYPE(INT64):
    case TYPE(UINT64):
    case TYPE(COMPLEX64):
    case TYPE(COMPLEX128):
        return 8;
    case TYPE(UNDEFINED):
    case TYPE(FLOAT):
    case TYPE(INT32):
    case TYPE(UINT32):
        return 4;
    case TYPE(FLOAT16):
    case TYPE(BFLOAT16):
    case TYPE(INT16):
    case TYPE(UINT16):
        return 2;
    default:
        return 1;
    }
}

void wc_onnx_set_type(wc_onnx *onnx, uint32_t tensor, int32_t type)
{
    const size_t bytes = element_bytes(type);
    const bool is_float =
        type == TYPE(FLOAT) || type == TYPE(FLOAT16) || type == TYPE(BFLOAT16) || type == TYPE(DOUBLE);
    wc_dtype dtype = bytes == 8 ? WC_F64 : bytes == 4 ? WC_F32 : bytes == 2 ? WC_F16 : WC_I8;
    if (is_float && onnx->choices->dtype >= 0)
        dtype = (wc_dtype)onnx->choices->dtype;
    else if (type == TYPE(BFLOAT16))
        dtype = WC_BF16;
    else if (type >= FIRST_FLOAT8 && type <= LAST_FLOAT8)
        dtype = WC_F8;
    onnx->graph->tensors[tensor].dtype = dtype;
    onnx->graph->tensors[tensor].bits = type >= FIRST_4_BIT && type <= LAST_4_BIT ? 4 : 0;
    onnx->values[tensor].is_float = is_float;
}

static bool reserve_value(wc_onnx *onnx)
{
    if (wc_reserve(&onnx->values, &onnx->value_capacity, onnx->graph->tensor_count + 1, sizeof *onnx->values))
        return true;
    (void)wc_fail_memory(&onnx->graph->failure);
    return false;
}

uint32_t wc_onnx_new_tensor(wc_onnx *onnx, wc_shape shape, int32_t element_type, wc_tensor_role role)
{
    const uint32_t tensor = reserve_value(onnx) ? wc_graph_add_tensor(onnx->graph, shape, WC_F32, role) : 0;
    if (!onnx->graph->failure.status)
        wc_onnx_set_type(onnx, tensor, element_type);
    return tensor;
}

double *wc_onnx_hold(wc_onnx *onnx, uint32_t tensor)
{
    if (onnx->graph->failure.status || onnx->graph->tensors[tensor].role == WC_ACTIVATION)
        return NULL;
    const double count = wc_shape_elements(&onnx->graph->tensors[tensor].shape);
    if (count > WC_MOST_FOLDED)
        return NULL;
    if (!onnx->values[tensor].data)
        onnx->values[tensor].data = calloc((size_t)count + 1, sizeof(double));
    return onnx->values[tensor].data;
}

static double from_half(uint64_t bits)
{
    const int exponent = (int)(bits >> 10 & 31);
    const double magnitude =
        ldexp((double)((bits & 1023) | (exponent ? 1024 : 0)), (exponent ? exponent : 1) - 25);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static double from_bits(int32_t type, uint64_t bits)
{
    const union {
        uint32_t bits;
        float value;
    } single = {(uint32_t)(type == TYPE(BFLOAT16) ? bits << 16 : bits)};
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    switch (type) {
    case TYPE(FLOAT):
    case TYPE(BFLOAT16):
        return single.value;
    case TYPE(DOUBLE):
        return wide.value;
    case TYPE(FLOAT16):
        return from_half(bits);
    case TYPE(INT64):
        return (double)(int64_t)bits;
    case TYPE(INT32):
        return (int32_t)bits;
    case TYPE(INT16):
        return (int16_t)bits;
    case TYPE(INT8):
        return (int8_t)bits;
    default:
        return (double)bits;
    }
}

static void read_elements(wc_onnx *onnx, const Onnx__TensorProto *proto, uint32_t tensor, size_t count)
{
    const size_t bytes = element_bytes(proto->data_type);
    const bool is_raw = proto->raw_data.len == count * bytes;
    const bool is_listed = proto->n_float_data == count || proto->n_int32_data == count ||
                           proto->n_int64_data == count || proto->n_double_data == count;
    double *data = is_raw || is_listed ? wc_onnx_hold(onnx, tensor) : NULL;
    for (size_t i = 0; data && i < count; i++) {
        uint64_t bits = 0;
        for (size_t byte = 0; is_raw && byte < bytes; byte++)
            bits |= (uint64_t)proto->raw_data.data[i * bytes + byte] << 8 * byte;
        data[i] = is_raw                          ? from_bits(proto->data_type, bits)
                  : proto->n_float_data == count  ? proto->float_data[i]
                  : proto->n_double_data == count ? proto->double_data[i]
                  : proto->n_int64_data == count
                      ? (double)proto->int64_data[i]
                      : from_bits(proto->data_type, (uint32_t)proto->int32_data[i]);
    }
}

wc_status wc_onnx_stored_tensor(wc_onnx *onnx, const Onnx__TensorProto *proto, uint32_t *tensor,
                                wc_error *err)
{
    if (proto->n_dims > WC_MOST_AXES)
        return wc_fail(err, WC_ERR_INPUT, "a tensor has %zu axes; the limit is %d", proto->n_dims,
                       WC_MOST_AXES);
    wc_shape shape = {.rank = (int)proto->n_dims};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.size[axis] = proto->dims[axis];
    *tensor = wc_onnx_new_tensor(onnx, shape, proto->data_type, WC_CONSTANT);
    const wc_status status = wc_graph_check(onnx->graph, err);
    if (status)
        return status;
    const double count = wc_shape_elements(&shape);
    if (count > 1 && (onnx->values[*tensor].is_float || element_bytes(proto->data_type) == 1) &&
        proto->data_type != TYPE(BOOL))
        onnx->graph->tensors[*tensor].role = WC_WEIGHT;
    onnx->values[*tensor].is_literal = true;
    if (count <= WC_MOST_FOLDED)
        read_elements(onnx, proto, *tensor, (size_t)count);
    return WC_OK;
}

const Onnx__AttributeProto *wc_onnx_attribute(const wc_onnx_call *call, const char *name)
{
    for (size_t i = 0; name && i < call->proto->n_attribute; i++) {
        const Onnx__AttributeProto *attribute = call->proto->attribute[i];
        if (!attribute->name || strcmp(attribute->name, name) != 0)
            continue;
        const bool is_reference = call->caller && attribute->ref_attr_name && *attribute->ref_attr_name;
        return is_reference ? wc_onnx_attribute(call->caller, attribute->ref_attr_name) : attribute;
    }
    return NULL;
}

int64_t wc_onnx_whole(double value)
{
    return isnan(value) ? 0 : (int64_t)fmin(fmax(value, -2 * WC_MOST_ELEMENTS), 2 * WC_MOST_ELEMENTS);
}

int64_t wc_onnx_integer(const wc_onnx_call *call, const char *name, int64_t fallback)
{
    const Onnx__AttributeProto *attribute = wc_onnx_attribute(call, name);
    return attribute ? wc_onnx_whole((double)attribute->i) : fallback;
}

bool wc_onnx_text_is(const wc_onnx_call *call, const char *name, const char *value)
{
    const Onnx__AttributeProto *attribute = wc_onnx_attribute(call, name);
    return attribute && attribute->s.len == strlen(value) &&
           memcmp(attribute->s.data, value, attribute->s.len) == 0;
}

wc_status wc_onnx_list_of(wc_onnx_call *call, const char *name, size_t input, wc_onnx_list *list)
{
    const Onnx__AttributeProto *attribute = wc_onnx_attribute(call, name);
    list->count = 0;
    if (attribute && attribute->n_ints > WC_MOST_FOLDED)
        return wc_onnx_refuse(call, "%s has %zu items; the limit is %d", name, attribute->n_ints,
                              WC_MOST_FOLDED);
    for (; attribute && list->count < attribute->n_ints; list->count++)
        list->items[list->count] = wc_onnx_whole((double)attribute->ints[list->count]);
    if (attribute || wc_onnx_input(call, input) == WC_NONE)
        return WC_OK;
    const double *data = wc_onnx_data(call, input);
    const wc_shape shape = wc_onnx_shape(call, input);
    call->lacks_values = !data;
    if (!data)
        return wc_onnx_refuse(call, "the values of its input %zu are not known", input + 1);
    for (; (double)list->count < wc_shape_elements(&shape); list->count++)
        list->items[list->count] = wc_onnx_whole(data[list->count]);
    return WC_OK;
}

wc_status wc_onnx_axis(const wc_onnx_call *call, int64_t given, int rank, int *axis)
{
    if (given < -rank || given >= rank)
        return wc_onnx_refuse(call, "axis is %" PRId64 ", must be from %d to %d", given, -rank, rank - 1);
    *axis = (int)(given < 0 ? given + rank : given);
    return WC_OK;
}

uint32_t wc_onnx_emit(wc_onnx_call *call, wc_node node, const uint32_t *inputs, size_t count, wc_shape shape)
{
    wc_onnx *onnx = call->onnx;
    wc_graph *graph = onnx->graph;
    uint32_t *present = malloc((count + 1) * sizeof *present);
    if (!present || !reserve_value(onnx)) {
        free(present);
        (void)wc_fail_memory(&graph->failure);
        return 0;
    }
    size_t present_count = 0;
    wc_tensor_role role = WC_CONSTANT;
    wc_onnx_value value = {0};
    for (size_t i = 0; i < count; i++) {
        if (inputs[i] == WC_NONE)
            continue;
        present[present_count++] = inputs[i];
        role = graph->tensors[inputs[i]].role < role ? graph->tensors[inputs[i]].role : role;
        value.is_guessed |= onnx->values[inputs[i]].is_guessed;
    }
    const uint32_t first = present_count ? present[0] : 0;
    const wc_tensor like = graph->tensors[first];
    value.is_float = onnx->values[first].is_float;
    node.name = node.name ? node.name : call->name;
    node.label = node.label ? node.label : call->label;
    const uint32_t output = role == WC_ACTIVATION
                                ? wc_graph_add(graph, node, present, present_count, shape, like.dtype)
                                : wc_graph_add_tensor(graph, shape, like.dtype, role);
    free(present);
    if (graph->failure.status)
        return 0;
    onnx->values[output] = value;
    graph->tensors[output].bits = like.bits;
    /* A table that is both looked up and, transposed, multiplied by. */
    graph->tensors[output].is_shared = role == WC_WEIGHT && node.op == WC_OP_PERMUTE && like.uses > 0;
    return output;
}

wc_status wc_onnx_output(wc_onnx_call *call, size_t index, uint32_t tensor)
{
    if (index < call->proto->n_output)
        wc_onnx_define(call->onnx, (wc_onnx_name){call->proto->output[index], call->scope, tensor, NULL});
    return wc_graph_check(call->onnx->graph, call->err);
}

wc_status wc_onnx_side_output(wc_onnx_call *call, size_t index, uint32_t first, wc_shape shape,
                              int32_t element_type)
{
    if (index >= call->proto->n_output)
        return wc_graph_check(call->onnx->graph, call->err);
    const uint32_t tensor = wc_onnx_emit(call, (wc_node){.op = WC_OP_EXPAND}, &first, 1, shape);
    if (element_type)
        wc_onnx_set_type(call->onnx, tensor, element_type);
    return wc_onnx_output(call, index, tensor);
}

wc_status wc_onnx_simple(wc_onnx_call *call, wc_node node, size_t count, wc_shape shape)
{
    count = count < call->input_count ? count : call->input_count;
    return wc_onnx_output(call, 0, wc_onnx_emit(call, node, call->inputs, count, shape));
}

wc_status wc_onnx_mismatch(const wc_onnx_call *call, const wc_shape *left, const wc_shape *right)
{
    char left_text[WC_SHAPE_TEXT_BYTES], right_text[WC_SHAPE_TEXT_BYTES];
    return wc_onnx_refuse(call, "the shapes %s and %s do not fit each other",
                          wc_shape_format(left, left_text), wc_shape_format(right, right_text));
}

void wc_onnx_steps(const wc_shape *from, const wc_shape *to, int64_t steps[WC_MOST_AXES])
{
    for (int axis = 0; axis < to->rank; axis++) {
        const int own = axis - (to->rank - from->rank);
        steps[axis] = own < 0 || from->size[own] == 1 ? 0 : (int64_t)wc_shape_span(from, own + 1, from->rank);
    }
}

int64_t wc_onnx_offset(const wc_shape *shape, const int64_t *steps, int64_t index)
{
    int64_t offset = 0;
    for (int axis = shape->rank; axis-- > 0; index /= shape->size[axis])
        offset += index % shape->size[axis] * steps[axis];
    return offset;
}

void wc_onnx_fold_strided(wc_onnx *onnx, uint32_t to, uint32_t from, int64_t offset, const int64_t *steps)
{
    const double *source = onnx->values[from].data;
    double *data = source ? wc_onnx_hold(onnx, to) : NULL;
    const wc_shape *shape = &onnx->graph->tensors[to].shape;
    for (int64_t i = 0; data && (double)i < wc_shape_elements(shape); i++)
        data[i] = source[offset + wc_onnx_offset(shape, steps, i)];
}

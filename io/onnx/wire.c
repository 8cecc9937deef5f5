/* protobuf-c copies every byte that it unpacks, and recurses without limit. So the file is first copied
 * without what no prediction needs, by a walk that also enforces the limits. */
#include "io/onnx/wire.h"

#include <string.h>

#include "base/text.h"

enum { MOST_DEPTH = 64, MOST_MESSAGES = 8000000, MOST_STRUCTURE_MIB = 256, MOST_KEPT_TENSOR_BYTES = 4096 };
enum { LENGTH_BYTES = 5 };

typedef struct {
    const uint8_t *start;
    wc_text kept;
    size_t message_count;
    wc_error *err;
} walk;

typedef struct {
    uint64_t number;
    const uint8_t *start, *tag_end, *body, *end;
    bool has_length;
} wire_field;

static bool read_varint(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && *at < end; shift += 7) {
        const uint8_t byte = *(*at)++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool read_field(const uint8_t *at, const uint8_t *end, wire_field *field)
{
    uint64_t tag = 0, value = 0, size = 0;
    field->start = at;
    if (!read_varint(&at, end, &tag))
        return false;
    field->number = tag >> 3;
    field->tag_end = at;
    field->has_length = (tag & 7) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    if ((tag & 7) == PROTOBUF_C_WIRE_TYPE_64BIT)
        size = 8;
    else if ((tag & 7) == PROTOBUF_C_WIRE_TYPE_32BIT)
        size = 4;
    else if ((!field->has_length && (tag & 7) != PROTOBUF_C_WIRE_TYPE_VARINT) ||
             !read_varint(&at, end, field->has_length ? &size : &value))
        return false;
    if (size > (uint64_t)(end - at) || field->number == 0 || field->number > INT32_MAX)
        return false;
    field->body = at;
    field->end = at + size;
    return true;
}

static bool is_needed(const ProtobufCMessageDescriptor *type, const ProtobufCFieldDescriptor *field,
                      size_t message_bytes)
{
    if (!field || strcmp(field->name, "doc_string") == 0 || strcmp(field->name, "training_info") == 0 ||
        strcmp(field->name, "metadata_props") == 0)
        return false;
    return type != &onnx__tensor_proto__descriptor || message_bytes <= MOST_KEPT_TENSOR_BYTES ||
           !strstr(field->name, "_data");
}

static wc_status copy_message(walk *state, const ProtobufCMessageDescriptor *type, const uint8_t *at,
                              const uint8_t *end, int depth);

/* The new length is known only afterwards, so it takes a varint of fixed width. */
static wc_status copy_nested(walk *state, const ProtobufCMessageDescriptor *type, const wire_field *field,
                             int depth)
{
    wc_text_append(&state->kept, (const char *)field->start, (size_t)(field->tag_end - field->start));
    const size_t length_at = state->kept.length;
    wc_text_append(&state->kept, (const char[LENGTH_BYTES]){0}, LENGTH_BYTES);
    const wc_status status = copy_message(state, type, field->body, field->end, depth + 1);
    if (status)
        return status;
    const size_t length = state->kept.length - length_at - LENGTH_BYTES;
    for (unsigned i = 0; i < LENGTH_BYTES; i++)
        state->kept.data[length_at + i] =
            (char)((length >> 7 * i & 0x7f) | (i + 1 < LENGTH_BYTES ? 0x80 : 0));
    return WC_OK;
}

static wc_status copy_message(walk *state, const ProtobufCMessageDescriptor *type, const uint8_t *at,
                              const uint8_t *end, int depth)
{
    if (depth > MOST_DEPTH)
        return wc_fail(state->err, WC_ERR_INPUT, "nested deeper than the limit of %d messages", MOST_DEPTH);
    if (++state->message_count > MOST_MESSAGES)
        return wc_fail(state->err, WC_ERR_INPUT, "more than the limit of %d messages", MOST_MESSAGES);
    const size_t message_bytes = (size_t)(end - at);
    uint64_t seen = 0;
    for (wire_field field; at < end; at = field.end) {
        if (!read_field(at, end, &field))
            return wc_fail(state->err, WC_ERR_INPUT,
                           "the ONNX file is truncated or damaged: the field at byte %zu does not fit its %s",
                           (size_t)(at - state->start), type->short_name);
        const ProtobufCFieldDescriptor *known =
            protobuf_c_message_descriptor_get_field(type, (unsigned)field.number);
        if (!is_needed(type, known, message_bytes))
            continue;
        if (known->type != PROTOBUF_C_TYPE_MESSAGE || !field.has_length) {
            wc_text_append(&state->kept, (const char *)at, (size_t)(field.end - at));
        } else {
            /* Protobuf merges repeats of a single message, in quadratic time. No exporter writes them. */
            const uint64_t bit =
                known->label == PROTOBUF_C_LABEL_REPEATED ? 0 : UINT64_C(1) << known->id % 64;
            if (seen & bit)
                return wc_fail(state->err, WC_ERR_INPUT, "the ONNX file is damaged: a second %s at byte %zu",
                               known->name, (size_t)(at - state->start));
            seen |= bit;
            const wc_status status = copy_nested(state, known->descriptor, &field, depth);
            if (status)
                return status;
        }
        if (state->kept.length >> 20 >= MOST_STRUCTURE_MIB)
            return wc_fail(state->err, WC_ERR_INPUT, "larger than the limit of %d MiB without its weights",
                           MOST_STRUCTURE_MIB);
    }
    return state->kept.failed ? wc_fail_memory(state->err) : WC_OK;
}

wc_status wc_onnx_unpack(const char *data, size_t length, Onnx__ModelProto **model, wc_error *err)
{
    walk state = {.start = (const uint8_t *)data, .err = err};
    wc_status status =
        copy_message(&state, &onnx__model_proto__descriptor, state.start, state.start + length, 0);
    if (!status) {
        *model =
            onnx__model_proto__unpack(NULL, state.kept.length, (const uint8_t *)wc_text_string(&state.kept));
        if (!*model)
            status = wc_fail(err, WC_ERR_INPUT, "the ONNX file is damaged: a field has the wrong type");
    }
    wc_text_free(&state.kept);
    return status;
}

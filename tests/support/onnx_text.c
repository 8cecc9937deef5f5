#include "tests/support/onnx_text.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/test.h"

enum { MOST_WORDS = 16, FLOAT_TYPE = 1, INT64_TYPE = 7 };

static void put_varint(wc_text *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        wc_text_append(message, &(char){(char)(value | 0x80)}, 1);
    wc_text_append(message, &(char){(char)value}, 1);
}

static void put_integer(wc_text *message, unsigned field, int64_t value)
{
    put_varint(message, field << 3);
    put_varint(message, (uint64_t)value);
}

void wc_wire_bytes(wc_text *message, unsigned field, const char *data, size_t length)
{
    put_varint(message, field << 3 | 2);
    put_varint(message, length);
    wc_text_append(message, data, length);
}

void wc_wire_message(wc_text *message, unsigned field, wc_text *inner)
{
    wc_wire_bytes(message, field, wc_text_string(inner), inner->length);
    wc_text_free(inner);
    *inner = (wc_text){0};
}

static void put_string(wc_text *message, unsigned field, const char *text)
{
    wc_wire_bytes(message, field, text, strlen(text));
}

static void put_names(wc_text *message, unsigned field, const char *list)
{
    for (const char *at = list; at && *list != '-'; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL)
        wc_wire_bytes(message, field, at, strcspn(at, ","));
}

static int type_of(const char *word)
{
    return strchr(word, ':') ? atoi(strchr(word, ':') + 1) : FLOAT_TYPE;
}

static void put_value(wc_text *graph, unsigned field, char **words, size_t count)
{
    wc_text shape = {0}, axis = {0}, tensor = {0}, type = {0}, value = {0};
    for (size_t i = 2; i < count; i++) {
        int64_t size;
        if (wc_parse_integer(words[i], &size))
            put_integer(&axis, 1, size);
        else
            put_string(&axis, 2, words[i]);
        wc_wire_message(&shape, 1, &axis);
    }
    put_integer(&tensor, 1, type_of(words[0]));
    if (strcmp(words[0], "output") != 0)
        wc_wire_message(&tensor, 2, &shape);
    wc_wire_message(&type, 1, &tensor);
    put_string(&value, 1, words[1]);
    wc_wire_message(&value, 2, &type);
    wc_wire_message(graph, field, &value);
}

static void put_stored(wc_text *graph, char **words, size_t count)
{
    const bool is_weight = words[0][0] == 'w', is_float = words[0][0] == 'f';
    wc_text tensor = {0}, raw = {0};
    if (!is_weight && strchr(words[0], 's'))
        put_integer(&tensor, 1, (int64_t)count - 2);
    for (size_t i = 2; i < count; i++) {
        if (is_float)
            wc_text_append(&raw, (const char *)&(float){strtof(words[i], NULL)}, sizeof(float));
        else
            put_integer(&tensor, is_weight ? 1 : 7, strtoll(words[i], NULL, 10));
    }
    put_integer(&tensor, 2, is_weight || is_float ? type_of(words[0]) : INT64_TYPE);
    put_string(&tensor, 8, words[1]);
    if (is_float)
        wc_wire_message(&tensor, 9, &raw);
    wc_wire_message(graph, 5, &tensor);
}

static void put_node(wc_text *holder, unsigned field, char **words, size_t count)
{
    wc_text node = {0}, attribute = {0};
    const char *dot = strrchr(words[0], '.');
    put_names(&node, 1, words[1]);
    put_names(&node, 2, words[2]);
    put_string(&node, 4, dot ? dot + 1 : words[0]);
    if (dot)
        wc_wire_bytes(&node, 7, words[0], (size_t)(dot - words[0]));
    for (size_t i = 3; i < count; i++) {
        char *value = strchr(words[i], '=') + 1;
        wc_wire_bytes(&attribute, 1, words[i], (size_t)(value - 1 - words[i]));
        const unsigned number_field = strchr(value, ',') ? 8 : 3;
        if (!strchr("-0123456789", *value))
            put_string(&attribute, 4, value);
        else
            for (; *value; value += *value == ',')
                put_integer(&attribute, number_field, strtoll(value, &value, 10));
        wc_wire_message(&node, 5, &attribute);
    }
    wc_wire_message(holder, field, &node);
}

void wc_onnx_from_text(const char *lines, wc_text *model)
{
    wc_text graph = {0}, function = {0}, functions = {0}, opset = {0};
    int64_t version = 17;
    char *copy = strdup(lines), *rest = NULL;
    for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *words[MOST_WORDS], *next = NULL;
        size_t count = 0;
        for (size_t i = 0; i < MOST_WORDS; i++)
            words[i] = "";
        for (char *word = strtok_r(line, " ", &next); word && count < MOST_WORDS;
             word = strtok_r(NULL, " ", &next))
            words[count++] = word;
        if (strncmp(words[0], "input", strlen("input")) == 0) {
            put_value(&graph, 11, words, count);
        } else if (strcmp(words[0], "output") == 0 || strcmp(words[0], "declare") == 0) {
            put_value(&graph, words[0][0] == 'o' ? 12 : 13, words, count);
        } else if (strcmp(words[0], "opset") == 0) {
            version = atoi(words[1]);
        } else if (strcmp(words[0], "function") == 0) {
            put_string(&function, 1, words[1]);
            put_names(&function, 4, words[2]);
            put_names(&function, 5, words[3]);
            put_string(&function, 10, "local");
        } else if (strcmp(words[0], "end") == 0) {
            wc_wire_message(&functions, 25, &function);
        } else if (strchr("wif", words[0][0])) {
            put_stored(&graph, words, count);
        } else {
            put_node(function.length ? &function : &graph, function.length ? 7 : 1, words, count);
        }
    }
    free(copy);
    put_integer(model, 1, 8);
    wc_wire_message(model, 7, &graph);
    put_integer(&opset, 2, version);
    wc_wire_message(model, 8, &opset);
    wc_text_append(model, wc_text_string(&functions), functions.length);
    wc_text_free(&functions);
}

const char *wc_test_bytes(const char *name, const char *data, size_t length)
{
    const char *path = wc_test_file(name, NULL);
    FILE *file = fopen(path, "wb");
    CU_ASSERT_FATAL(file && fwrite(data, 1, length, file) == length && fclose(file) == 0);
    return path;
}

const char *wc_test_onnx(const char *name, const char *lines)
{
    wc_text model = {0};
    wc_onnx_from_text(lines, &model);
    const char *path = wc_test_bytes(name, model.data, model.length);
    wc_text_free(&model);
    return path;
}

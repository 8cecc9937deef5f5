#include "io/yaml_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

/* Aliases are expanded while flattening, so these limits also stop an alias bomb. */
enum { MOST_DEPTH = 32, MOST_NODES = 200000, MOST_SETTINGS = 10000, PATH_BYTES = 256 };
#define MOST_VALUE_BYTES ((size_t)64 << 20)

typedef struct {
    yaml_document_t *document;
    const char *file;
    wc_settings *settings;
    size_t node_count, value_bytes;
    wc_error *err;
} flattener;

static wc_status refuse(const flattener *state, const yaml_node_t *node, const char *path, const char *rule)
{
    return wc_fail(state->err, WC_ERR_INPUT, "%s:%zu: %s %s", state->file, node->start_mark.line + 1,
                   path[0] ? path : "the file", rule);
}

static const char *scalar_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static const yaml_node_t *node_at(const flattener *state, int index)
{
    return yaml_document_get_node(state->document, index);
}

static const yaml_node_t *member(const flattener *state, const yaml_node_t *mapping, const char *name)
{
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const char *key = scalar_of(node_at(state, pair->key));
        if (key && strcmp(key, name) == 0)
            return node_at(state, pair->value);
    }
    return NULL;
}

static wc_status put(flattener *state, const yaml_node_t *node, wc_setting setting)
{
    state->value_bytes += strlen(setting.value) + (setting.source ? strlen(setting.source) : 0);
    if (state->settings->count >= MOST_SETTINGS || state->value_bytes > MOST_VALUE_BYTES)
        return refuse(state, node, "", "expands past the limit of 10,000 keys or 64 MiB");
    if (wc_settings_find(state->settings, setting.path))
        return refuse(state, node, setting.path, "is given twice");
    setting.file = state->file;
    setting.line = node->start_mark.line + 1;
    return wc_settings_put(state->settings, &setting, state->err);
}

/* {value: V, range: [LOW, HIGH], source: TEXT} */
static wc_status flatten_figure(flattener *state, const yaml_node_t *node, wc_setting setting)
{
    const yaml_node_t *range = member(state, node, "range");
    const ptrdiff_t known = 1 + (range != NULL) + (member(state, node, "source") != NULL);
    setting.value = scalar_of(member(state, node, "value"));
    if (!setting.value || node->data.mapping.pairs.top - node->data.mapping.pairs.start != known)
        return refuse(state, node, setting.path,
                      "takes a plain 'value', and beside it only 'range' and 'source'");
    if (range) {
        const bool is_pair = range->type == YAML_SEQUENCE_NODE &&
                             range->data.sequence.items.top - range->data.sequence.items.start == 2;
        const char *low = is_pair ? scalar_of(node_at(state, range->data.sequence.items.start[0])) : NULL;
        const char *high = is_pair ? scalar_of(node_at(state, range->data.sequence.items.start[1])) : NULL;
        if (!low || !high || !wc_parse_number(low, &setting.low) || !wc_parse_number(high, &setting.high))
            return refuse(state, range, setting.path, "has a range that is not [LOW, HIGH]");
        setting.is_unconfirmed = true;
    }
    return put(state, node, setting);
}

static wc_status flatten(flattener *state, const yaml_node_t *node, wc_setting place, int depth);

static wc_status flatten_child(flattener *state, const yaml_node_t *node, wc_setting place, const char *name,
                               int depth)
{
    char path[PATH_BYTES];
    if (snprintf(path, sizeof path, "%s%s%s", place.path, place.path[0] ? "." : "", name) >= PATH_BYTES)
        return refuse(state, node, "", "has a key path longer than 255 characters");
    for (char *letter = path; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    place.path = path;
    return flatten(state, node, place, depth + 1);
}

static wc_status flatten_mapping(flattener *state, const yaml_node_t *node, wc_setting place, int depth)
{
    const char *source = scalar_of(member(state, node, "source"));
    if (source)
        place.source = source;
    if (place.path[0] && member(state, node, "value"))
        return flatten_figure(state, node, place);
    wc_status status = WC_OK;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         !status && pair < node->data.mapping.pairs.top; pair++) {
        const char *name = scalar_of(node_at(state, pair->key));
        if (!name)
            return refuse(state, node, place.path, "has a key that is not plain text");
        if (!source || strcmp(name, "source") != 0)
            status = flatten_child(state, node_at(state, pair->value), place, name, depth);
    }
    return status;
}

static wc_status flatten_sequence(flattener *state, const yaml_node_t *node, wc_setting place, int depth)
{
    const yaml_node_item_t *items = node->data.sequence.items.start;
    const size_t count = (size_t)(node->data.sequence.items.top - items);
    size_t plain = 0;
    while (plain < count && scalar_of(node_at(state, items[plain])))
        plain++;
    state->node_count += plain;
    wc_status status = WC_OK;
    if (plain < count) {
        for (size_t i = 0; !status && i < count; i++) {
            char index[WC_NUMBER_BYTES];
            status = flatten_child(state, node_at(state, items[i]), place, wc_format_number((double)i, index),
                                   depth);
        }
        return status;
    }
    wc_text joined = {0};
    for (size_t i = 0; i < count && joined.length <= MOST_VALUE_BYTES; i++) {
        const yaml_node_t *item = node_at(state, items[i]);
        wc_text_append(&joined, ", ", i ? 2 : 0);
        wc_text_append(&joined, scalar_of(item), item->data.scalar.length);
    }
    place.value = wc_text_string(&joined);
    status = joined.failed ? wc_fail_memory(state->err) : put(state, node, place);
    wc_text_free(&joined);
    return status;
}

static wc_status flatten(flattener *state, const yaml_node_t *node, wc_setting place, int depth)
{
    if (depth > MOST_DEPTH || ++state->node_count > MOST_NODES)
        return refuse(state, node, "", "expands past the limit of 32 levels or 200,000 values");
    if (node->type == YAML_MAPPING_NODE)
        return flatten_mapping(state, node, place, depth);
    if (node->type == YAML_SEQUENCE_NODE)
        return flatten_sequence(state, node, place, depth);
    place.value = (const char *)node->data.scalar.value;
    return put(state, node, place);
}

wc_status wc_yaml_parse(const char *file, const char *text, size_t length, wc_settings *settings,
                        wc_error *err)
{
    yaml_parser_t parser;
    yaml_document_t document;
    if (!yaml_parser_initialize(&parser))
        return wc_fail_memory(err);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, length);
    wc_status status;
    if (yaml_parser_load(&parser, &document)) {
        const yaml_node_t *root = yaml_document_get_root_node(&document);
        flattener state = {.document = &document, .file = file, .settings = settings, .err = err};
        if (root && root->type == YAML_MAPPING_NODE)
            status = flatten(&state, root, (wc_setting){.path = ""}, 0);
        else
            status = wc_fail(err, WC_ERR_INPUT, "%s:1: expected lines of 'key: value'", file);
        yaml_document_delete(&document);
    } else {
        status = wc_fail(err, WC_ERR_INPUT, "%s:%zu: not valid YAML: %s", file, parser.problem_mark.line + 1,
                         parser.problem ? parser.problem : "out of memory");
    }
    yaml_parser_delete(&parser);
    return status;
}

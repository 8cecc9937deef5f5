#include "io/yaml_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

#include "io/text_decode.h"
#include "io/yaml_blobs.h"

/* Aliases are expanded while flattening, so these limits also stop an alias bomb. */
enum { MOST_DEPTH = 32, MOST_NODES = 200000, MOST_SETTINGS = 10000, MOST_ANCHORS = 1000, PATH_BYTES = 256 };
#define MOST_VALUE_BYTES ((size_t)64 << 20)

typedef struct {
    yaml_document_t *document;
    const char *file;
    wc_settings *settings;
    size_t node_count, key_count, value_bytes;
    size_t merge_count; /* of the "<<" keys that are being expanded */
    wc_yaml_blobs blobs;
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
        if (key && strcasecmp(key, name) == 0)
            return node_at(state, pair->value);
    }
    return NULL;
}

static wc_status put(flattener *state, const yaml_node_t *node, wc_setting setting)
{
    setting.value = wc_yaml_blobs_restore(&state->blobs, setting.value);
    if (setting.source)
        setting.source = wc_yaml_blobs_restore(&state->blobs, setting.source);
    state->value_bytes += strlen(setting.value) + (setting.source ? strlen(setting.source) : 0);
    if (++state->key_count > MOST_SETTINGS || state->value_bytes > MOST_VALUE_BYTES)
        return refuse(state, node, "", "expands past the limit of 10,000 keys or 64 MiB");
    if (wc_settings_find(state->settings, setting.path))
        return state->merge_count ? WC_OK : refuse(state, node, setting.path, "is given twice");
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
        *letter = (char)(*letter == ' ' ? '_' : tolower((unsigned char)*letter));
    place.path = path;
    return flatten(state, node, place, depth + 1);
}

/* "<<: *other" or "<<: [*one, *other]" fills in the keys that the section does not give itself. */
static wc_status flatten_merge(flattener *state, const yaml_node_t *node, wc_setting place, int depth)
{
    wc_status status = WC_OK;
    state->merge_count++;
    if (node->type == YAML_SEQUENCE_NODE)
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             !status && item < node->data.sequence.items.top; item++)
            status = flatten(state, node_at(state, *item), place, depth + 1);
    else
        status = flatten(state, node, place, depth + 1);
    state->merge_count--;
    return status;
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
        if (strcmp(name, "<<") != 0 && (!source || strcasecmp(name, "source") != 0))
            status = flatten_child(state, node_at(state, pair->value), place, name, depth);
        else
            state->node_count++;
    }
    const yaml_node_t *merged = status ? NULL : member(state, node, "<<");
    return merged ? flatten_merge(state, merged, place, depth) : status;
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

static wc_status refuse_syntax(const char *file, const char *text, const yaml_parser_t *parser, wc_error *err)
{
    if (parser->error == YAML_MEMORY_ERROR)
        return wc_fail_memory(err);
    const bool is_encoding = parser->error == YAML_READER_ERROR;
    size_t line = 1;
    const char *start = text;
    for (const char *end; (end = strchr(start, '\n')); start = end + 1, line++)
        if (is_encoding ? (size_t)(end - text) >= parser->problem_offset : line > parser->problem_mark.line)
            break;
    const size_t length = strcspn(start, "\r\n");
    const char *advice = is_encoding                         ? "; save the file as UTF-8"
                         : start[strspn(start, " ")] == '\t' ? "; indent with spaces, not tabs"
                         : strstr(text, "\xc2\xa0")
                             ? "; the file has no-break spaces, as text from a web page does: retype them"
                             : "";
    return wc_fail(err, WC_ERR_INPUT, "%s:%zu: not valid YAML: %s, at '%.*s'%s", file, line,
                   parser->problem ? parser->problem : "a syntax error", length < 60 ? (int)length : 60,
                   start, advice);
}

/* libyaml takes quadratic time over deep brackets and many anchors, and memory for every node, all before
 * flattening could refuse. So a text that may be past the limits first gets a pass that builds nothing. */
static bool may_pass_limits(const char *text, size_t length)
{
    size_t opening_count = 0, item_count = 0;
    for (size_t i = 0; i < length; i++) {
        opening_count += text[i] == '[' || text[i] == '{' || text[i] == '&';
        item_count += text[i] == ',' || text[i] == '\n' || text[i] == '-' || text[i] == '?';
    }
    return opening_count > MOST_ANCHORS || item_count > MOST_NODES;
}

static wc_status check_limits(yaml_parser_t *parser, flattener *state, const char *text)
{
    size_t depth = 0, node_count = 0, anchor_count = 0;
    for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return refuse_syntax(state->file, text, parser, state->err);
        type = event.type;
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        anchor_count += (type == YAML_SCALAR_EVENT && event.data.scalar.anchor) ||
                        (type == YAML_MAPPING_START_EVENT && event.data.mapping_start.anchor) ||
                        (type == YAML_SEQUENCE_START_EVENT && event.data.sequence_start.anchor);
        const size_t line = event.start_mark.line + 1;
        yaml_event_delete(&event);
        if (depth > MOST_DEPTH || ++node_count > MOST_NODES || anchor_count > MOST_ANCHORS)
            return wc_fail(state->err, WC_ERR_INPUT,
                           "%s:%zu: the file is past the limit of 32 levels, 200,000 values or 1,000 anchors",
                           state->file, line);
    }
    return WC_OK;
}

static wc_status flatten_documents(yaml_parser_t *parser, flattener *state, const char *text)
{
    wc_status status = WC_OK;
    bool has_content = false;
    for (bool has_ended = false; !status && !has_ended;) {
        yaml_document_t document;
        if (!yaml_parser_load(parser, &document))
            return refuse_syntax(state->file, text, parser, state->err);
        const yaml_node_t *root = yaml_document_get_root_node(&document);
        has_ended = !root;
        state->document = &document;
        /* A "---" with nothing after it is an empty document. */
        if (root && !(scalar_of(root) && !scalar_of(root)[0])) {
            if (has_content)
                status = refuse(state, root, "", "holds a second document; remove the '---' above this line");
            else if (root->type != YAML_MAPPING_NODE)
                status =
                    refuse(state, root, "", "must be lines of 'key: value', with a space after the colon");
            else
                status = flatten(state, root, (wc_setting){.path = ""}, 0);
            has_content = true;
        }
        state->document = NULL;
        yaml_document_delete(&document);
    }
    if (!status && !has_content)
        return wc_fail(state->err, WC_ERR_INPUT, "%s:1: the file is empty; expected lines of 'key: value'",
                       state->file);
    return status;
}

static wc_status run_pass(wc_status (*pass)(yaml_parser_t *, flattener *, const char *), flattener *state,
                          const char *text, size_t length)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return wc_fail_memory(state->err);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, length);
    const wc_status status = pass(&parser, state, text);
    yaml_parser_delete(&parser);
    return status;
}

wc_status wc_yaml_parse(const char *file, const char *text, size_t length, wc_settings *settings,
                        wc_error *err)
{
    wc_text decoded = {0};
    flattener state = {.file = file, .settings = settings, .err = err};
    wc_status status = wc_text_decode(file, &text, &length, &decoded, err);
    if (!status && !wc_yaml_blobs_take(text, &state.blobs))
        status = wc_fail_memory(err);
    if (!status && state.blobs.count) {
        text = state.blobs.rest.data;
        length = state.blobs.rest.length;
    }
    if (!status && may_pass_limits(text, length))
        status = run_pass(check_limits, &state, text, length);
    if (!status)
        status = run_pass(flatten_documents, &state, text, length);
    wc_yaml_blobs_free(&state.blobs);
    wc_text_free(&decoded);
    return status;
}

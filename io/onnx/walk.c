/* Walking a model's nodes in order, into its functions and branches. */
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/onnx/import.h"

enum { MOST_CALL_DEPTH = 32, MOST_VISITS = 4 * WC_MOST_NODES, MOST_NAME_BYTES = 160, MOST_ATTRIBUTES = 256 };

typedef struct {
    uint32_t scope;
    const wc_onnx_call *caller;
    int depth;
} place;

static wc_status import_nodes(wc_onnx *onnx, Onnx__NodeProto *const *nodes, size_t count, place where,
                              wc_error *err);

/* Names go into tables and messages, and the file may hold any bytes. */
static const char *printable(const char *text, char out[MOST_NAME_BYTES])
{
    (void)snprintf(out, MOST_NAME_BYTES, "%s", text ? text : "");
    json_t *as_utf8 = json_string(out);
    for (char *at = out; *at; at++)
        if ((unsigned char)*at < ' ' || (!as_utf8 && (unsigned char)*at > '~'))
            *at = '?';
    json_decref(as_utf8);
    return out;
}

static wc_status import_initializers(wc_onnx *onnx, const Onnx__GraphProto *proto, uint32_t scope,
                                     wc_error *err)
{
    for (size_t i = 0; i < proto->n_initializer + proto->n_sparse_initializer; i++) {
        Onnx__TensorProto stored = ONNX__TENSOR_PROTO__INIT;
        if (i < proto->n_initializer) {
            stored = *proto->initializer[i];
        } else {
            const Onnx__SparseTensorProto *sparse = proto->sparse_initializer[i - proto->n_initializer];
            stored.name = sparse->values ? sparse->values->name : NULL;
            stored.data_type = sparse->values ? sparse->values->data_type : 0;
            stored.n_dims = sparse->n_dims;
            stored.dims = sparse->dims;
        }
        uint32_t tensor = 0;
        const wc_status status = wc_onnx_stored_tensor(onnx, &stored, &tensor, err);
        if (status)
            return status;
        wc_onnx_define(onnx, (wc_onnx_name){stored.name, scope, tensor, NULL});
    }
    onnx->visited_count += proto->n_initializer + proto->n_sparse_initializer;
    return wc_graph_check(onnx->graph, err);
}

static wc_status find_value(const wc_onnx *onnx, uint32_t scope, const char *name, uint32_t *tensor,
                            wc_error *err)
{
    const wc_onnx_name *found = wc_onnx_find(onnx, scope, name);
    char text[MOST_NAME_BYTES];
    if (!found)
        return wc_fail(err, WC_ERR_INPUT, "no earlier node or input gives '%s'", printable(name, text));
    *tensor = found->tensor;
    return WC_OK;
}

static wc_status import_function(wc_onnx_call *call, const Onnx__FunctionProto *function, int depth)
{
    wc_onnx *onnx = call->onnx;
    const place inside = {WC_SCOPE_FIRST_CALL + onnx->scope_count++, call, depth + 1};
    onnx->visited_count += function->n_input;
    for (size_t i = 0; i < function->n_input; i++)
        wc_onnx_define(onnx, (wc_onnx_name){function->input[i], inside.scope, wc_onnx_input(call, i), NULL});
    wc_status status = import_nodes(onnx, function->node, function->n_node, inside, call->err);
    for (size_t i = 0; !status && i < function->n_output && i < call->proto->n_output; i++) {
        uint32_t tensor = 0;
        status = find_value(onnx, inside.scope, function->output[i], &tensor, call->err);
        status = status ? status : wc_onnx_output(call, i, tensor);
    }
    return status;
}

static wc_status import_branch(wc_onnx_call *call, int depth)
{
    const double *condition = wc_onnx_data(call, 0);
    const char *taken = !condition || condition[0] != 0 ? "then_branch" : "else_branch";
    const Onnx__AttributeProto *branch = wc_onnx_attribute(call, taken);
    if (!branch || !branch->g)
        return wc_onnx_refuse(call, "it has no %s", taken);
    if (!condition)
        wc_report(call->onnx->choices->reporter, WC_WARNING,
                  "If '%s' depends on the data; taking its then_branch", call->name);
    const place inside = {call->scope, call->caller, depth + 1};
    wc_status status = import_initializers(call->onnx, branch->g, call->scope, call->err);
    status =
        status ? status : import_nodes(call->onnx, branch->g->node, branch->g->n_node, inside, call->err);
    for (size_t i = 0; !status && i < branch->g->n_output && i < call->proto->n_output; i++) {
        uint32_t tensor = 0;
        status = find_value(call->onnx, call->scope, branch->g->output[i]->name, &tensor, call->err);
        status = status ? status : wc_onnx_output(call, i, tensor);
    }
    return status;
}

static wc_status import_unknown(wc_onnx_call *call, const char *reason)
{
    wc_onnx *onnx = call->onnx;
    uint32_t first = 0;
    wc_shape fallback = {0};
    for (size_t i = call->input_count; i-- > 0;)
        fallback = call->inputs[i] == WC_NONE ? fallback : wc_onnx_shape(call, i);
    wc_status status = WC_OK;
    for (size_t i = 0; !status && i < call->proto->n_output; i++) {
        wc_shape shape = fallback;
        int32_t type = 0;
        const bool is_declared =
            call->scope == 0 && wc_onnx_declared(onnx, call->proto->output[i], &shape, &type);
        char note[MOST_NAME_BYTES];
        (void)snprintf(note, sizeof note, "%s: taken as one pass over its inputs and output%s", reason,
                       is_declared ? "" : " of the first input's shape");
        const uint32_t tensor = i ? wc_onnx_emit(call, (wc_node){.op = WC_OP_EXPAND}, &first, 1, shape)
                                  : wc_onnx_emit(call, (wc_node){.op = WC_OP_UNKNOWN, .note = note},
                                                 call->inputs, call->input_count, shape);
        first = i ? first : tensor;
        if (is_declared && type)
            wc_onnx_set_type(onnx, tensor, type);
        onnx->values[tensor].is_guessed |= !is_declared;
        status = wc_onnx_output(call, i, tensor);
    }
    return status;
}

static wc_status import_operator(wc_onnx_call *call, const wc_onnx_operator *known)
{
    bool is_guessed = false;
    for (size_t i = 0; i < known->least_inputs; i++)
        if (wc_onnx_input(call, i) == WC_NONE)
            return wc_onnx_refuse(call, "it lacks input %zu of %zu", i + 1, known->least_inputs);
    for (size_t i = 0; i < call->input_count; i++)
        is_guessed |= call->inputs[i] != WC_NONE && call->onnx->values[call->inputs[i]].is_guessed;
    call->variant = known->variant;
    const wc_status status = known->import(call);
    if (status != WC_ERR_INPUT || call->onnx->graph->failure.status || !(is_guessed || call->lacks_values))
        return status;
    return import_unknown(call, is_guessed ? "follows an assumed shape" : "no model for this form");
}

static const Onnx__FunctionProto *find_function(const wc_onnx *onnx, const Onnx__NodeProto *proto)
{
    char name[2 * MOST_NAME_BYTES];
    (void)snprintf(name, sizeof name, "%s:%s", proto->domain ? proto->domain : "", proto->op_type);
    const wc_onnx_name *found = wc_onnx_find(onnx, WC_SCOPE_FUNCTION, name);
    return found ? found->entry : NULL;
}

static wc_status dispatch(wc_onnx_call *call, int depth)
{
    const Onnx__NodeProto *proto = call->proto;
    if (!proto->op_type || proto->n_attribute > MOST_ATTRIBUTES)
        return wc_onnx_refuse(call, "it must have a type and at most %d attributes", MOST_ATTRIBUTES);
    const Onnx__FunctionProto *function = find_function(call->onnx, proto);
    if (function)
        return import_function(call, function, depth);
    const char *domain = proto->domain && *proto->domain ? proto->domain : "ai.onnx";
    if (strcmp(domain, "ai.onnx") != 0 && strcmp(domain, "com.microsoft") != 0)
        return import_unknown(call, "no model");
    if (strcmp(proto->op_type, "If") == 0)
        return import_branch(call, depth);
    const wc_onnx_name *known = wc_onnx_find(call->onnx, WC_SCOPE_OPERATOR, proto->op_type);
    return known ? import_operator(call, known->entry) : import_unknown(call, "no model");
}

static wc_status import_node(wc_onnx *onnx, const Onnx__NodeProto *proto, place where, wc_error *err)
{
    char name[MOST_NAME_BYTES], label[MOST_NAME_BYTES];
    const char *given = proto->name && *proto->name ? proto->name : proto->n_output ? proto->output[0] : "";
    uint32_t *inputs = malloc((proto->n_input + 1) * sizeof *inputs);
    if (!inputs)
        return wc_fail_memory(err);
    wc_onnx_call call = {.onnx = onnx,
                         .proto = proto,
                         .caller = where.caller,
                         .scope = where.scope,
                         .name = printable(given, name),
                         .label = printable(proto->op_type, label),
                         .inputs = inputs,
                         .input_count = proto->n_input,
                         .err = err};
    wc_status status = WC_OK;
    for (size_t i = 0; !status && i < proto->n_input; i++) {
        inputs[i] = WC_NONE;
        if (*proto->input[i])
            status = find_value(onnx, where.scope, proto->input[i], &inputs[i], err);
    }
    status = status ? status : dispatch(&call, where.depth);
    if (status && where.depth < 2)
        wc_error_locate(err, "%s '%s'", label, name);
    free(inputs);
    return status;
}

static wc_status import_nodes(wc_onnx *onnx, Onnx__NodeProto *const *nodes, size_t count, place where,
                              wc_error *err)
{
    if (where.depth > MOST_CALL_DEPTH)
        return wc_fail(err, WC_ERR_INPUT, "functions and branches nest deeper than the limit of %d",
                       MOST_CALL_DEPTH);
    for (size_t i = 0; i < count; i++) {
        onnx->visited_count += 1 + nodes[i]->n_input + nodes[i]->n_output;
        if (onnx->visited_count > MOST_VISITS)
            return wc_fail(err, WC_ERR_INPUT,
                           "more than the limit of %d nodes and operands once functions are expanded",
                           MOST_VISITS);
        const wc_status status = import_node(onnx, nodes[i], where, err);
        if (status)
            return status;
    }
    return WC_OK;
}

static void define_kept(wc_onnx *onnx, uint32_t scope, const char *name, size_t length, const void *entry)
{
    const char *kept = wc_pool_copy(&onnx->graph->pool, name, length);
    if (!kept)
        (void)wc_fail_memory(&onnx->graph->failure);
    wc_onnx_define(onnx, (wc_onnx_name){kept, scope, 0, entry});
}

static void define_names(wc_onnx *onnx, const Onnx__ModelProto *model)
{
    const wc_onnx_operator *const tables[] = {wc_onnx_layout_operators, wc_onnx_index_operators,
                                              wc_onnx_map_operators,    wc_onnx_reduce_operators,
                                              wc_onnx_window_operators, wc_onnx_product_operators};
    for (size_t i = 0; i < WC_COUNT(tables); i++)
        for (const wc_onnx_operator *known = tables[i]; known->names; known++)
            for (const char *at = known->names; *at; at += strcspn(at, " "), at += *at == ' ')
                define_kept(onnx, WC_SCOPE_OPERATOR, at, strcspn(at, " "), known);
    for (size_t i = 0; i < model->n_functions; i++) {
        const Onnx__FunctionProto *function = model->functions[i];
        char name[2 * MOST_NAME_BYTES];
        (void)snprintf(name, sizeof name, "%s:%s", function->domain ? function->domain : "",
                       function->name ? function->name : "");
        define_kept(onnx, WC_SCOPE_FUNCTION, name, strlen(name), function);
    }
    const Onnx__GraphProto *proto = model->graph;
    for (size_t i = 0; i < proto->n_value_info + proto->n_output; i++) {
        const Onnx__ValueInfoProto *value =
            i < proto->n_value_info ? proto->value_info[i] : proto->output[i - proto->n_value_info];
        wc_onnx_define(onnx, (wc_onnx_name){value->name, WC_SCOPE_DECLARED, 0, value});
    }
    for (size_t i = 0; i < model->n_opset_import; i++) {
        const char *domain = model->opset_import[i]->domain;
        if (!domain || !*domain || strcmp(domain, "ai.onnx") == 0)
            onnx->opset = model->opset_import[i]->version;
    }
}

static wc_status import_model(wc_onnx *onnx, const Onnx__ModelProto *model, wc_error *err)
{
    const Onnx__GraphProto *proto = model->graph;
    if (!proto || !proto->n_output || !model->n_opset_import)
        return wc_fail(err, WC_ERR_INPUT, "the ONNX file is truncated or damaged: it has no %s",
                       proto && proto->n_output ? "operator set" : "graph with an output");
    /* Tensor 0 stands in for every tensor that cannot be made. */
    (void)wc_onnx_new_tensor(onnx, (wc_shape){0}, ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT, WC_CONSTANT);
    define_names(onnx, model);
    wc_status status = wc_graph_check(onnx->graph, err);
    status = status ? status : import_initializers(onnx, proto, 0, err);
    status = status ? status : wc_onnx_bind_inputs(onnx, proto, err);
    status = status ? status : import_nodes(onnx, proto->node, proto->n_node, (place){0}, err);
    for (size_t i = 0; !status && i < proto->n_output; i++) {
        uint32_t tensor = 0;
        status = find_value(onnx, 0, proto->output[i]->name, &tensor, err);
        if (!status && tensor != WC_NONE)
            wc_graph_mark_result(onnx->graph, tensor);
    }
    if (status && onnx->file_batch)
        wc_error_locate(err, "exported for a batch of %" PRId64 " only", onnx->file_batch);
    return status;
}

wc_status wc_onnx_to_graph(const char *data, size_t length, const wc_onnx_choices *choices, wc_graph *graph,
                           wc_onnx_sizes *sizes, wc_error *err)
{
    Onnx__ModelProto *model = NULL;
    wc_status status = wc_onnx_unpack(data, length, &model, err);
    if (status)
        return status;
    wc_onnx onnx = {.graph = graph, .choices = choices};
    status = import_model(&onnx, model, err);
    if (!status) {
        wc_graph_prune(graph);
        *sizes = onnx.sizes;
    }
    for (size_t i = 0; i < onnx.value_capacity; i++)
        free(onnx.values[i].data);
    free(onnx.values);
    free(onnx.names);
    onnx__model_proto__free_unpacked(model, NULL);
    return status;
}

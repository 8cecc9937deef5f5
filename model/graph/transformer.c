/* Without fusion, the operators are those that Hugging Face's transformers runs; with it, those of a serving
 * engine. Layers are shared out as in Megatron-LM: by heads and by the MLP's columns. */
#include "model/graph/transformer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/numeric.h"

#define INPUTS(...) (const uint32_t[]){__VA_ARGS__}, WC_COUNT(((const uint32_t[]){__VA_ARGS__}))

typedef struct {
    const wc_transformer *model;
    const wc_transformer_pass *pass;
    const wc_execution *execution;
    wc_graph *graph;
    const char *stack, *block; /* the start of its layers' names */
    double copies;
    wc_dtype dtype; /* of activations */
} builder;

static wc_shape shape_of(const builder *b, uint32_t tensor)
{
    return b->graph->tensors[tensor].shape;
}

static wc_shape with_last(wc_shape shape, int64_t size)
{
    shape.size[shape.rank ? shape.rank - 1 : 0] = size;
    return shape;
}

static int64_t last_size(const builder *b, uint32_t tensor)
{
    const wc_shape shape = shape_of(b, tensor);
    return shape.rank ? shape.size[shape.rank - 1] : 1;
}

static int64_t share_of(const wc_execution *execution, int64_t size)
{
    return (size + execution->tensor_parallel - 1) / execution->tensor_parallel;
}

static bool is_fused(const builder *b)
{
    return b->execution->fusion == WC_FUSION_TYPICAL;
}

static uint32_t add(builder *b, wc_node node, const uint32_t *inputs, size_t count, wc_shape shape)
{
    char name[96];
    (void)snprintf(name, sizeof name, "%s%s%s", b->stack, b->block, node.name ? node.name : "");
    node.name = name;
    node.copies = b->copies;
    node.steps = (double)b->pass->steps;
    return wc_graph_add(b->graph, node, inputs, count, shape, b->dtype);
}

static uint32_t stored(builder *b, wc_shape shape, wc_tensor_role role)
{
    return wc_graph_add_tensor(b->graph, shape, b->dtype, role);
}

static uint32_t typed(builder *b, uint32_t tensor, wc_dtype dtype)
{
    b->graph->tensors[tensor].dtype = dtype;
    return tensor;
}

static uint32_t map(builder *b, const char *name, const char *label, wc_map function, const uint32_t *inputs,
                    size_t count)
{
    const wc_node node = {.op = WC_OP_MAP, .name = name, .label = label, .map = function};
    return add(b, node, inputs, count, shape_of(b, inputs[0]));
}

static uint32_t view(builder *b, wc_op op, uint32_t input, wc_shape shape)
{
    return add(b, (wc_node){.op = op, .name = "view", .label = "Reshape"}, &input, 1, shape);
}

/* Between batch x tokens x heads x size and batch x heads x tokens x size. */
static uint32_t swap_heads(builder *b, uint32_t input)
{
    const wc_shape from = shape_of(b, input);
    const wc_node node = {.op = WC_OP_PERMUTE, .label = "Transpose", .order = {0, 2, 1, 3}};
    return add(b, node, &input, 1, WC_SHAPE(from.size[0], from.size[2], from.size[1], from.size[3]));
}

static wc_node *node_of(builder *b, uint32_t tensor)
{
    const uint32_t producer = b->graph->tensors[tensor].producer;
    return producer == WC_NONE ? NULL : &b->graph->nodes[producer];
}

typedef enum { WHOLE, COLUMNS, FIRST_COLUMNS, ROWS } sharing;

/* `input` may have a leading axis of experts, each with weights of its own. */
static uint32_t linear(builder *b, const char *name, uint32_t input, int64_t outputs, bool has_bias,
                       sharing how, int64_t experts)
{
    const wc_shape from = shape_of(b, input);
    const int64_t depth = last_size(b, input);
    if (wc_dtype_bytes(b->pass->dtype) == 1)
        input = typed(b, map(b, name, "Quantize", WC_MAP_CAST, &input, 1), b->pass->dtype);
    const wc_shape matrix = experts ? WC_SHAPE(from.size[0], outputs, depth) : WC_SHAPE(outputs, depth);
    const uint32_t weight = typed(b, stored(b, matrix, WC_WEIGHT), b->pass->dtype);
    if (experts)
        b->graph->tensors[weight].stored_share = (double)experts / (double)from.size[0];
    const uint32_t inputs[] = {input, weight, has_bias ? stored(b, WC_SHAPE(outputs), WC_WEIGHT) : 0};
    const bool is_shared = b->execution->tensor_parallel > 1;
    const wc_node node = {.op = WC_OP_MATMUL,
                          .name = name,
                          .label = "Linear",
                          .exchange = is_shared && how == ROWS ? WC_ALL_REDUCE : WC_NO_EXCHANGE,
                          .reduces_gradient = is_shared && how == FIRST_COLUMNS,
                          .matmul = {false, true}};
    return add(b, node, inputs, has_bias ? 3 : 2, with_last(from, outputs));
}

static uint32_t norm(builder *b, const char *name, uint32_t input)
{
    const wc_shape shape = shape_of(b, input), row = WC_SHAPE(last_size(b, input));
    const uint32_t scale = stored(b, row, WC_WEIGHT);
    wc_node node = {
        .op = WC_OP_LAYER_NORM, .name = name, .label = "LayerNorm", .axes = {shape.rank - 1, shape.rank}};
    if (!b->model->has_rms_norm)
        return add(b, node, INPUTS(input, scale, stored(b, row, WC_WEIGHT)), shape);
    node.op = WC_OP_RMS_NORM;
    node.label = "RMSNorm";
    if (is_fused(b))
        return add(b, node, INPUTS(input, scale), shape);
    /* Spelt out, and in f32. */
    const wc_dtype dtype = b->dtype;
    const bool widens = wc_dtype_bytes(dtype) < 4;
    b->dtype = widens ? WC_F32 : dtype;
    const uint32_t wide = widens ? map(b, name, node.label, WC_MAP_CAST, &input, 1) : input;
    node.op = WC_OP_REDUCE;
    uint32_t mean =
        add(b, node, INPUTS(map(b, name, node.label, WC_MAP_POWER, &wide, 1)), with_last(shape, 1));
    mean = map(b, name, node.label, WC_MAP_ADD, &mean, 1);
    mean = map(b, name, node.label, WC_MAP_ROOT, &mean, 1);
    uint32_t result = map(b, name, node.label, WC_MAP_MULTIPLY, INPUTS(wide, mean));
    b->dtype = dtype;
    result = widens ? map(b, name, node.label, WC_MAP_CAST, &result, 1) : result;
    return map(b, name, node.label, WC_MAP_MULTIPLY, INPUTS(result, scale));
}

static uint32_t rotate(builder *b, uint32_t input)
{
    const wc_shape shape = shape_of(b, input), half = with_last(shape, (shape.size[3] + 1) / 2);
    const uint32_t angles = stored(b, WC_SHAPE(shape.size[2], shape.size[3]), WC_CONSTANT);
    const uint32_t straight = map(b, "rotary", "Rotary", WC_MAP_MULTIPLY, INPUTS(input, angles));
    if (is_fused(b))
        return straight;
    const uint32_t negated =
        map(b, "rotary", "Rotary", WC_MAP_CHEAP, INPUTS(view(b, WC_OP_SLICE, input, half)));
    const wc_node join = {.op = WC_OP_CONCAT, .name = "rotary", .label = "Rotary", .axes = {3, 4}};
    uint32_t turned = add(b, join, INPUTS(negated, view(b, WC_OP_SLICE, input, half)), shape);
    turned = map(b, "rotary", "Rotary", WC_MAP_MULTIPLY, INPUTS(turned, angles));
    return map(b, "rotary", "Rotary", WC_MAP_ADD, INPUTS(straight, turned));
}

static uint32_t split_heads(builder *b, uint32_t input, bool is_positioned)
{
    const wc_shape from = shape_of(b, input);
    const int64_t size = b->model->head_size;
    uint32_t heads =
        view(b, WC_OP_RESHAPE, input, WC_SHAPE(from.size[0], from.size[1], from.size[2] / size, size));
    if (is_positioned && b->model->has_head_norms)
        heads = norm(b, "head_norm", heads);
    heads = swap_heads(b, heads);
    return is_positioned && b->model->has_rotary ? rotate(b, heads) : heads;
}

static uint32_t cache_of(builder *b, int64_t tokens)
{
    const wc_shape shape =
        WC_SHAPE(b->pass->batch, share_of(b->execution, b->model->kv_heads), tokens, b->model->head_size);
    const uint32_t cache = stored(b, shape, WC_ACTIVATION);
    b->graph->tensors[cache].is_cache = true;
    return cache;
}

static uint32_t through_cache(builder *b, uint32_t fresh, int64_t tokens)
{
    const wc_node node = {.op = WC_OP_COPY, .name = "kv_cache", .label = "Copy"};
    const uint32_t written = add(b, node, &fresh, 1, shape_of(b, fresh));
    b->graph->tensors[written].is_cache = true;
    wc_graph_mark_result(b->graph, written);
    return cache_of(b, tokens);
}

/* `seen` is the number of keys that a query reads at most. */
static uint32_t attend(builder *b, const uint32_t qkv[3], int64_t seen, bool is_causal)
{
    const wc_shape queries = shape_of(b, qkv[0]), keys = shape_of(b, qkv[1]);
    if (b->execution->fuses_attention) {
        /* A short window's band has no triangle to skip. */
        const bool is_band = 2 * seen <= queries.size[2];
        const wc_node node = {.op = WC_OP_ATTENTION,
                              .name = "scores",
                              .label = "Attention",
                              .attention = {queries.size[0], queries.size[1], keys.size[1], queries.size[2],
                                            is_band || queries.size[2] == 1 ? seen : keys.size[2],
                                            queries.size[3], is_causal && !is_band}};
        return add(b, node, qkv, 3, queries);
    }
    const wc_shape grouped = WC_SHAPE(queries.size[0], keys.size[1],
                                      queries.size[1] / keys.size[1] * queries.size[2], queries.size[3]);
    const wc_shape square = with_last(grouped, keys.size[2]);
    wc_node product = {.op = WC_OP_MATMUL, .name = "scores", .label = "MatMul", .matmul = {false, true}};
    uint32_t scores = add(b, product, INPUTS(view(b, WC_OP_RESHAPE, qkv[0], grouped), qkv[1]), square);
    scores = map(b, "scale", "Mul", WC_MAP_CHEAP, &scores, 1);
    scores =
        map(b, "mask", "Add", WC_MAP_ADD, INPUTS(scores, stored(b, WC_SHAPE(keys.size[2]), WC_CONSTANT)));
    const wc_node softmax = {.op = WC_OP_SOFTMAX, .name = "softmax", .label = "Softmax", .axes = {3, 4}};
    scores = add(b, softmax, &scores, 1, square);
    product.name = "context";
    product.matmul.trans_right = false;
    return view(b, WC_OP_RESHAPE, add(b, product, INPUTS(scores, qkv[2]), grouped), queries);
}

/* The projections of `input` from `first` up to `end`, of queries, keys and values. */
static void project(builder *b, uint32_t input, size_t first, size_t end, uint32_t qkv[3])
{
    static const char *const names[] = {"q_proj", "k_proj", "v_proj"};
    const wc_transformer *model = b->model;
    const int64_t kv_width = share_of(b->execution, model->kv_heads) * model->head_size;
    const int64_t widths[] = {share_of(b->execution, model->heads) * model->head_size, kv_width, kv_width};
    const bool is_packed = end - first == 3 && (model->packs_projections || is_fused(b));
    const uint32_t packed = is_packed ? linear(b, "qkv_proj", input, widths[0] + 2 * kv_width,
                                               model->has_qkv_bias, FIRST_COLUMNS, 0)
                                      : 0;
    for (size_t i = first; i < end; i++) {
        qkv[i] = is_packed ? view(b, WC_OP_SLICE, packed, with_last(shape_of(b, packed), widths[i]))
                           : linear(b, names[i], input, widths[i], model->has_qkv_bias,
                                    i == first ? FIRST_COLUMNS : COLUMNS, 0);
        qkv[i] = split_heads(b, qkv[i], i < 2);
    }
}

static uint32_t close_block(builder *b, uint32_t input, uint32_t result)
{
    if (b->model->norms_per_layer == 4)
        result = norm(b, "post_norm", result);
    return map(b, "residual", "Add", WC_MAP_ADD, INPUTS(result, input));
}

typedef enum { BIDIRECTIONAL, CAUSAL, CROSS } attention_form;

/* `source` is the encoder's output, for cross-attention. */
static uint32_t attention_block(builder *b, uint32_t input, attention_form form, int64_t window,
                                uint32_t source)
{
    const wc_transformer_pass *pass = b->pass;
    const wc_shape shape = shape_of(b, input);
    const int64_t tokens = form == CAUSAL ? pass->keys : pass->source;
    const int64_t seen = window && window < tokens ? window : tokens;
    const bool is_cached = pass->kind != WC_PASS_WHOLE && form != BIDIRECTIONAL;
    const bool is_known = form == CROSS && pass->kind == WC_PASS_DECODE;
    uint32_t qkv[3] = {0};
    project(b, norm(b, "norm", input), 0, form == CROSS ? 1 : 3, qkv);
    if (form == CROSS && !is_known)
        project(b, source, 1, 3, qkv);
    for (size_t i = 1; i < 3 && is_cached; i++)
        qkv[i] =
            is_known ? cache_of(b, tokens) : through_cache(b, qkv[i], shape.size[1] == 1 ? seen : tokens);
    const uint32_t heads = swap_heads(b, attend(b, qkv, seen, form == CAUSAL));
    const int64_t width = share_of(b->execution, b->model->heads) * b->model->head_size;
    const uint32_t merged = view(b, WC_OP_RESHAPE, heads, with_last(shape, width));
    return close_block(b, input, linear(b, "o_proj", merged, b->model->hidden, b->model->has_bias, ROWS, 0));
}

static uint32_t mlp(builder *b, uint32_t input, int64_t intermediate, int64_t experts)
{
    const wc_transformer *model = b->model;
    const int64_t width = share_of(b->execution, intermediate);
    const bool is_packed = model->has_gate && (model->packs_projections || is_fused(b) || experts);
    const uint32_t first =
        linear(b,
               is_packed         ? "gate_up_proj"
               : model->has_gate ? "gate_proj"
                                 : "up_proj",
               input, is_packed ? 2 * width : width, model->has_bias, FIRST_COLUMNS, experts);
    const wc_shape shape = with_last(shape_of(b, first), width);
    const char *label = model->activation == WC_MAP_SILU   ? "Silu"
                        : model->activation == WC_MAP_RELU ? "Relu"
                                                           : "Gelu";
    uint32_t hidden = is_packed ? view(b, WC_OP_SLICE, first, shape) : first;
    hidden = map(b, "activation", label, model->activation, &hidden, 1);
    if (model->has_gate) {
        const uint32_t up = is_packed ? view(b, WC_OP_SLICE, first, shape)
                                      : linear(b, "up_proj", input, width, model->has_bias, COLUMNS, experts);
        hidden = map(b, "gate", "Mul", WC_MAP_MULTIPLY, INPUTS(hidden, up));
    }
    return linear(b, "down_proj", hidden, model->hidden, model->has_bias, ROWS, experts);
}

/* Tokens choose experts evenly and independently. Those that are chosen run as one batch of GEMMs. */
static uint32_t mixture(builder *b, uint32_t input)
{
    const wc_transformer *model = b->model;
    const wc_shape shape = shape_of(b, input);
    const double tokens = wc_shape_span(&shape, 0, 2), chosen = (double)model->experts_per_token;
    const double idle_share = pow(1 - chosen / (double)model->experts, tokens);
    const double busy = wc_max(round((double)model->experts * (1 - idle_share)), chosen);
    uint32_t scores = linear(b, "router", input, model->experts, false, WHOLE, 0);
    wc_node node = {.op = WC_OP_SOFTMAX, .name = "router", .label = "Softmax", .axes = {2, 3}};
    scores = add(b, node, &scores, 1, shape_of(b, scores));
    node = (wc_node){.op = WC_OP_REDUCE, .name = "router", .label = "TopK", .axes = {2, 3}};
    scores = add(b, node, &scores, 1, with_last(shape, 1));
    node = (wc_node){.op = WC_OP_GATHER, .name = "dispatch", .label = "Gather", .axes = {0, 2}};
    const wc_shape dealt =
        WC_SHAPE((int64_t)busy, (int64_t)wc_max(round(tokens * chosen / busy), 1), model->hidden);
    uint32_t result =
        mlp(b, add(b, node, INPUTS(input, scores), dealt), model->expert_intermediate, model->experts);
    /* The devices sum their parts after the experts' have been combined. */
    wc_node *down = node_of(b, result);
    node = (wc_node){.op = WC_OP_GATHER, .name = "combine", .label = "Gather", .axes = {0, 2}};
    const wc_exchange exchange = down ? down->exchange : WC_NO_EXCHANGE;
    if (down)
        down->exchange = WC_NO_EXCHANGE;
    result = add(b, node, &result, 1, WC_SHAPE(shape.size[0], shape.size[1], (int64_t)chosen, model->hidden));
    node = (wc_node){.op = WC_OP_REDUCE, .name = "combine", .label = "Sum", .axes = {2, 3}};
    node.exchange = model->shared_intermediate ? WC_NO_EXCHANGE : exchange;
    result = add(b, node, &result, 1, shape);
    if (!model->shared_intermediate)
        return result;
    b->block = "shared_expert.";
    return map(b, "sum", "Add", WC_MAP_ADD, INPUTS(result, mlp(b, input, model->shared_intermediate, 0)));
}

static bool begin_block(builder *b, const char *block, int64_t copies)
{
    b->block = block;
    b->copies = (double)copies;
    return copies > 0;
}

/* Equal blocks are built once, with their count. */
static uint32_t stack(builder *b, uint32_t x, int64_t layers, attention_form form, uint32_t source)
{
    const wc_transformer *model = b->model;
    const int64_t tokens = form == CAUSAL ? b->pass->keys : b->pass->source;
    const int64_t windowed = model->window && model->window < tokens ? model->window_layers : 0;
    if (begin_block(b, "attention.", layers - windowed))
        x = attention_block(b, x, form, 0, 0);
    if (begin_block(b, "window_attention.", windowed))
        x = attention_block(b, x, form, model->window, 0);
    if (begin_block(b, "cross_attention.", form == CAUSAL && model->encoder_layers ? layers : 0))
        x = attention_block(b, x, CROSS, 0, source);
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        if (!begin_block(b, is_sparse ? "experts." : "mlp.",
                         is_sparse ? model->expert_layers : layers - model->expert_layers))
            continue;
        const uint32_t normed = model->norms_per_layer > 1 ? norm(b, "norm", x) : x;
        x = close_block(b, x, is_sparse ? mixture(b, normed) : mlp(b, normed, model->intermediate, 0));
    }
    begin_block(b, "", 1);
    return norm(b, "final_norm", x);
}

static uint32_t embed(builder *b, int64_t tokens, bool is_second)
{
    const wc_transformer *model = b->model;
    const wc_shape shape = WC_SHAPE(b->pass->batch, tokens, model->hidden);
    const uint32_t ids = typed(b, stored(b, WC_SHAPE(b->pass->batch, tokens), WC_ACTIVATION), WC_F64);
    wc_node lookup = {.op = WC_OP_GATHER, .name = "embedding", .label = "Gather", .axes = {0, 1}};
    uint32_t x;
    if (model->patch_elements) {
        x = stored(b, with_last(shape, model->patch_elements), WC_ACTIVATION);
        x = linear(b, "patch_embedding", x, model->hidden, true, WHOLE, 0);
    } else {
        const uint32_t table =
            stored(b, WC_SHAPE(share_of(b->execution, model->vocabulary), model->hidden), WC_WEIGHT);
        b->graph->tensors[table].is_shared = is_second;
        lookup.exchange = b->execution->tensor_parallel > 1 ? WC_ALL_REDUCE : WC_NO_EXCHANGE;
        x = add(b, lookup, INPUTS(table, ids), shape);
    }
    if (!model->positions)
        return x;
    lookup = (wc_node){.op = WC_OP_GATHER, .name = "positions", .label = "Gather", .axes = {0, 1}};
    const uint32_t table = stored(b, WC_SHAPE(model->positions, model->hidden), WC_WEIGHT);
    const uint32_t places = add(b, lookup, INPUTS(table, ids), WC_SHAPE(1, tokens, model->hidden));
    return map(b, "positions", "Add", WC_MAP_ADD, INPUTS(x, places));
}

/* Generation needs the last token's logits only; training needs all, and their softmax for the loss. */
static uint32_t head(builder *b, uint32_t x)
{
    const wc_transformer *model = b->model;
    const bool is_whole = b->pass->kind == WC_PASS_WHOLE;
    if (!is_whole)
        x = view(b, WC_OP_SLICE, x, WC_SHAPE(b->pass->batch, 1, model->hidden));
    x = linear(b, "lm_head", x, share_of(b->execution, model->vocabulary), false, FIRST_COLUMNS, 0);
    wc_node *product = node_of(b, x);
    if (product)
        b->graph->tensors[wc_node_input(b->graph, product, 1)].is_shared = model->ties_embeddings;
    const wc_node node = {.op = is_whole ? WC_OP_SOFTMAX : WC_OP_REDUCE,
                          .name = is_whole ? "loss" : "sample",
                          .label = is_whole ? "Softmax" : "ArgMax",
                          .exchange =
                              !is_whole && b->execution->tensor_parallel > 1 ? WC_ALL_GATHER : WC_NO_EXCHANGE,
                          .axes = {2, 3}};
    return add(b, node, &x, 1, is_whole ? shape_of(b, x) : with_last(shape_of(b, x), 1));
}

static wc_dtype activation_dtype(const wc_transformer_pass *pass)
{
    return wc_dtype_bytes(pass->dtype) == 1 ? WC_F16 : pass->dtype;
}

wc_status wc_transformer_graph(const wc_transformer *model, const wc_transformer_pass *pass,
                               const wc_execution *execution, wc_graph *graph, wc_error *err)
{
    const int64_t devices = execution->tensor_parallel;
    if (model->heads % devices || (model->kv_heads % devices && devices % model->kv_heads))
        return wc_fail(err, WC_ERR_INPUT,
                       "tensor_parallel is %" PRId64 ", must divide the %" PRId64
                       " heads, and divide or be a multiple of the %" PRId64 " key-value heads",
                       devices, model->heads, model->kv_heads);
    builder b = {model, pass, execution, graph, "", "", 1, activation_dtype(pass)};
    /* Tensor 0 stands in for every tensor that cannot be made, so its shape must pass for any. */
    uint32_t x = stored(&b, WC_SHAPE(1, 1, 1, 1), WC_CONSTANT);
    if (graph->failure.status)
        return wc_graph_check(graph, err);
    const bool has_both = model->encoder_layers && model->decoder_layers;
    if (model->encoder_layers && pass->kind != WC_PASS_DECODE) {
        b.stack = has_both ? "encoder." : "";
        x = stack(&b, embed(&b, pass->source, false), model->encoder_layers, BIDIRECTIONAL, 0);
    }
    if (model->decoder_layers) {
        b.stack = has_both ? "decoder." : "";
        const uint32_t tokens = embed(&b, pass->queries, has_both && pass->kind != WC_PASS_DECODE);
        x = head(&b, stack(&b, tokens, model->decoder_layers, CAUSAL, x));
    }
    wc_graph_mark_result(graph, x);
    wc_graph_prune(graph);
    if (execution->fusion == WC_FUSION_TYPICAL)
        wc_graph_fuse(graph, execution->is_training);
    return wc_graph_check(graph, err);
}

double wc_transformer_cache_bytes(const wc_transformer *model, const wc_transformer_pass *pass,
                                  const wc_execution *execution)
{
    const double keys = (double)pass->keys, layers = (double)model->decoder_layers;
    const double forgotten = model->window ? wc_max(keys - (double)model->window, 0) : 0;
    const double tokens = layers * keys - (double)model->window_layers * forgotten +
                          (model->encoder_layers ? layers * (double)pass->source : 0);
    return 2 * (double)pass->batch * tokens * (double)share_of(execution, model->kv_heads) *
           (double)model->head_size * wc_dtype_bytes(activation_dtype(pass));
}

/* Patterns are matched backwards from their last node, which is then rewired; pruning removes the rest. */
#include "model/graph/rewrite.h"

enum { MOST_PATTERN_DEPTH = 8 };

static bool is_scalar(const wc_tensor *tensor)
{
    return tensor->role != WC_ACTIVATION && wc_shape_elements(&tensor->shape) == 1;
}

/* For a map of one activation and one stored operand: the former, with the latter in `stored`. */
static uint32_t split_operands(const wc_graph *graph, const wc_node *node, uint32_t *stored)
{
    if (node->input_count != 2)
        return WC_NONE;
    const size_t active = wc_node_operand(graph, node, 0)->role == WC_ACTIVATION ? 0 : 1;
    *stored = wc_node_input(graph, node, 1 - active);
    return graph->tensors[*stored].role == WC_ACTIVATION ? WC_NONE : wc_node_input(graph, node, active);
}

/* What `tensor` was before a constant multiplied it; itself if none did. */
static uint32_t unscaled(const wc_graph *graph, uint32_t tensor)
{
    const wc_node *node = wc_graph_map_source(graph, tensor, WC_MAP_MULTIPLY);
    uint32_t factor = 0;
    const uint32_t before = node ? split_operands(graph, node, &factor) : WC_NONE;
    return before != WC_NONE && is_scalar(&graph->tensors[factor]) ? before : tensor;
}

/* Whether `tensor` is a function of `origin` and constants alone. Collects its maps as bits. */
static bool follows_from(const wc_graph *graph, uint32_t tensor, uint32_t origin, int depth, unsigned *maps)
{
    if (tensor == origin || is_scalar(&graph->tensors[tensor]))
        return true;
    const wc_node *node = wc_graph_source(graph, tensor, WC_OP_MAP);
    if (!node || depth == MOST_PATTERN_DEPTH || node->input_count > 2)
        return false;
    *maps |= 1U << node->map;
    for (size_t i = 0; i < node->input_count; i++)
        if (!follows_from(graph, wc_node_input(graph, node, i), origin, depth + 1, maps))
            return false;
    return true;
}

/* x * gate(x) */
static void restore_gated_activation(wc_graph *graph, wc_node *node)
{
    for (size_t side = 0; side < 2; side++) {
        const uint32_t origin = unscaled(graph, wc_node_input(graph, node, side));
        unsigned maps = 0;
        if (graph->tensors[origin].role != WC_ACTIVATION ||
            !follows_from(graph, wc_node_input(graph, node, 1 - side), origin, 0, &maps))
            continue;
        if (maps & (1U << WC_MAP_ERF | 1U << WC_MAP_TANH))
            node->map = WC_MAP_GELU, node->label = maps & 1U << WC_MAP_SIGMOID ? "Mish" : "Gelu";
        else if (maps & 1U << WC_MAP_SIGMOID)
            node->map = WC_MAP_SILU, node->label = "Silu";
        else if (maps & 1U << WC_MAP_HARD_GATE)
            node->map = WC_MAP_RELU, node->label = "HardSwish";
        else
            continue;
        wc_graph_rewire(graph, node, &origin, 1);
        return;
    }
}

static uint32_t through(const wc_graph *graph, uint32_t tensor, wc_map map)
{
    const wc_node *node = wc_graph_map_source(graph, tensor, map);
    if (!node)
        return tensor;
    return wc_node_input(graph, node, node->input_count == 2 && is_scalar(wc_node_operand(graph, node, 0)));
}

/* d / sqrt(mean(d^2) + epsilon), where d is x - mean(x) for a layer norm and x for an RMS norm. Frameworks
 * have one kernel for the former; model code often spells the latter out, and so it runs. */
static void restore_norm(wc_graph *graph, wc_node *node, wc_fusion fusion)
{
    uint32_t input = wc_node_input(graph, node, 0);
    const uint32_t divisor =
        through(graph, through(graph, wc_node_input(graph, node, 1), WC_MAP_DIVIDE), WC_MAP_CHEAP);
    const uint32_t variance = through(graph, divisor, WC_MAP_ROOT);
    const wc_node *mean = wc_graph_source(graph, through(graph, variance, WC_MAP_ADD), WC_OP_REDUCE);
    if (variance == divisor || !mean)
        return;
    const uint32_t squares = wc_node_input(graph, mean, 0);
    if (squares == input || through(graph, squares, WC_MAP_POWER) != input)
        return;
    const wc_node *centre = wc_graph_map_source(graph, input, WC_MAP_SUBTRACT);
    const bool is_centred = centre && centre->input_count == 2 &&
                            wc_graph_source(graph, wc_node_input(graph, centre, 1), WC_OP_REDUCE);
    if (is_centred)
        input = wc_node_input(graph, centre, 0);
    if ((!is_centred && fusion == WC_FUSION_NONE) ||
        !wc_shape_equal(&graph->tensors[input].shape, &graph->tensors[node->output].shape))
        return;
    node->op = is_centred ? WC_OP_LAYER_NORM : WC_OP_RMS_NORM;
    node->label = is_centred ? "LayerNormalization" : "RMSNormalization";
    node->axes = mean->axes;
    wc_graph_rewire(graph, node, &input, 1);
}

/* A stored operand that belongs to the operator before: a bias, a norm's scale and shift, GELU's half. */
static void restore_trailing_operand(wc_graph *graph, wc_node *node)
{
    uint32_t stored = 0;
    const uint32_t active = split_operands(graph, node, &stored);
    if (active == WC_NONE || graph->tensors[active].producer == WC_NONE || graph->tensors[active].uses != 1 ||
        !wc_shape_equal(&graph->tensors[active].shape, &graph->tensors[node->output].shape))
        return;
    const wc_node *before = &graph->nodes[graph->tensors[active].producer];
    const wc_shape *shape = &graph->tensors[active].shape, *operand = &graph->tensors[stored].shape;
    const bool is_row =
        operand->rank == 1 && shape->rank > 0 && operand->size[0] == shape->size[shape->rank - 1];
    const bool is_sum = node->map == WC_MAP_ADD;
    const bool is_norm = before->op == WC_OP_LAYER_NORM || before->op == WC_OP_RMS_NORM;
    if ((before->op == WC_OP_MATMUL && before->input_count == 2 && is_sum && is_row) ||
        (is_norm && before->input_count == (is_sum ? 2 : 1) && is_row))
        wc_graph_merge(graph, before, node, stored);
    else if (before->op == WC_OP_MAP && before->map == WC_MAP_GELU && !is_sum &&
             is_scalar(&graph->tensors[stored]))
        wc_graph_merge(graph, before, node, WC_NONE);
}

/* Takes an operator's activations from before their dequantisation, if they all have one. */
static bool read_quantised(wc_graph *graph, wc_node *node)
{
    enum { MOST_OPERANDS = 64 };
    uint32_t inputs[MOST_OPERANDS] = {0};
    if (node->input_count > MOST_OPERANDS)
        return false;
    for (size_t i = 0; i < node->input_count; i++) {
        inputs[i] = wc_node_input(graph, node, i);
        const wc_node *source = wc_graph_map_source(graph, inputs[i], WC_MAP_DEQUANTISE);
        if (source &&
            wc_shape_equal(&wc_node_operand(graph, source, 0)->shape, &graph->tensors[inputs[i]].shape))
            inputs[i] = wc_node_input(graph, source, 0);
        else if (graph->tensors[inputs[i]].role == WC_ACTIVATION)
            return false;
    }
    if (wc_node_multiplies(node) && wc_dtype_bytes(graph->tensors[inputs[1]].dtype) > 1)
        return false;
    wc_graph_rewire(graph, node, inputs, node->input_count);
    return true;
}

static void restore_quantised(wc_graph *graph, wc_node *quantise)
{
    const wc_tensor *input = wc_node_operand(graph, quantise, 0);
    if (input->producer == WC_NONE || input->uses != 1 ||
        !wc_shape_equal(&input->shape, &graph->tensors[quantise->output].shape))
        return;
    wc_node *before = &graph->nodes[input->producer];
    if (wc_node_multiplies(before) ? wc_dtype_bytes(wc_node_operand(graph, before, 0)->dtype) == 1
                                   : before->input_count > 0 && read_quantised(graph, before))
        wc_graph_merge(graph, before, quantise, WC_NONE);
}

void wc_graph_restore_operators(wc_graph *graph, wc_fusion fusion)
{
    for (size_t i = 0; i < graph->node_count; i++) {
        wc_node *node = &graph->nodes[i];
        if (wc_node_multiplies(node))
            (void)read_quantised(graph, node);
        if (node->op == WC_OP_MAP && node->map == WC_MAP_QUANTISE)
            restore_quantised(graph, node);
        else if (node->op == WC_OP_MAP && node->input_count == 2 && node->map == WC_MAP_MULTIPLY)
            restore_gated_activation(graph, node);
        if (node->op == WC_OP_MAP && node->input_count == 2 &&
            (node->map == WC_MAP_MULTIPLY || node->map == WC_MAP_DIVIDE))
            restore_norm(graph, node, fusion);
        if (node->op == WC_OP_MAP && (node->map == WC_MAP_MULTIPLY || node->map == WC_MAP_ADD))
            restore_trailing_operand(graph, node);
    }
    wc_graph_prune(graph);
}

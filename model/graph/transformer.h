/* The graph of a transformer, from its sizes. */
#ifndef WC_MODEL_GRAPH_TRANSFORMER_H
#define WC_MODEL_GRAPH_TRANSFORMER_H

#include "model/graph/layers.h"

typedef struct {
    int64_t encoder_layers, decoder_layers; /* either may be 0 */
    int64_t hidden, heads, kv_heads, head_size, intermediate, vocabulary;
    int64_t positions;             /* rows of a learned table of positions; 0: none */
    int64_t patch_elements;        /* of an image's patch, which takes the place of a token; 0 for text */
    int64_t window, window_layers; /* of sliding-window attention */
    int64_t experts, experts_per_token, expert_intermediate, shared_intermediate, expert_layers;
    int64_t norms_per_layer; /* 2; 1 where attention and MLP share one; 4 with a norm after each too */
    wc_map activation;
    bool has_rms_norm, has_gate, has_rotary, has_head_norms;
    bool has_qkv_bias, has_bias; /* the latter: of every other linear layer */
    bool packs_projections;      /* queries, keys and values come from one GEMM, as do gate and up */
    bool ties_embeddings;
} wc_transformer;

typedef enum {
    WC_PASS_WHOLE,   /* every token through every layer, with no cache: an encoder, or training */
    WC_PASS_PREFILL, /* fills the cache, and predicts one token */
    WC_PASS_DECODE,
} wc_transformer_pass_kind;

typedef struct {
    wc_transformer_pass_kind kind;
    wc_dtype dtype; /* with i8 or f8, only the linear layers have it; the rest is f16 */
    int64_t batch;
    int64_t source;  /* tokens that an encoder reads */
    int64_t queries; /* tokens that pass through the decoder */
    int64_t keys;    /* tokens that they attend to, themselves included */
    int64_t steps;   /* how often the pass runs */
} wc_transformer_pass;

/* The share of one of execution->tensor_parallel devices. */
wc_status wc_transformer_graph(const wc_transformer *model, const wc_transformer_pass *pass,
                               const wc_execution *execution, wc_graph *graph, wc_error *err);

/* One device's keys and values, once the decoder has seen pass->keys tokens. */
double wc_transformer_cache_bytes(const wc_transformer *model, const wc_transformer_pass *pass,
                                  const wc_execution *execution);

#endif

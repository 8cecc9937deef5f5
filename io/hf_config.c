#include "io/hf_config.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

enum { MOST_CONFIG_MIB = 16, MOST_SIZE = 1 << 24, MOST_KEY_BYTES = 48, REQUIRED = -1 };

/* What a family's code does, whatever its config says. */
enum {
    RMS = 1 << 0,
    GATE = 1 << 1,
    ROTARY = 1 << 2,
    LEARNED = 1 << 3, /* positions */
    BIAS = 1 << 4,
    QKV_BIAS = 1 << 5,
    PACKED = 1 << 6,
    HEAD_NORMS = 1 << 7,
    ONE_NORM = 1 << 8,
    FOUR_NORMS = 1 << 9,
    TIED = 1 << 10, /* unless the config says otherwise */
    EXPERTS = 1 << 11,
    ENCODER = 1 << 12,
    BOTH_STACKS = 1 << 13,
    IMAGES = 1 << 14,
    LLAMA = RMS | GATE | ROTARY,
};

static const struct {
    const char *types;
    unsigned traits;
    int64_t full_every; /* with a sliding window, one layer in so many sees everything; 0: none does */
} families[] = {
    {"llama mistral ministral granite minicpm Yi", LLAMA, 0},
    {"smollm3", LLAMA | TIED, 0},
    {"phi3 internlm2 baichuan", LLAMA | PACKED, 0},
    {"qwen2 qwen2_vl_text qwen2_5_vl_text", LLAMA | QKV_BIAS, 0},
    {"qwen3 olmo2", LLAMA | HEAD_NORMS, 0},
    {"gemma", LLAMA | TIED, 0},
    {"gemma2", LLAMA | TIED | FOUR_NORMS, 2},
    {"gemma3_text", LLAMA | TIED | FOUR_NORMS | HEAD_NORMS, 6},
    {"olmo stablelm", GATE | ROTARY, 0},
    {"cohere", GATE | ROTARY | ONE_NORM | TIED, 0},
    {"mixtral phimoe granitemoe", LLAMA | EXPERTS, 0},
    {"qwen2_moe", LLAMA | EXPERTS | QKV_BIAS, 0},
    {"qwen3_moe olmoe", LLAMA | EXPERTS | HEAD_NORMS, 0},
    {"gpt_oss", LLAMA | EXPERTS | QKV_BIAS, 2},
    {"gpt2 gpt_bigcode", LEARNED | BIAS | PACKED | TIED, 0},
    {"opt gpt_neo", LEARNED | BIAS | TIED, 0},
    {"gpt_neox", ROTARY | BIAS | PACKED, 0},
    {"gptj phi codegen", ROTARY | BIAS | ONE_NORM, 0},
    {"starcoder2", ROTARY | BIAS | TIED, 0},
    {"falcon", ROTARY | PACKED | ONE_NORM | TIED, 0},
    {"bloom", BIAS | PACKED | TIED, 0},
    {"mpt", PACKED | TIED, 0},
    {"bert roberta xlm-roberta camembert distilbert electra mpnet ernie", ENCODER | LEARNED | BIAS, 0},
    {"vit deit dinov2 beit", ENCODER | IMAGES | LEARNED | BIAS, 0},
    {"t5 mt5", BOTH_STACKS | RMS | TIED, 0},
    {"bart mbart marian pegasus", BOTH_STACKS | LEARNED | BIAS | TIED, 0},
};

/* Parts of keys that announce layers for which there is no model. */
static const struct {
    const char *part, *what;
} unmodelled[] = {
    {"kv_lora_rank", "latent attention"},   {"mamba", "state-space layers"},
    {"ssm_", "state-space layers"},         {"linear_conv", "linear attention"},
    {"attn_type_list", "linear attention"}, {"cross_attention_layers", "cross-attention to images"}};

typedef struct {
    const json_t *root;
    wc_error *err;
    wc_status status; /* the first failure */
} reading;

static bool is_listed(const char *list, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = list; *at; at += strcspn(at, " "), at += *at == ' ')
        if (strcspn(at, " ") == length && strncmp(at, word, length) == 0)
            return true;
    return false;
}

/* The first of `names` that is there and not null. */
static const json_t *find(const json_t *root, const char *names, char name[MOST_KEY_BYTES])
{
    for (const char *at = names; *at; at += strcspn(at, " "), at += *at == ' ') {
        (void)snprintf(name, MOST_KEY_BYTES, "%.*s", (int)strcspn(at, " "), at);
        const json_t *value = json_object_get(root, name);
        if (value && !json_is_null(value))
            return value;
    }
    (void)snprintf(name, MOST_KEY_BYTES, "%.*s", (int)strcspn(names, " "), names);
    return NULL;
}

/* 1 after a failure. A size whose fallback is 0 may be 0. */
static int64_t size_of(reading *from, const char *names, int64_t fallback)
{
    char name[MOST_KEY_BYTES], shown[64] = "";
    const json_t *value = find(from->root, names, name);
    const double number = json_number_value(value);
    if (!value && fallback != REQUIRED)
        return fallback;
    if (json_is_number(value) && number >= (fallback != 0) && number <= MOST_SIZE &&
        number == (double)(int64_t)number)
        return (int64_t)number;
    if (value && json_dumpb(value, shown, sizeof shown - 1, JSON_ENCODE_ANY) >= sizeof shown)
        (void)snprintf(shown, sizeof shown, "a list or text");
    if (!from->status && value)
        from->status = wc_fail(from->err, WC_ERR_INPUT, "%s is %s, must be a whole number from %d to %d",
                               name, shown, fallback != 0, MOST_SIZE);
    else if (!from->status)
        from->status = wc_fail(from->err, WC_ERR_INPUT, "the key '%s' is missing", name);
    return 1;
}

static bool flag_of(const reading *from, const char *names, bool fallback)
{
    char name[MOST_KEY_BYTES];
    const json_t *value = find(from->root, names, name);
    return json_is_boolean(value) ? json_is_true(value) : fallback;
}

static const char *text_of(const json_t *root, const char *names)
{
    char name[MOST_KEY_BYTES];
    const char *text = json_string_value(find(root, names, name));
    return text ? text : "";
}

/* A key, here or in a nested config, that holds `part` and is set to something. */
static const char *key_with(const json_t *object, const char *part, bool descends)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)object, key, value)
    {
        const bool is_off = json_is_null(value) || json_is_false(value) ||
                            (json_is_number(value) && json_number_value(value) == 0);
        const char *found = strstr(key, part) && !is_off ? key : NULL;
        if (!found && descends && json_is_object(value) && strstr(key, "config"))
            found = key_with(value, part, false);
        if (found)
            return found;
    }
    return NULL;
}

static wc_status find_family(const json_t *root, const wc_input *input, size_t *family, wc_error *err)
{
    const char *type = text_of(root, "model_type");
    for (size_t i = 0; i < WC_COUNT(unmodelled); i++) {
        const char *key = key_with(root, unmodelled[i].part, true);
        if (key)
            return wc_fail(err, WC_ERR_INPUT, "the key '%.80s' means %s, for which there is no model%s", key,
                           unmodelled[i].what,
                           key_with(root, "expert", true) ? "; its mixture of experts is not predicted" : "");
    }
    size_t found = 0;
    while (found < WC_COUNT(families) && !is_listed(families[found].types, type))
        found++;
    const bool is_known = found < WC_COUNT(families);
    const char *sparse = key_with(root, "experts", true);
    sparse = sparse ? sparse : key_with(root, "moe_", true);
    if (sparse && !(is_known && families[found].traits & EXPERTS))
        return wc_fail(
            err, WC_ERR_INPUT,
            "the key '%.80s' means a mixture of experts, and that of model_type '%.80s' has no model; "
            "mixtral, qwen2_moe, qwen3_moe, olmoe, phimoe, granitemoe and gpt_oss have",
            sparse, type);
    *family = is_known ? found : 0;
    if (is_known)
        return WC_OK;
    if (!json_object_get(root, "rms_norm_eps") && strcmp(text_of(root, "hidden_act"), "silu") != 0)
        return wc_fail(
            err, WC_ERR_INPUT,
            "model_type is '%.80s', which is no transformer that wavecast knows (such as bert, gpt2, "
            "llama, mixtral, t5 or vit); export the model to ONNX instead",
            type);
    wc_report(wc_options_reporter(input->options), WC_WARNING,
              "%s: model_type '%.80s' is not known; taking its layers to be Llama's", input->path, type);
    return WC_OK;
}

static void read_sizes(reading *from, unsigned traits, wc_hf_config *config)
{
    wc_transformer *model = &config->model;
    const int64_t layers =
        size_of(from, "encoder_layers num_hidden_layers n_layer n_layers num_layers", REQUIRED);
    model->encoder_layers = traits & (ENCODER | BOTH_STACKS) ? layers : 0;
    model->decoder_layers = traits & ENCODER ? 0 : size_of(from, "decoder_layers num_decoder_layers", layers);
    model->hidden = size_of(from, "hidden_size n_embd n_embed d_model dim", REQUIRED);
    model->heads =
        size_of(from, "num_attention_heads n_head n_heads num_heads encoder_attention_heads", REQUIRED);
    model->kv_heads = size_of(from, "num_key_value_heads num_kv_heads n_head_kv", model->heads);
    const char *type = text_of(from->root, "model_type");
    if (flag_of(from, "multi_query", is_listed("falcon gpt_bigcode", type)) &&
        !flag_of(from, "new_decoder_architecture", false))
        model->kv_heads = 1;
    const bool divides = model->hidden % model->heads == 0;
    model->head_size = size_of(from, "head_dim d_kv",
                               strncmp(type, "gemma", strlen("gemma")) == 0 ? 256
                               : divides                                    ? model->hidden / model->heads
                                                                            : REQUIRED);
    model->intermediate =
        size_of(from, "intermediate_size n_inner ffn_dim d_ff hidden_dim ffn_hidden_size encoder_ffn_dim",
                traits & GATE ? REQUIRED : model->hidden * size_of(from, "mlp_ratio expansion_ratio", 4));
    model->vocabulary = size_of(from, "vocab_size", traits & IMAGES ? 1 : REQUIRED);
    config->longest_sequence = size_of(from, "max_position_embeddings n_positions max_seq_len", 0);
    if (traits & IMAGES) {
        const int64_t patch = size_of(from, "patch_size", REQUIRED),
                      across = size_of(from, "image_size", REQUIRED) / patch;
        const int64_t channels = size_of(from, "num_channels", 3);
        model->patch_elements = patch * patch * (channels < 4096 ? channels : 4096);
        config->image_tokens = config->longest_sequence = across * across + 1;
    }
    model->positions = traits & LEARNED ? config->longest_sequence : 0;
    if (!from->status && model->heads % model->kv_heads)
        from->status = wc_fail(from->err, WC_ERR_INPUT,
                               "num_key_value_heads is %" PRId64 ", must divide the %" PRId64 " heads",
                               model->kv_heads, model->heads);
}

static void read_window(reading *from, int64_t full_every, wc_transformer *model)
{
    const json_t *types = json_object_get(from->root, "layer_types");
    const bool is_qwen = strncmp(text_of(from->root, "model_type"), "qwen", strlen("qwen")) == 0;
    if (!model->decoder_layers || !flag_of(from, "use_sliding_window", !is_qwen))
        return;
    model->window = size_of(from, "sliding_window", 0);
    full_every = size_of(from, "sliding_window_pattern", full_every);
    int64_t count = model->decoder_layers - (full_every ? model->decoder_layers / full_every : 0) -
                    size_of(from, "max_window_layers", 0);
    if (json_is_array(types)) {
        count = 0;
        for (size_t i = 0; i < json_array_size(types); i++) {
            const char *type = json_string_value(json_array_get(types, i));
            count += type && strcmp(type, "sliding_attention") == 0;
            if (!from->status && !(type && is_listed("sliding_attention full_attention", type)))
                from->status =
                    wc_fail(from->err, WC_ERR_INPUT, "layer_types holds '%.80s', for which there is no model",
                            type ? type : "");
        }
    }
    model->window_layers = !model->window || count < 0     ? 0
                           : count < model->decoder_layers ? count
                                                           : model->decoder_layers;
}

static void read_experts(reading *from, wc_transformer *model)
{
    model->experts = size_of(from, "num_local_experts num_experts", REQUIRED);
    model->experts_per_token = size_of(from, "num_experts_per_tok experts_per_token", REQUIRED);
    model->expert_intermediate = size_of(from, "moe_intermediate_size", model->intermediate);
    model->shared_intermediate = size_of(from, "shared_expert_intermediate_size", 0);
    const int64_t step = size_of(from, "decoder_sparse_step", 1);
    const json_t *dense = json_object_get(from->root, "mlp_only_layers");
    model->expert_layers = model->decoder_layers / step;
    for (size_t i = 0; i < json_array_size(dense) && model->expert_layers > 0; i++)
        model->expert_layers -= json_integer_value(json_array_get(dense, i)) % step == step - 1;
    if (!from->status && model->experts_per_token > model->experts)
        from->status = wc_fail(from->err, WC_ERR_INPUT,
                               "num_experts_per_tok is %" PRId64 ", must be at most the %" PRId64 " experts",
                               model->experts_per_token, model->experts);
}

static void read_traits(const reading *from, unsigned traits, wc_transformer *model)
{
    const char *activation =
        text_of(from->root, "hidden_activation hidden_act activation_function activation feed_forward_proj");
    if (!*activation)
        activation = traits & GATE ? "silu" : traits & RMS ? "relu" : "gelu";
    model->activation = strstr(activation, "gelu")   ? WC_MAP_GELU
                        : strstr(activation, "relu") ? WC_MAP_RELU
                                                     : WC_MAP_SILU;
    model->has_gate = traits & GATE || strstr(activation, "gated") || flag_of(from, "use_swiglu_ffn", false);
    model->has_rms_norm = traits & RMS;
    model->has_rotary = traits & ROTARY;
    model->has_head_norms = traits & HEAD_NORMS;
    model->has_bias = traits & BIAS;
    model->has_qkv_bias = traits & (BIAS | QKV_BIAS) || flag_of(from, "attention_bias", false);
    model->packs_projections = traits & PACKED;
    model->ties_embeddings = flag_of(from, "tie_word_embeddings", traits & TIED);
    model->norms_per_layer = traits & ONE_NORM ? 1 : traits & FOUR_NORMS ? 4 : 2;
}

static wc_status read_config(const json_t *root, const wc_input *input, wc_hf_config *config, wc_error *err)
{
    const wc_reporter *reporter = wc_options_reporter(input->options);
    const json_t *text = json_object_get(root, "text_config");
    reading from = {json_is_object(text) ? text : root, err, WC_OK};
    size_t family = 0;
    const wc_status status = find_family(from.root, input, &family, err);
    if (status)
        return status;
    if (from.root != root)
        wc_report(reporter, WC_WARNING, "%s: only the language model (text_config) is predicted",
                  input->path);
    if (json_is_object(json_object_get(root, "quantization_config")))
        wc_report(reporter, WC_WARNING,
                  "%s: quantization_config is left aside; dtype=i8 or dtype=f8 quantises the linear layers",
                  input->path);
    const char *dtype = text_of(root, "dtype torch_dtype");
    *config = (wc_hf_config){.dtype = strcmp(dtype, "bfloat16") == 0  ? WC_BF16
                                      : strcmp(dtype, "float16") == 0 ? WC_F16
                                                                      : WC_F32};
    read_traits(&from, families[family].traits, &config->model);
    read_sizes(&from, families[family].traits, config);
    read_window(&from, families[family].full_every, &config->model);
    if (families[family].traits & EXPERTS)
        read_experts(&from, &config->model);
    return from.status;
}

wc_status wc_hf_config_parse(const wc_input *input, wc_hf_config *config, wc_error *err)
{
    if (input->length >> 20 >= MOST_CONFIG_MIB)
        return wc_fail(err, WC_ERR_INPUT, "larger than the limit of %d MiB for a config.json",
                       MOST_CONFIG_MIB);
    json_error_t problem;
    json_t *root = json_loadb(input->data, input->length, 0, &problem);
    if (!root)
        return wc_fail(err, WC_ERR_INPUT, "line %d is not valid JSON: %s", problem.line, problem.text);
    const wc_status status = read_config(root, input, config, err);
    json_decref(root);
    return status;
}

/* A Hugging Face config.json as the sizes of a transformer. */
#ifndef WC_IO_HF_CONFIG_H
#define WC_IO_HF_CONFIG_H

#include "io/reader.h"
#include "model/graph/transformer.h"

typedef struct {
    wc_transformer model;
    wc_dtype dtype;
    int64_t longest_sequence; /* 0: not stated */
    int64_t image_tokens;     /* 0 for text */
} wc_hf_config;

wc_status wc_hf_config_parse(const wc_input *input, wc_hf_config *config, wc_error *err);

#endif

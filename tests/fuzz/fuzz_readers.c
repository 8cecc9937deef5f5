/* The libFuzzer target of every parser. WAVECAST_FUZZ names a line of io/readers.def, or is "yaml". Each
 * input goes to that reader, whether or not it would recognise it, and some also through recognition.
 */
#include <stdlib.h>
#include <string.h>

#include "io/reader.h"
#include "io/yaml_file.h"

/* A refusal must blame the input and name the file. */
static void check_outcome(wc_status status, const wc_error *err)
{
    if (status && (status != WC_ERR_INPUT || !strstr(err->message, "fuzzed"))) {
        fprintf(stderr, "status %d: %s\n", status, err->message);
        abort();
    }
}

static void read_as(const wc_reader *reader, const wc_input *input)
{
    wc_table *table = NULL;
    wc_error err = {0};
    check_outcome(reader ? wc_read_input_as(reader, input, &table, &err) : wc_read_input(input, &table, &err),
                  &err);
    wc_table_free(table);
}

static const wc_reader *find_reader(const char *name)
{
    for (const wc_reader *const *reader = wc_readers; *reader; reader++)
        if (strcmp((*reader)->name, name) == 0)
            return *reader;
    fprintf(stderr, "WAVECAST_FUZZ is '%s', must be yaml or a reader's name\n", name);
    abort();
}

/* A network's reader also fuses, differentiates and shares out its graph. */
static void read_network(const wc_reader *reader, wc_input input)
{
    static const char *const fields[][2] = {
        {"mode", "training"},     {"fusion", "typical"}, {"tensor_parallel", "2"}, {"batch", "3"},
        {"attention", "unfused"}, {"layout", "nhwc"},    {"batching", "vbatched"}};
    const uint64_t chosen = wc_hash(WC_HASH_SEED, input.data, input.length) >> 32;
    wc_options *options = wc_options_new();
    for (size_t i = 0; options && i < WC_COUNT(fields) - (reader->is_binary ? 0 : 2); i++)
        if (chosen >> i & 1)
            (void)wc_options_add_field(options, fields[i][0], fields[i][1], NULL);
    input.options = options;
    read_as(reader, &input);
    wc_options_free(options);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
    const char *name = getenv("WAVECAST_FUZZ");
    char *data = calloc(size_bytes + 1, 1);
    if (!data)
        return 0;
    memcpy(data, bytes, size_bytes);
    if (name && strcmp(name, "yaml") == 0) {
        wc_settings settings = {0};
        wc_error err = {0};
        check_outcome(wc_yaml_parse("fuzzed", data, size_bytes, &settings, &err), &err);
        wc_settings_free(&settings);
    } else {
        const wc_input input = {
            .path = "fuzzed", .data = data, .length = size_bytes, .is_listing = size_bytes % 2};
        read_as(find_reader(name ? name : ""), &input);
        if (name && (strcmp(name, "onnx") == 0 || strcmp(name, "hf_config") == 0))
            read_network(find_reader(name), input);
        if (size_bytes % 8 == 0)
            read_as(NULL, &input);
    }
    free(data);
    return 0;
}

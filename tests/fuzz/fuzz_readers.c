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
        if (size_bytes % 8 == 0)
            read_as(NULL, &input);
    }
    free(data);
    return 0;
}

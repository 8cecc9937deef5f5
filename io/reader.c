#include "io/reader.h"

#include "base/file.h"
#include "wavecast/wavecast.h"

#define MOST_INPUT_BYTES ((size_t)1 << 30)

/* Tried in order. CSV comes last, because almost any text is one. */
static const wc_reader *const readers[] = {
    &wc_csv_reader,
};

wc_status wc_read_input(const wc_input *input, wc_table **table, wc_error *err)
{
    for (size_t i = 0; i < WC_COUNT(readers); i++) {
        if (!readers[i]->recognises(input))
            continue;
        wc_table *rows = wc_table_new(input->path);
        if (!rows)
            return wc_fail_memory(err);
        return wc_table_finish(rows, readers[i]->read(input, rows, err), table, err);
    }
    return wc_fail(err, WC_ERR_INPUT, "%s: not in a format that wavecast reads", input->path);
}

wc_status wc_read(const char *path, const wc_options *options, wc_table **table, wc_error *err)
{
    wc_text content = {0};
    wc_status status = wc_file_read(path, MOST_INPUT_BYTES, &content, err);
    if (!status)
        status =
            wc_read_input(&(wc_input){path, wc_text_string(&content), content.length, options}, table, err);
    wc_text_free(&content);
    return status;
}

/* Input formats, each known by its content. A format is one file and one line in reader.c. */
#ifndef WC_IO_READER_H
#define WC_IO_READER_H

#include "base/options.h"
#include "base/table.h"

typedef struct {
    const char *path;
    const char *data; /* ends with a zero byte */
    size_t length;
    const wc_options *options; /* the command's key=value fields, and where warnings go */
} wc_input;

typedef struct {
    const char *name;
    bool (*recognises)(const wc_input *input);
    /* Fills an empty table, with the field names of the problem kinds as columns, and sets table->kind. */
    wc_status (*read)(const wc_input *input, wc_table *table, wc_error *err);
} wc_reader;

extern const wc_reader wc_csv_reader;

wc_status wc_read_input(const wc_input *input, wc_table **table, wc_error *err);

#endif

/* Input formats, each known by its content. A format is one file and one line in readers.def. */
#ifndef WC_IO_READER_H
#define WC_IO_READER_H

#include "base/options.h"
#include "base/table.h"

enum { WC_MOST_ROWS = 10000000 };

typedef struct {
    const char *path;
    const char *data; /* a zero byte follows it */
    size_t length;
    const wc_options *options; /* the command's key=value fields, and where warnings go */
    bool is_listing;           /* the rows are only shown, so those that no model takes stay in */
} wc_input;

typedef struct {
    const char *name;
    bool (*recognises)(const wc_input *input);
    /* Fills an empty table, with the field names of the problem kinds as columns, and sets table->kind. */
    wc_status (*read)(const wc_input *input, wc_table *table, wc_error *err);
    bool is_binary; /* gets the file's own bytes; the others get decoded text without zero bytes */
} wc_reader;

#define READER(name) extern const wc_reader wc_##name##_reader;
#include "io/readers.def"
#undef READER

/* In the order of readers.def, ending with NULL. */
extern const wc_reader *const wc_readers[];

wc_status wc_read_input(const wc_input *input, wc_table **table, wc_error *err);
/* The same with one reader, whether or not it recognises the input. */
wc_status wc_read_input_as(const wc_reader *reader, const wc_input *input, wc_table **table, wc_error *err);
/* Fills in the data of `input` from its path, and reads that. */
wc_status wc_read_file(wc_input input, wc_table **table, wc_error *err);

#endif

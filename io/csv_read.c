#include <csv.h>
#include <string.h>

#include "io/reader.h"

typedef struct {
    wc_table *table;
    size_t line, column;
    bool has_header;
    wc_status status;
    wc_error *err;
} csv_state;

static void on_cell(void *text, size_t length, void *user)
{
    csv_state *state = user;
    wc_table *table = state->table;
    const size_t column = state->column++;
    if (state->status)
        return;
    if (!state->has_header) {
        if (wc_table_ensure_column(table, length ? text : "") != column)
            state->status = wc_fail(state->err, WC_ERR_INPUT, "%s:%zu: the column '%s' is given twice",
                                    table->source, state->line, length ? (const char *)text : "");
        return;
    }
    if (column == 0)
        wc_table_set_line(table, wc_table_add_row(table), state->line);
    wc_table_set_cell(table, table->row_count - 1, column, length ? text : "", length);
}

static void on_row_end(int terminator, void *user)
{
    (void)terminator;
    csv_state *state = user;
    if (!state->status && state->column != state->table->column_count)
        state->status = wc_fail(state->err, WC_ERR_INPUT, "%s:%zu: %zu cells, but the header has %zu",
                                state->table->source, state->line, state->column, state->table->column_count);
    state->has_header = true;
    state->column = 0;
}

static bool recognises_csv(const wc_input *input)
{
    return !memchr(input->data, '\0', input->length);
}

static wc_status read_csv(const wc_input *input, wc_table *table, wc_error *err)
{
    struct csv_parser parser;
    if (csv_init(&parser, CSV_APPEND_NULL) != 0)
        return wc_fail_memory(err);
    csv_state state = {.table = table, .err = err};
    /* Fed a line at a time, so that each row knows its line. */
    for (const char *line = input->data; *line && !state.status;) {
        size_t length = strcspn(line, "\n");
        length += line[length] == '\n';
        state.line++;
        if (csv_parse(&parser, line, length, on_cell, on_row_end, &state) != length)
            state.status = wc_fail_memory(err);
        line += length;
    }
    csv_fini(&parser, on_cell, on_row_end, &state);
    csv_free(&parser);
    return state.status;
}

const wc_reader wc_csv_reader = {.name = "csv", .recognises = recognises_csv, .read = read_csv};

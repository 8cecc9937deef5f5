/* What the readers' tests share: reading a text or a seed file, and comparing rows. */
#ifndef WC_TESTS_IO_READING_H
#define WC_TESTS_IO_READING_H

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "io/log_lines.h"
#include "tests/support/test.h"

/* The outcome of the latest read. */
static struct {
    wc_table *table;
    wc_status status;
    wc_error err;
    wc_text messages;
} latest;

static inline void keep_message(void *user, wc_message_level level, const char *message)
{
    wc_text_printf(user, "%s: %s\n", level == WC_WARNING ? "warning" : "note", message);
}

static inline void read_bytes(const char *data, size_t length)
{
    wc_table_free(latest.table);
    wc_text_free(&latest.messages);
    memset(&latest, 0, sizeof latest);
    wc_options *options = wc_options_new();
    wc_options_on_message(options, keep_message, &latest.messages);
    const wc_input input = {.path = "in", .data = data, .length = length, .options = options};
    latest.status = wc_read_input(&input, &latest.table, &latest.err);
    wc_options_free(options);
}

static inline void read_text(const char *text)
{
    read_bytes(text, strlen(text));
}

/* Reads a file of tests/io/seeds/, with the first `old` in it replaced by `new` unless `old` is NULL. */
static inline void read_seed(const char *name, const char *old, const char *new)
{
    wc_text path = {0}, seed = {0}, changed = {0};
    wc_text_printf(&path, "tests/io/seeds/%s", name);
    CU_ASSERT_EQUAL(wc_file_read(path.data, 1 << 20, &seed, NULL), WC_OK);
    const char *text = wc_text_string(&seed), *place = old ? strstr(text, old) : NULL;
    CU_ASSERT(place || !old);
    if (place)
        wc_text_printf(&changed, "%.*s%s%s", (int)(place - text), text, new, place + strlen(old));
    read_text(place ? changed.data : text);
    wc_text_free(&path);
    wc_text_free(&seed);
    wc_text_free(&changed);
}

/* Compares the named columns of all rows with `expected`: spaces between cells, '|' between rows, '-' for
 * none. */
#define CHECK_ROWS(columns, expected) check_rows(columns, expected, __FILE__, __LINE__)
static inline void check_rows(const char *columns, const char *expected, const char *file, int line)
{
    if (!wc_check_ok(latest.status, &latest.err, file, line))
        return;
    char copy[512], *names[32];
    snprintf(copy, sizeof copy, "%s", columns);
    const size_t count = wc_split_words(copy, " ", names, WC_COUNT(names));
    wc_text rows = {0}, wanted = {0};
    for (size_t row = 0; row < latest.table->row_count; row++)
        for (size_t i = 0; i < count; i++) {
            const char *cell = wc_table_get(latest.table, row, names[i]);
            wc_text_printf(&rows, "%s%s", i ? " " : row ? "|" : "^", cell[0] ? cell : "-");
        }
    wc_text_printf(&rows, "$");
    wc_text_printf(&wanted, "^%s$", expected);
    wc_check_contains(rows.data, wanted.data, file, line);
    wc_text_free(&rows);
    wc_text_free(&wanted);
}

#define CHECK_SAID(part) CHECK_CONTAINS(wc_text_string(&latest.messages), part)
#define CHECK_READ_REFUSED(part)                                                                             \
    do {                                                                                                     \
        CU_ASSERT_EQUAL(latest.status, WC_ERR_INPUT);                                                        \
        CHECK_CONTAINS(latest.err.message, part);                                                            \
    } while (0)

#endif

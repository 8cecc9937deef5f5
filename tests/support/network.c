#include "tests/support/network.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "wavecast/wavecast.h"

enum { MOST_TABLES = 4096 };
static wc_table *tables[MOST_TABLES];
static size_t table_count;
static wc_error last_error;
static wc_device *h100; /* opened once, since its calibration takes a while under sanitizers */

static void free_tables(void)
{
    while (table_count)
        wc_table_free(tables[--table_count]);
    wc_device_free(h100);
}

static wc_status run(const char *path, const char *arguments, wc_table **rows)
{
    wc_options *options = wc_options_new();
    char *copy = strdup(arguments), *rest = NULL;
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        char *value = strchr(word, '=');
        *value++ = '\0';
        (void)(word[0] == '-' ? wc_options_add(options, word + 2, value, NULL)
                              : wc_options_add_field(options, word, value, NULL));
    }
    free(copy);
    last_error = (wc_error){0};
    wc_status status = wc_read(path, options, rows, &last_error);
    const bool is_plain =
        strstr(arguments, "--device=h100") && !strstr(arguments, "--set") && !strstr(arguments, "devices");
    if (!status && is_plain && !h100)
        status = wc_device_open("h100", NULL, &h100, &last_error);
    if (!status && (wc_options_get(options, "device") || wc_options_get(options, "cluster")))
        status = wc_predict(is_plain ? h100 : NULL, *rows, options, &last_error);
    wc_options_free(options);
    if (!*rows)
        *rows = wc_table_new("");
    if (!table_count)
        atexit(free_tables);
    CU_ASSERT_FATAL(table_count < MOST_TABLES);
    tables[table_count++] = *rows;
    return status;
}

const wc_table *wc_test_network(const char *path, const char *arguments)
{
    wc_table *rows = NULL;
    CHECK_OK(run(path, arguments, &rows), &last_error);
    return rows;
}

const char *wc_test_network_refusal(const char *path, const char *arguments)
{
    wc_table *rows = NULL;
    return run(path, arguments, &rows) == WC_ERR_INPUT ? last_error.message : "";
}

double wc_test_summary(const wc_table *rows, const char *column)
{
    return wc_table_summary(rows) ? wc_table_get_number(wc_table_summary(rows), 0, column) : NAN;
}

size_t wc_test_find_row(const wc_table *rows, const char *column, const char *text)
{
    size_t row = 0;
    while (row < wc_table_row_count(rows) && strcmp(wc_table_get(rows, row, column), text) != 0)
        row++;
    return row;
}

const char *wc_test_column(const wc_table *rows, const char *column)
{
    static char list[4096];
    list[0] = '\0';
    for (size_t row = 0; row < wc_table_row_count(rows); row++)
        if (*wc_table_get(rows, row, column))
            wc_list_append(list, sizeof list, " ", wc_table_get(rows, row, column));
    return list;
}

void wc_check_text(const char *actual, const char *expected, const char *file, int line)
{
    if (wc_check_contains(actual, expected, file, line))
        wc_check_contains(expected, actual, file, line);
}

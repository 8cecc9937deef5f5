#include <string.h>

#include "io/table_write.h"

static void write_cell(const char *text, bool is_last, FILE *stream)
{
    double number;
    /* A spreadsheet would run such a cell as a formula; the apostrophe keeps it text. */
    const bool is_formula =
        text[0] && text[1] && strchr("=+-@\t\r", text[0]) && !wc_parse_number(text, &number);
    const bool is_quoted = text[0] == ' ' || strpbrk(text, ",\"\n\r");
    if (is_quoted)
        putc_unlocked('"', stream);
    if (is_formula)
        putc_unlocked('\'', stream);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', stream);
        putc_unlocked(*text, stream);
    }
    if (is_quoted)
        putc_unlocked('"', stream);
    putc_unlocked(is_last ? '\n' : ',', stream);
}

void wc_write_csv(const wc_table *table, FILE *stream)
{
    for (size_t column = 0; column < table->column_count; column++)
        write_cell(table->columns[column].name, column + 1 == table->column_count, stream);
    for (size_t row = 0; row < table->row_count; row++)
        for (size_t column = 0; column < table->column_count; column++)
            write_cell(wc_table_cell(table, row, column), column + 1 == table->column_count, stream);
}

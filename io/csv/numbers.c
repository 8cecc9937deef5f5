/* Decimal commas and grouped digits. "1,234" alone could be either, so the file's other numbers decide. */
#include <string.h>
#include <strings.h>

#include "io/csv/columns.h"

enum { NUMBER_BYTES = 64 };
#define DIGITS "0123456789"

/* The length of a mark that can only group digits: a space, an apostrophe, a no-break space or a narrow one.
 */
static size_t spacer_length(const char *text)
{
    if (*text == ' ' || *text == '\'' || *text == '\xa0')
        return 1;
    return strncmp(text, "\xc2\xa0", 2) == 0 ? 2 : strncmp(text, "\xe2\x80\xaf", 3) == 0 ? 3 : 0;
}

/* Writes the number plainly, given its decimal mark. False where it is no number by that reading. */
static bool rewrite(const char *text, char decimal_mark, bool is_whole, char plain[NUMBER_BYTES])
{
    if (strlen(text) >= NUMBER_BYTES)
        return false;
    const char group_mark = decimal_mark == ',' ? '.' : ',';
    size_t length = strspn(text, DIGITS);
    const bool may_be_grouped = length >= 1 && length <= 3 && text[0] != '0';
    memcpy(plain, text, length);
    text += length;
    while (may_be_grouped) {
        const size_t mark = *text == group_mark ? 1 : spacer_length(text);
        if (!mark || strspn(text + mark, DIGITS) != 3)
            break;
        memcpy(plain + length, text + mark, 3);
        length += 3;
        text += mark + 3;
    }
    if (strchr(text, group_mark))
        return false;
    memcpy(plain + length, text, strlen(text) + 1);
    if (*text == decimal_mark)
        plain[length] = '.';
    double real;
    int64_t whole;
    return is_whole ? wc_parse_integer(plain, &whole) : wc_parse_number(plain, &real);
}

static bool is_plain(const char *text)
{
    return !text[strspn(text, DIGITS)];
}

/* ',' or '.' where the numbers that can be read only one way all agree; else 0. */
static char find_decimal_mark(const wc_table *table, const wc_csv_type *types)
{
    bool has_comma = false, has_point = false;
    char plain[NUMBER_BYTES];
    for (size_t column = 0; column < table->column_count; column++)
        for (size_t row = 0; types[column] >= WC_CSV_WHOLE && row < table->row_count; row++) {
            const char *text = wc_table_cell(table, row, column);
            if (is_plain(text))
                continue;
            const bool by_comma = rewrite(text, ',', types[column] == WC_CSV_WHOLE, plain);
            const bool by_point = rewrite(text, '.', types[column] == WC_CSV_WHOLE, plain);
            has_comma |= by_comma && !by_point;
            has_point |= by_point && !by_comma;
        }
    return (char)(has_comma == has_point ? 0 : has_comma ? ',' : '.');
}

static wc_status given_mark(const wc_options *options, char *mark, wc_error *err)
{
    const char *given = wc_options_field(options, "decimal");
    if (given && strcasecmp(given, "comma") != 0 && strcasecmp(given, "point") != 0)
        return wc_fail(err, WC_ERR_INPUT, "decimal is '%.40s', must be comma or point", given);
    *mark = (char)(!given ? 0 : strcasecmp(given, "comma") == 0 ? ',' : '.');
    return WC_OK;
}

/* The usual reading of a number that nothing settles, or 0 where there is none. Semicolons come from
 * spreadsheets that write decimal commas, and "8.758" for a time is how programs write it. */
static char usual_mark(const char *text, bool is_whole, char separator)
{
    if (strchr(text, ','))
        return separator == ';' && !is_whole ? ',' : 0;
    return separator == ',' || !is_whole ? '.' : 0;
}

wc_status wc_csv_normalise_numbers(wc_table *table, const wc_csv_type *types, char separator,
                                   const wc_options *options, wc_error *err)
{
    char file_mark;
    if (given_mark(options, &file_mark, err))
        return WC_ERR_INPUT;
    const bool is_given = file_mark;
    if (!file_mark)
        file_mark = find_decimal_mark(table, types);
    for (size_t column = 0; column < table->column_count; column++)
        for (size_t row = 0; types[column] >= WC_CSV_WHOLE && row < table->row_count; row++) {
            const char *text = wc_table_cell(table, row, column);
            if (is_plain(text))
                continue;
            const bool is_whole = types[column] == WC_CSV_WHOLE;
            char by_comma[NUMBER_BYTES], by_point[NUMBER_BYTES];
            /* Between commas, a point is a decimal point: "1.500" for a size is a mistake, not 1500. */
            const bool keeps_point = separator == ',' && !is_given && !strchr(text, ',');
            const bool fits_comma = !keeps_point && rewrite(text, ',', is_whole, by_comma);
            const bool fits_point = rewrite(text, '.', is_whole, by_point);
            char mark = fits_comma ? ',' : '.';
            if (fits_comma && fits_point && strcmp(by_comma, by_point) != 0)
                mark = (char)(file_mark ? file_mark : usual_mark(text, is_whole, separator));
            if (!mark)
                return wc_fail(
                    err, WC_ERR_INPUT,
                    "%s:%zu: %s is '%s', which is %s with a decimal comma and %s with a decimal point; "
                    "add decimal=comma or decimal=point",
                    table->source, wc_table_line(table, row), table->columns[column].name, text, by_comma,
                    by_point);
            const char *plain = mark == ',' ? by_comma : by_point;
            if ((fits_comma || fits_point) && strcmp(plain, text) != 0)
                wc_table_set_cell(table, row, column, plain, strlen(plain));
        }
    return WC_OK;
}

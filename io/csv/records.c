#include "io/csv/records.h"

#include <csv.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

wc_csv wc_csv_open(const wc_input *input, char separator)
{
    return (wc_csv){
        .path = input->path, .next = input->data, .end = input->data + input->length, .separator = separator};
}

static bool is_padding(char letter)
{
    return letter == ' ' || letter == '\t' || letter == '\r';
}

static inline void add_cell(wc_csv *csv, wc_span cell)
{
    if (!cell.length && csv->separator == ' ')
        return;
    if (csv->count == WC_CSV_MOST_CELLS)
        wc_error_set(&csv->fault, WC_ERR_INPUT, "%s:%zu: more cells than the limit of %d", csv->path,
                     csv->line, WC_CSV_MOST_CELLS);
    else if (csv->count < csv->capacity ||
             wc_reserve(&csv->cells, &csv->capacity, csv->count + 1, sizeof cell))
        csv->cells[csv->count++] = cell;
    else
        (void)wc_fail_memory(&csv->fault);
}

/* A line without quotes is only cut, which is several times faster than libcsv's copying. */
static void split_plain(wc_csv *csv, const char *start, const char *line_end)
{
    while (start <= line_end && !csv->fault.status) {
        const char *stop = start;
        while (stop < line_end && *stop != csv->separator)
            stop++;
        const char *end = stop;
        while (start < end && is_padding(*start))
            start++;
        while (start < end && is_padding(end[-1]))
            end--;
        add_cell(csv, (wc_span){start, (size_t)(end - start)});
        start = stop + 1;
    }
}

static void on_cell(void *text, size_t length, void *user)
{
    wc_csv *csv = user;
    if (csv->has_ended || csv->fault.status)
        return;
    wc_text_append(&csv->unquoted, text, length);
    add_cell(csv, (wc_span){NULL, length});
}

static void on_record_end(int terminator, void *user)
{
    (void)terminator;
    ((wc_csv *)user)->has_ended = true;
}

/* Passes one line, and returns its end. */
static const char *take_line(wc_csv *csv)
{
    const char *newline = memchr(csv->next, '\n', (size_t)(csv->end - csv->next));
    csv->is_cut = !newline;
    csv->next = newline ? newline + 1 : csv->end;
    csv->lines_passed++;
    return newline ? newline : csv->end;
}

static int is_newline(unsigned char letter)
{
    return letter == '\n';
}

static void split_quoted(wc_csv *csv, const char *start, const char *line_end)
{
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)csv->separator);
    csv_set_term_func(&parser, is_newline);
    csv->unquoted.length = 0;
    csv->has_ended = false;
    while (!csv->fault.status) {
        const size_t length = (size_t)(line_end - start) - (line_end > start && line_end[-1] == '\r');
        /* libcsv grows its buffer by a fixed step, which would take quadratic time over a long cell. */
        csv_set_blk_size(&parser, csv_get_buffer_size(&parser) + length + 2);
        if (csv_parse(&parser, start, length, on_cell, on_record_end, csv) != length ||
            csv_parse(&parser, "\n", 1, on_cell, on_record_end, csv) != 1 || csv->unquoted.failed)
            (void)wc_fail_memory(&csv->fault);
        if (csv->has_ended)
            break;
        if (csv->next == csv->end)
            wc_error_set(&csv->fault, WC_ERR_INPUT,
                         "%s:%zu: a quote opens here and never closes; is the file truncated?", csv->path,
                         csv->line);
        start = csv->next;
        line_end = take_line(csv);
    }
    csv_free(&parser);
    const char *text = wc_text_string(&csv->unquoted);
    for (size_t i = 0; i < csv->count && !csv->fault.status; text += csv->cells[i++].length)
        csv->cells[i].text = text;
}

bool wc_csv_next(wc_csv *csv)
{
    while (csv->next < csv->end && !csv->fault.status) {
        const char *start = csv->next, *line_end = take_line(csv);
        csv->line = csv->lines_passed;
        csv->count = 0;
        if (memchr(start, '"', (size_t)(line_end - start)))
            split_quoted(csv, start, line_end);
        else
            split_plain(csv, start, line_end);
        size_t filled = 0;
        while (filled < csv->count && !csv->cells[filled].length)
            filled++;
        if (filled == csv->count)
            continue;
        if (csv->record_count++ > WC_MOST_ROWS)
            wc_error_set(&csv->fault, WC_ERR_INPUT, "%s:%zu: more rows than the limit of %d", csv->path,
                         csv->line, WC_MOST_ROWS);
        return !csv->fault.status;
    }
    return false;
}

wc_status wc_csv_close(wc_csv *csv, wc_error *err)
{
    free(csv->cells);
    wc_text_free(&csv->unquoted);
    if (csv->fault.status && err)
        *err = csv->fault;
    return csv->fault.status;
}

/* What a spreadsheet writes for a failed formula, in any language, or for a number wider than its column. */
static bool is_spreadsheet_error(wc_span cell)
{
    static const char *const unavailable[] = {"#N/A", "#NV", "#N/D", "#N/B"};
    if (cell.length < 3 || cell.text[0] != '#')
        return false;
    for (size_t i = 0; i < WC_COUNT(unavailable); i++)
        if (cell.length == strlen(unavailable[i]) && memcmp(cell.text, unavailable[i], cell.length) == 0)
            return true;
    size_t hashes = 0;
    for (size_t i = 0; i < cell.length; i++) {
        if (cell.text[i] == ' ' || islower((unsigned char)cell.text[i]))
            return false;
        hashes += cell.text[i] == '#';
    }
    const char last = cell.text[cell.length - 1];
    return hashes == cell.length || last == '!' || last == '?';
}

bool wc_csv_is_remark(const wc_csv *csv)
{
    const wc_span first = csv->cells[0];
    if (!first.length || (csv->count > 1 && is_spreadsheet_error(first)))
        return false;
    if (first.text[0] == '#' || (first.text[0] == '`' && csv->count == 1))
        return true;
    for (size_t i = 1; i < csv->count; i++)
        if (csv->cells[i].length)
            return false;
    return isalpha((unsigned char)first.text[0]) && memchr(first.text, ' ', first.length) && !csv->is_cut;
}

bool wc_csv_is_total(const wc_csv *csv)
{
    if (csv->next[strspn(csv->next, " \t\r\n,;")])
        return false;
    const wc_span *cell = csv->cells;
    while (!cell->length)
        cell++;
    const wc_csv_name label = wc_csv_name_of(*cell);
    return wc_csv_name_is(&label, "total") || wc_csv_name_is(&label, "totals") ||
           wc_csv_name_is(&label, "grand_total");
}

wc_status wc_csv_refuse_count(const wc_csv *csv, size_t header_count, wc_error *err)
{
    const char *cause =
        csv->count < header_count ? (csv->is_cut ? "; the file ends within this line: is it truncated?"
                                                 : "; a cell without a value still needs its separator")
        : csv->separator == ','   ? "; a decimal comma, or a comma in a name, needs quotes around its cell"
                                  : "";
    return wc_fail(err, WC_ERR_INPUT, "%s:%zu: %zu cell%s, but the header has %zu%s", csv->path, csv->line,
                   csv->count, csv->count == 1 ? "" : "s", header_count, cause);
}

wc_csv_name wc_csv_name_of(wc_span cell)
{
    wc_csv_name name = {""};
    size_t length = 0;
    for (size_t i = 0; i < cell.length && length + 1 < sizeof name.letters; i++) {
        char letter = cell.text[i];
        const char next = (char)(i + 1 < cell.length ? cell.text[i + 1] : 0);
        /* The micro sign, the Greek mu and the no-break space, in UTF-8 and in Windows-1252. */
        if ((letter == '\xc2' && (next == '\xb5' || next == '\xa0')) ||
            (letter == '\xce' && next == '\xbc')) {
            letter = next == '\xa0' ? ' ' : 'u';
            i++;
        } else if (letter == '\xb5') {
            letter = 'u';
        }
        if (isalnum((unsigned char)letter) ||
            !(strchr(" \t\n\xa0_-()[]", letter) || (letter == '#' && i == 0)))
            name.letters[length++] = (char)tolower((unsigned char)letter);
    }
    return name;
}

bool wc_csv_name_is(const wc_csv_name *name, const char *known)
{
    const char *letter = name->letters;
    for (; *known; known++)
        if (*known != '_' && *known != *letter++)
            return false;
    return !*letter;
}

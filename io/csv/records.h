/* Walking delimited text record by record. */
#ifndef WC_IO_CSV_RECORDS_H
#define WC_IO_CSV_RECORDS_H

#include "io/reader.h"

enum { WC_CSV_MOST_CELLS = 4096 };

/* Not terminated. */
typedef struct {
    const char *text;
    size_t length;
} wc_span;

typedef struct {
    const char *path, *next, *end;
    char separator; /* ' ': any run of spaces */
    wc_span *cells; /* of this record, without outer spaces and quotes; valid until the next */
    size_t count, capacity;
    size_t line, lines_passed, record_count;
    bool is_cut;      /* no newline follows this record */
    wc_text unquoted; /* the cells of a record with quotes, one after another */
    bool has_ended;   /* libcsv has seen the end of that record */
    wc_error fault;
} wc_csv;

wc_csv wc_csv_open(const wc_input *input, char separator);
/* Moves to the next record that has any text. False at the end, and after a fault. */
bool wc_csv_next(wc_csv *csv);
/* Frees the walker, and fails if it stopped at a fault. */
wc_status wc_csv_close(wc_csv *csv, wc_error *err);

/* Whether the record is a comment, or a sentence that stands alone on its line. */
bool wc_csv_is_remark(const wc_csv *csv);
/* Whether the record is the last, and is labelled as the total of the others. */
bool wc_csv_is_total(const wc_csv *csv);
/* Fails, naming the likely cause of a record that has not the header's number of cells. */
wc_status wc_csv_refuse_count(const wc_csv *csv, size_t header_count, wc_error *err);

/* A header's cell without case, spaces and punctuation, so that "Time (µs)" is time_us. */
typedef struct {
    char letters[32];
} wc_csv_name;

wc_csv_name wc_csv_name_of(wc_span cell);
/* `known` is in lower case. */
bool wc_csv_name_is(const wc_csv_name *name, const char *known);

#endif

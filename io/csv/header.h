/* A CSV file's separator and header are the pair that names the most known columns. */
#ifndef WC_IO_CSV_HEADER_H
#define WC_IO_CSV_HEADER_H

#include "io/csv/records.h"

typedef struct {
    char separator;
    size_t index; /* among the records */
    size_t known_count, cell_count;
} wc_csv_header;

/* Where no line names known columns, the first record is the header. */
wc_csv_header wc_csv_find_header(const wc_input *input);
/* Whether the first record is so clearly a header of ours that the file cannot be a log. */
bool wc_csv_starts_with_header(const wc_input *input);
/* Whether a record in the header's place is rather a row of values. */
bool wc_csv_is_data(const wc_csv *csv);

#endif

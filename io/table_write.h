/* The three forms of wc_table_write. */
#ifndef WC_IO_TABLE_WRITE_H
#define WC_IO_TABLE_WRITE_H

#include "base/table.h"

void wc_write_aligned(const wc_table *table, FILE *stream);
void wc_write_csv(const wc_table *table, FILE *stream);
void wc_write_json(const wc_table *table, FILE *stream);
void wc_write_json_string(const char *string, FILE *stream);

/* Whether every cell that is not empty is a number as JSON spells them. */
bool wc_column_is_numeric(const wc_table *table, size_t column);

#endif

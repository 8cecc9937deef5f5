/* Reading and predicting a network through the library. Tables live until the program ends. */
#ifndef WC_TESTS_SUPPORT_NETWORK_H
#define WC_TESTS_SUPPORT_NETWORK_H

#include "tests/support/test.h"

/* `arguments` are key=value fields and --NAME=VALUE options, separated by spaces. The rows are predicted if a
 * device or cluster is among the options. A failure fails the test and gives an empty table. */
const wc_table *wc_test_network(const char *path, const char *arguments);
/* The message with which the same is refused; "" if it is not. */
const char *wc_test_network_refusal(const char *path, const char *arguments);

double wc_test_summary(const wc_table *rows, const char *column);
/* The first row whose `column` is `text`; the row count if there is none. */
size_t wc_test_find_row(const wc_table *rows, const char *column, const char *text);
/* A column's cells, separated by spaces. Valid until the next call. */
const char *wc_test_column(const wc_table *rows, const char *column);

#define CHECK_TEXT(actual, expected) wc_check_text(actual, expected, __FILE__, __LINE__)
void wc_check_text(const char *actual, const char *expected, const char *file, int line);

#endif

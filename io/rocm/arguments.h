/* The named values of one call, whether a command line, a profile entry or a result row gave them. */
#ifndef WC_IO_ROCM_ARGUMENTS_H
#define WC_IO_ROCM_ARGUMENTS_H

#include "io/log_lines.h"

enum { WC_MOST_ARGUMENTS = 256 };

/* The strings point into the line that was parsed. */
typedef struct {
    wc_pair items[WC_MOST_ARGUMENTS];
    size_t count;
    bool ignores_case;
} wc_arguments;

/* What follows `program` (and ".exe" or ":") where the line runs it, or NULL. */
char *wc_find_command(char *text, const char *program);
/* Appends the lines that a closing backslash joins to log->text. */
void wc_join_continued_lines(wc_log *log);
/* Reads "-m 4 --name value --name=value --switch" up to a pipe, redirection or comment. Cuts `text`. Names
 * lose their dashes, and a switch has the value "". False where there are more words than fit. */
bool wc_arguments_parse(char *text, wc_arguments *arguments);
/* Cuts `text` at commas outside brackets, and trims spaces and quotes. Returns the count, at most `capacity`.
 */
size_t wc_split_cells(char *text, char **cells, size_t capacity);
char *wc_trim(char *text);

/* The last value under any of `names`, which '|' separates, or `fallback`. */
const char *wc_argument(const wc_arguments *arguments, const char *names, const char *fallback);
/* Leaves *value as it is where the argument is absent. The message calls it by the first of `names`. */
wc_status wc_argument_integer(const wc_arguments *arguments, const char *names, int64_t least, int64_t *value,
                              wc_error *err);

#endif

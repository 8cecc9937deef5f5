/* A command is one file and one line in commands.def. It parses, calls the public API and prints. */
#ifndef WC_CLI_COMMAND_H
#define WC_CLI_COMMAND_H

#include "base/error.h"
#include "wavecast/wavecast.h"

typedef struct {
    const char *name;  /* without dashes; "output" is also -o */
    const char *value; /* its placeholder in the help; NULL for a switch */
    const char *help;
} wc_cli_flag;

enum { WC_CLI_MOST_OPERANDS = 256 };

typedef struct {
    const char *operands[WC_CLI_MOST_OPERANDS]; /* what is neither a flag nor key=value */
    size_t operand_count;
    wc_options *options;
    wc_format format;
} wc_cli_arguments;

typedef struct {
    const char *name, *summary;
    const char *usage, *examples; /* whole lines */
    size_t least_operands, most_operands;
    const wc_cli_flag *flags; /* ends with a flag without a name; --format and --help are implied */
    /* main prints the result, if there is one, also beside a failure, and frees it. */
    wc_status (*run)(const wc_cli_arguments *arguments, wc_table **result, wc_error *err);
} wc_cli_command;

/* `words` are those after the command's name. */
wc_status wc_cli_parse(const wc_cli_command *command, int word_count, char **words,
                       wc_cli_arguments *arguments, wc_error *err);
void wc_cli_print_help(const wc_cli_command *command);

#endif

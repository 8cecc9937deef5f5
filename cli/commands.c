#include "cli/command.h"

#define COMMAND(name) extern const wc_cli_command wc_cli_##name;
#include "cli/commands.def"
#undef COMMAND

const wc_cli_command *const wc_cli_commands[] = {
#define COMMAND(name) &wc_cli_##name,
#include "cli/commands.def"
#undef COMMAND
    NULL};

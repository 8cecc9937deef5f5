#include "cli/command.h"

static wc_status run(const wc_cli_arguments *arguments, wc_table **result, wc_error *err)
{
    return wc_devices(arguments->operand_count ? arguments->operands[0] : NULL, arguments->options, result,
                      err);
}

static const wc_cli_flag flags[] = {
    WC_CLI_SET_FLAG,
    {0},
};

const wc_cli_command wc_cli_devices = {
    .name = "devices",
    .summary = "list the device presets, or show one device's figures and sources",
    .usage = "  wavecast devices [NAME | FILE.yaml]\n",
    .examples = "  wavecast devices\n"
                "  wavecast devices mi210\n",
    .most_operands = 1,
    .flags = flags,
    .run = run,
};

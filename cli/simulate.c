#include "cli/command.h"

static wc_status run(const wc_cli_arguments *arguments, wc_table **result, wc_error *err)
{
    return wc_simulate(arguments->operands[0], arguments->options, result, err);
}

static const wc_cli_flag flags[] = {
    {"device", "D", "a preset or a device file"},
    {"set", "PATH=VALUE", "change a value of the device; may repeat"},
    {"full", NULL, "simulate all the work instead of a sample"},
    {"trace", "OUT.json", "write a trace for Perfetto"},
    {"plot", "OUT.svg", "draw the timeline (.svg, .png or .pdf)"},
    {NULL, NULL, NULL},
};

const wc_cli_command wc_cli_simulate = {
    .name = "simulate",
    .summary = "run one kernel on a simulated device and show where its cycles go",
    .usage = "  wavecast simulate KIND --device D [key=value ...]\n",
    .examples = "  wavecast simulate gemm --device mi210 dtype=f16 m=4096 n=4096 k=4096\n",
    .least_operands = 1,
    .most_operands = 1,
    .flags = flags,
    .run = run,
};

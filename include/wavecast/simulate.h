/* Discrete-event simulation of one kernel: where its cycles go. */
#ifndef WAVECAST_SIMULATE_H
#define WAVECAST_SIMULATE_H

#include "options.h"
#include "table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Simulates a kind, whose fields the options give, or the kernel that a file describes.
 * Options: "device", "set", "full", "trace", "plot". */
wc_status wc_simulate(const char *kind_or_path, const wc_options *options, wc_table **result, wc_error *err);

#ifdef __cplusplus
}
#endif
#endif

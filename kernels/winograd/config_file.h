/* The CSV that `wavecast tune winograd -o` and `bench winograd -o` write: a layer and a configuration a row.
 */
#ifndef WC_KERNELS_WINOGRAD_CONFIG_FILE_H
#define WC_KERNELS_WINOGRAD_CONFIG_FILE_H

#include "kernels/winograd/schedule.h"

typedef struct {
    wc_winograd_layer layer;
    wc_winograd_pass pass;
    const char *config;           /* valid during the handler's call */
    double time_us, predicted_us; /* 0 where the row has none */
} wc_winograd_candidate;

typedef wc_status (*wc_winograd_candidate_handler)(void *context, const wc_winograd_candidate *candidate,
                                                   wc_error *err);

/* Skips rows of other kernels, and fails if that leaves none. */
wc_status wc_winograd_read_candidates(const char *path, wc_winograd_candidate_handler handle, void *context,
                                      wc_error *err);

/* The layer's fastest measured row or, with none measured, its first. */
wc_status wc_winograd_read_winner(const char *path, const wc_winograd_layer *layer, wc_winograd_pass pass,
                                  char config[WC_WINOGRAD_NAME_BYTES], wc_error *err);

#endif

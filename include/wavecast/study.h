/* Comparisons, sweeps and procurement studies. A workload is a file, the name of a kind, or "hpl".
 * Each result's summary holds its `answer` as a sentence. The first three also take the options "physics",
 * "plot", "report" and "figures". */
#ifndef WAVECAST_STUDY_H
#define WAVECAST_STUDY_H

#include "options.h"
#include "table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A row per machine. Options: "devices" or "clusters", "set", "prices", "watts", "layers", "roofline". */
wc_status wc_compare(const char *workload, const wc_options *options, wc_table **result, wc_error *err);

/* A row per point. Options: "device" or "cluster", "vary" or "sensitivity", "set", "simulate", "resume",
 * "output" and its "format". Under mpirun every rank calls it, and all but the first get a NULL result. */
wc_status wc_sweep(const char *workload, const wc_options *options, wc_table **result, wc_error *err);

/* A row per offer of the study file. Options: "thresholds". */
wc_status wc_study(const char *path, const wc_options *options, wc_table **result, wc_error *err);

/* Checks delivered results against the thresholds, or the study, that the option "accept" names. Where they
 * fail it returns WC_ERR_SYSTEM and still gives the result. Options: "accept", "offer", "partial". */
wc_status wc_accept(const wc_table *const *files, size_t file_count, const wc_options *options,
                    wc_table **result, wc_error *err);

#ifdef __cplusplus
}
#endif
#endif

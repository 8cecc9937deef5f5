#include <string.h>

#include "api/simulation.h"
#include "base/file.h"
#include "io/trace_write.h"

#pragma weak wc_device_open
#pragma weak wc_device_free

typedef wc_status (*simulation_function)(const wc_simulation *simulation, wc_table *result, wc_error *err);

static const struct {
    const char *name;
    simulation_function run;
} kinds[] = {
#define SIMULATION(name) {#name, wc_simulate_##name},
#include "api/simulations.def"
#undef SIMULATION
    {NULL, NULL}};

static wc_status find_kind(const char *operand, simulation_function *run, wc_error *err)
{
    wc_hint hint = {.wrong = operand};
    for (size_t i = 0; kinds[i].name; i++) {
        *run = kinds[i].run;
        if (strcmp(kinds[i].name, operand) == 0)
            return WC_OK;
        wc_hint_offer(&hint, kinds[i].name);
    }
    return wc_fail(err, WC_ERR_INPUT, "'%s' is neither a kind nor a file; %s", operand, wc_hint_text(&hint));
}

wc_status wc_simulate(const char *kind_or_path, const wc_options *options, wc_table **result, wc_error *err)
{
    static const char *const known[] = {"device", "set", "full", "trace", "plot", NULL};
    const char *device_name = wc_options_get(options, "device"), *trace = wc_options_get(options, "trace");
    simulation_function run = NULL;
    wc_device *device = NULL;
    wc_status status = wc_options_check(options, known, err);
    if (!status)
        status = find_kind(kind_or_path, &run, err);
    if (!status && !device_name)
        status = wc_fail(err, WC_ERR_INPUT, "simulate needs --device; 'wavecast devices' lists the presets");
    if (!status && trace)
        status = wc_output_probe(trace, err);
    if (!status)
        status = wc_device_open(device_name, options, &device, err);
    if (status)
        return status;

    wc_timeline timeline = {0};
    const wc_simulation simulation = {kind_or_path, device, options, trace ? &timeline : NULL};
    wc_table *table = wc_table_new(kind_or_path);
    status = table ? run(&simulation, table, err) : wc_fail_memory(err);
    if (!status && trace)
        status = wc_trace_write(&timeline, trace, err);
    wc_timeline_free(&timeline);
    wc_device_free(device);
    return wc_table_finish(table, status, result, err);
}

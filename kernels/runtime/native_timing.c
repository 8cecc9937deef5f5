/* Timing with the card's events, for CUDA and HIP. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "kernels/runtime/native.h"

enum { RUNS = 7, MOST_CALLS = 200, LEAST_STREAM_CALLS = 20 };

/* Long enough that starting a run, a few microseconds, is under 1% of it. */
static const double run_us = 1000.0;

typedef struct {
    wc_gpu *gpu;
    wc_gpu_work work;
    void *context;
    int calls;
    NATIVE(GraphExec_t) graph; /* NULL: queue the calls themselves */
} timed_run;

static wc_status queue_calls(const timed_run *run, wc_error *err)
{
    wc_status status = WC_OK;
    for (int i = 0; i < run->calls && status == WC_OK; i++)
        status = run->work(run->context, err);
    return status;
}

static wc_status time_run(const timed_run *run, double *call_us, wc_error *err)
{
    wc_gpu *gpu = run->gpu;
    wc_status status =
        wc_native_check(NATIVE(EventRecord)(gpu->started, gpu->stream), "starting a timer", err);
    if (status == WC_OK)
        status = run->graph
                     ? wc_native_check(NATIVE(GraphLaunch)(run->graph, gpu->stream), "replaying a graph", err)
                     : queue_calls(run, err);
    if (status != WC_OK)
        return status;
    float elapsed_ms = 0.0f;
    wc_native_status native = NATIVE(EventRecord)(gpu->stopped, gpu->stream);
    if (native == NATIVE(Success))
        native = NATIVE(EventSynchronize)(gpu->stopped);
    if (native == NATIVE(Success))
        native = NATIVE(EventElapsedTime)(&elapsed_ms, gpu->started, gpu->stopped);
    *call_us = 1e3 * (double)elapsed_ms / run->calls;
    return wc_native_check(native, "running on the card", err);
}

static wc_status capture(timed_run *run, wc_error *err)
{
    wc_native_stream stream = run->gpu->stream;
    wc_status status = wc_native_check(NATIVE(StreamBeginCapture)(stream, NATIVE(StreamCaptureModeRelaxed)),
                                       "capturing a graph", err);
    if (status != WC_OK)
        return status;
    status = queue_calls(run, err);
    NATIVE(Graph_t) graph = NULL;
    wc_native_status native = NATIVE(StreamEndCapture)(stream, &graph);
    if (status == WC_OK && native == NATIVE(Success))
        native = NATIVE(GraphInstantiateWithFlags)(&run->graph, graph, 0);
    if (graph)
        (void)NATIVE(GraphDestroy)(graph);
    return status == WC_OK ? wc_native_check(native, "capturing a graph", err) : status;
}

static bool uses_graph(wc_gpu_timing timing)
{
#ifdef WC_BACKEND_HIP
    /* The graphs of ROCm 5 and DTK replay their nodes one by one from the host, and cannot hold MIOpen. */
    (void)timing;
    return false;
#else
    return timing == WC_TIME_GRAPH;
#endif
}

const char *wc_gpu_timing_name(const wc_gpu *gpu, wc_gpu_timing timing)
{
    (void)gpu;
    return uses_graph(timing) ? "graph" : "stream";
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

wc_status wc_gpu_time_us(wc_gpu *gpu, wc_gpu_timing timing, wc_gpu_work work, void *context, double *time_us,
                         wc_error *err)
{
    timed_run run = {gpu, work, context, 1, NULL};
    double times_us[RUNS] = {0.0};
    wc_status status = work(context, err);
    for (int i = 1; timing == WC_TIME_STREAM && i < WC_STAGE_SLOTS && status == WC_OK; i++)
        status = work(context, err); /* a slot is allocated on its first use */
    if (status == WC_OK)
        status = time_run(&run, &times_us[0], err);
    if (status == WC_OK && timing == WC_TIME_ROUGH)
        *time_us = times_us[0];
    if (status != WC_OK || timing == WC_TIME_ROUGH)
        return status;

    /* A lone call's time includes up to 5 us of starting it. */
    run.calls = (int)fmin(MOST_CALLS, ceil(run_us / fmax(times_us[0] - 5.0, 1.0)));
    /* On a stream, the first call's host work has no earlier kernel to hide behind. */
    if (timing == WC_TIME_STREAM && run.calls < LEAST_STREAM_CALLS)
        run.calls = (int)fmin(LEAST_STREAM_CALLS, 5.0 * run.calls);
    if (uses_graph(timing))
        status = capture(&run, err);
    if (status == WC_OK)
        status = time_run(&run, &times_us[0], err);
    for (int i = 0; i < RUNS && status == WC_OK; i++)
        status = time_run(&run, &times_us[i], err);
    if (run.graph)
        (void)NATIVE(GraphExecDestroy)(run.graph);
    if (status != WC_OK)
        return status;
    qsort(times_us, RUNS, sizeof times_us[0], by_value);
    *time_us = times_us[RUNS / 2];
    return WC_OK;
}

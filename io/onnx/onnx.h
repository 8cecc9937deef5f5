/* Reading an ONNX model into a graph. */
#ifndef WC_IO_ONNX_ONNX_H
#define WC_IO_ONNX_ONNX_H

#include "base/error.h"
#include "model/graph/graph.h"

typedef struct {
    int dtype;                              /* of every floating-point tensor; -1: as in the file */
    int64_t batch, sequence, height, width; /* 0: not given */
    int64_t past;
    const char *axes; /* "NAME:SIZE,NAME:SIZE", or NULL */
    const wc_reporter *reporter;
} wc_onnx_choices;

typedef struct {
    int64_t batch;
    int64_t sequence; /* 0 for a network without such an axis */
} wc_onnx_sizes;

wc_status wc_onnx_to_graph(const char *data, size_t length, const wc_onnx_choices *choices, wc_graph *graph,
                           wc_onnx_sizes *sizes, wc_error *err);

#endif

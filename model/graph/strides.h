/* Where each tensor's elements lie in memory. A transpose or slice only changes strides; the price is paid by
 * the first kernel that cannot read them so. */
#ifndef WC_MODEL_GRAPH_STRIDES_H
#define WC_MODEL_GRAPH_STRIDES_H

#include "model/graph/graph.h"

typedef struct {
    double stride[WC_MOST_AXES]; /* in elements; 0 along an axis that is broadcast */
    uint32_t storage;            /* the tensor that owns the memory */
} wc_strides;

typedef struct {
    int axis[WC_MOST_AXES]; /* from the slowest to the fastest */
} wc_axis_order;

wc_axis_order wc_order_plain(void);
wc_axis_order wc_order_channels_last(int rank);
wc_axis_order wc_order_of(const wc_shape *shape, const wc_strides *strides);

wc_strides wc_place_densely(const wc_shape *shape, wc_axis_order order, uint32_t storage);
bool wc_is_placed_densely(const wc_shape *shape, const wc_strides *strides, wc_axis_order order);
/* Whether the axes from `first` up to, and without, `end` can be walked as one. */
bool wc_axes_merge(const wc_shape *shape, const wc_strides *strides, int first, int end);
/* Elements that lie together in memory, counted from the last axis. */
double wc_contiguous_run(const wc_shape *shape, const wc_strides *strides);

/* The strides of a view's output. False for a reshape that needs a copy. */
bool wc_place_view(const wc_graph *graph, const wc_node *node, const wc_strides *input, wc_strides *output);

#endif

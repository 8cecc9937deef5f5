/* The points of a sweep: every combination of its axes' values, the last axis changing fastest. */
#ifndef WC_STUDY_GRID_H
#define WC_STUDY_GRID_H

#include "base/error.h"
#include "base/memory.h"

enum { WC_GRID_MOST_AXES = 8, WC_GRID_MOST_POINTS = 1000000 };

typedef struct {
    const char *path;
    const char **values;
    size_t count;
} wc_axis;

/* Zero-initialise to use. */
typedef struct {
    wc_axis axes[WC_GRID_MOST_AXES];
    size_t axis_count;
    wc_pool pool;
} wc_grid;

void wc_grid_free(wc_grid *grid);
/* `values` is "V1,V2" or "FROM:TO:COUNT", or a list of both. Ranges are rounded where `is_whole`. */
wc_status wc_grid_add(wc_grid *grid, const char *path, const char *values, bool is_whole, wc_error *err);
size_t wc_grid_point_count(const wc_grid *grid);
/* How many points lie between two neighbouring values of an axis. */
size_t wc_grid_stride(const wc_grid *grid, size_t axis);
const char *wc_grid_value(const wc_grid *grid, size_t point, size_t axis);

#endif

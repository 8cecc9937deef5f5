#include "study/grid.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

void wc_grid_free(wc_grid *grid)
{
    for (size_t axis = 0; axis < grid->axis_count; axis++)
        free(grid->axes[axis].values);
    wc_pool_free(&grid->pool);
    *grid = (wc_grid){0};
}

static wc_status add_value(wc_grid *grid, size_t *capacity, const char *text, wc_error *err)
{
    wc_axis *axis = &grid->axes[grid->axis_count - 1];
    const char *copy = wc_pool_string(&grid->pool, text);
    if (!copy || !wc_reserve(&axis->values, capacity, axis->count + 1, sizeof copy))
        return wc_fail_memory(err);
    axis->values[axis->count++] = copy;
    if (wc_grid_point_count(grid) > WC_GRID_MOST_POINTS)
        return wc_fail(err, WC_ERR_INPUT, "the grid has more than %d points", WC_GRID_MOST_POINTS);
    return WC_OK;
}

static wc_status add_range(wc_grid *grid, size_t *capacity, char *range, bool is_whole, wc_error *err)
{
    char *to_text = strchr(range, ':'), *count_text = strchr(to_text + 1, ':');
    double from, to;
    int64_t count;
    *to_text++ = '\0';
    if (count_text)
        *count_text++ = '\0';
    if (!count_text || !wc_parse_number(range, &from) || !wc_parse_number(to_text, &to) ||
        !wc_parse_integer(count_text, &count) || count < 1 || (count == 1 && from != to))
        return wc_fail(err, WC_ERR_INPUT,
                       "a range must be FROM:TO:COUNT with a COUNT of 2 or more, as in 1000:2000:5");
    wc_status status = WC_OK;
    for (int64_t i = 0; !status && i < count; i++) {
        const double value = i + 1 == count ? to : from + (to - from) * (double)i / (double)(count - 1);
        char text[WC_NUMBER_BYTES];
        status = add_value(grid, capacity, wc_format_number(is_whole ? round(value) : value, text), err);
    }
    return status;
}

static wc_status add_axis(wc_grid *grid, const char *path, const char *values, bool is_whole, wc_error *err)
{
    for (size_t axis = 0; axis < grid->axis_count; axis++)
        if (strcmp(grid->axes[axis].path, path) == 0)
            return wc_fail(err, WC_ERR_INPUT, "it is varied twice; give its values in one list");
    if (grid->axis_count == WC_GRID_MOST_AXES)
        return wc_fail(err, WC_ERR_INPUT, "at most %d values can be varied together", WC_GRID_MOST_AXES);
    char *item = wc_pool_string(&grid->pool, values);
    const char *kept_path = wc_pool_string(&grid->pool, path);
    if (!item || !kept_path)
        return wc_fail_memory(err);
    grid->axes[grid->axis_count++] = (wc_axis){.path = kept_path};
    size_t capacity = 0;
    wc_status status = WC_OK;
    for (char *next; !status && item; item = next) {
        if ((next = strchr(item, ',')))
            *next++ = '\0';
        item += strspn(item, " ");
        status = !*item              ? wc_fail(err, WC_ERR_INPUT, "a value is empty")
                 : strchr(item, ':') ? add_range(grid, &capacity, item, is_whole, err)
                                     : add_value(grid, &capacity, item, err);
    }
    return status;
}

wc_status wc_grid_add(wc_grid *grid, const char *path, const char *values, bool is_whole, wc_error *err)
{
    const wc_status status = add_axis(grid, path, values, is_whole, err);
    if (status)
        wc_error_locate(err, "--vary %.80s=%.80s", path, values);
    return status;
}

size_t wc_grid_point_count(const wc_grid *grid)
{
    return grid->axis_count ? grid->axes[0].count * wc_grid_stride(grid, 0) : 0;
}

size_t wc_grid_stride(const wc_grid *grid, size_t axis)
{
    size_t stride = 1;
    while (++axis < grid->axis_count)
        stride *= grid->axes[axis].count;
    return stride;
}

const char *wc_grid_value(const wc_grid *grid, size_t point, size_t axis)
{
    return grid->axes[axis].values[point / wc_grid_stride(grid, axis) % grid->axes[axis].count];
}

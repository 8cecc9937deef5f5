/* The kinds of figure in comparisons, sweeps and studies. Values that are NaN are left out. */
#ifndef WC_PLOTS_CHARTS_H
#define WC_PLOTS_CHARTS_H

#include "plots/figure.h"

typedef struct {
    const char *label;
    double value, low, high;
    double claim; /* 0: none */
    size_t colour;
} wc_bar;

/* Bars with their intervals and figures, and a line at `reference` unless that is 0. */
void wc_chart_intervals(wc_figure *figure, const wc_figure_texts *texts, const wc_bar *bars, size_t count,
                        double reference);

enum { WC_MOST_GROUPS = 14 };

typedef struct {
    const char *groups[WC_MOST_GROUPS], *series[WC_PLOT_COLOURS];
    size_t group_count, series_count;
    double values[WC_MOST_GROUPS][WC_PLOT_COLOURS];
} wc_bar_groups;

void wc_chart_groups(wc_figure *figure, const wc_figure_texts *texts, const wc_bar_groups *bars);

typedef struct {
    double x, y, low, high;
} wc_line_point;

typedef struct {
    const char *label;
    const wc_line_point *points; /* by rising x */
    size_t count;
} wc_line;

/* Lines with their bands, and a level at `target` unless that is 0. */
void wc_chart_lines(wc_figure *figure, const wc_figure_texts *texts, const wc_line *lines, size_t count,
                    double target);

typedef struct {
    const char *const *columns, *const *rows;
    size_t column_count, row_count;
    const double *values; /* row by row */
    const char *quantity;
} wc_heat_map;

void wc_chart_heat_map(wc_figure *figure, const wc_figure_texts *texts, const wc_heat_map *map);

typedef struct {
    const char *label;
    double flops_per_byte, tflops, time_share;
} wc_roof_point;

/* The first few points are named in the key. */
void wc_chart_roofline(wc_figure *figure, const char *title, double peak_tflops, double memory_tb_s,
                       const wc_roof_point *points, size_t count);

/* Three significant digits, with thousands set apart. Returns `out`. */
const char *wc_round_for_people(double value, char out[WC_NUMBER_BYTES]);

#endif

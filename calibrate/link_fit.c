/* Straight lines between breaks, which dynamic programming places to least relative squared error. */
#include "calibrate/link_fit.h"

#include "base/numeric.h"

enum { MOST_POINTS = 160, MOST_SEGMENTS = 5, LEAST_POINTS = 3 };
#define SEGMENT_PENALTY 0.01 /* a further protocol must explain as much as one point that is 10% off */
#define SIZES_PER_DOUBLING 4.0
#define SMALL_BYTES 1024.0
#define LARGE_BYTES 262144.0

typedef struct {
    double fixed_us, us_per_byte, error;
} segment;

static segment fit_line(const wc_message_timing *points, size_t count)
{
    double weights = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (size_t i = 0; i < count; i++) {
        const double weight = 1 / (points[i].time_us * points[i].time_us);
        weights += weight;
        x += weight * points[i].bytes;
        y += weight * points[i].time_us;
        xx += weight * points[i].bytes * points[i].bytes;
        xy += weight * points[i].bytes * points[i].time_us;
    }
    const double spread = weights * xx - x * x;
    segment line = {.us_per_byte =
                        spread > 1e-12 * weights * xx ? wc_max(0, (weights * xy - x * y) / spread) : 0};
    line.fixed_us = (y - line.us_per_byte * x) / weights;
    if (line.fixed_us < 0)
        line = (segment){.us_per_byte = xy / xx};
    for (size_t i = 0; i < count; i++)
        line.error += pow((line.fixed_us + line.us_per_byte * points[i].bytes) / points[i].time_us - 1, 2);
    return line;
}

/* One point for each narrow band of sizes, in order: the geometric mean of its timings. */
static size_t gather(const wc_message_timing *timings, size_t count, const wc_link *link,
                     wc_message_timing *points)
{
    double counts[MOST_POINTS] = {0}, bytes[MOST_POINTS] = {0}, logs[MOST_POINTS] = {0}, least = INFINITY,
           most = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t band = (size_t)wc_min(MOST_POINTS - 1, SIZES_PER_DOUBLING * log2(1 + timings[i].bytes));
        counts[band]++;
        bytes[band] += timings[i].bytes;
        logs[band] += log(timings[i].time_us);
        least = wc_min(least, timings[i].bytes);
        most = wc_max(most, timings[i].bytes);
    }
    size_t found = 0;
    for (size_t band = 0; band < MOST_POINTS; band++) {
        const double size = exp2((double)band / SIZES_PER_DOUBLING);
        const bool is_untimed = (least > SMALL_BYTES && size <= SMALL_BYTES / 2) ||
                                (most < LARGE_BYTES && size > 4 * LARGE_BYTES);
        if (counts[band] > 0)
            points[found++] = (wc_message_timing){bytes[band] / counts[band], exp(logs[band] / counts[band])};
        else if (is_untimed && link->bandwidth_gb_s > 0 && band % 8 == 0)
            points[found++] = (wc_message_timing){size, wc_link_us(link, size)};
    }
    return found;
}

/* Returns the number of segments; starts[i] is the first point of each, and the point count ends them. */
static size_t place_breaks(const wc_message_timing *points, size_t count, size_t *starts)
{
    double error[MOST_SEGMENTS + 1][MOST_POINTS + 1];
    size_t last_start[MOST_SEGMENTS + 1][MOST_POINTS + 1] = {{0}}, best = 1;
    for (size_t end = 1; end <= count; end++)
        error[1][end] = end >= LEAST_POINTS || end == count ? fit_line(points, end).error : INFINITY;
    for (size_t used = 2; used <= MOST_SEGMENTS; used++) {
        for (size_t end = 1; end <= count; end++) {
            error[used][end] = INFINITY;
            for (size_t start = 1; start + LEAST_POINTS <= end; start++) {
                const double sum =
                    error[used - 1][start] + fit_line(points + start, end - start).error + SEGMENT_PENALTY;
                if (sum < error[used][end]) {
                    error[used][end] = sum;
                    last_start[used][end] = start;
                }
            }
        }
        best = error[used][count] < error[best][count] ? used : best;
    }
    starts[best] = count;
    for (size_t used = best; used > 0; used--)
        starts[used - 1] = last_start[used][starts[used]];
    return best;
}

wc_status wc_link_fit(const wc_message_timing *timings, size_t count, wc_link *link, wc_error *err)
{
    wc_message_timing points[MOST_POINTS];
    size_t starts[MOST_SEGMENTS + 1];
    segment lines[MOST_SEGMENTS] = {0};
    const size_t point_count = gather(timings, count, link, points);
    wc_link made = {.protocol_count = point_count ? place_breaks(points, point_count, starts) : 0};
    for (size_t i = 0; i < made.protocol_count; i++)
        lines[i] = fit_line(points + starts[i], starts[i + 1] - starts[i]);
    if (!made.protocol_count || !(lines[made.protocol_count - 1].us_per_byte > 0))
        return wc_fail(
            err, WC_ERR_INPUT,
            "the message times do not grow with size, so they give no bandwidth; time sizes up to 4 MiB");
    /* The line rate stays where it can be the true one, so that --set network.bandwidth_gb_s means what it
     * says. */
    const double rate_gb_s = 1e-3 / lines[made.protocol_count - 1].us_per_byte;
    const bool keeps_rate = rate_gb_s <= link->bandwidth_gb_s && rate_gb_s >= link->bandwidth_gb_s / 2;
    made.bandwidth_gb_s = keeps_rate ? link->bandwidth_gb_s : rate_gb_s;
    /* Where the rate falls with size, a line has no fixed part; no real message is faster than the smallest.
     */
    made.latency_us = lines[0].fixed_us;
    for (size_t i = 0; i < made.protocol_count; i++) {
        const double share = 1e-3 / wc_max(lines[i].us_per_byte, 1e-30) / made.bandwidth_gb_s;
        made.protocols[i] =
            (wc_protocol){i ? ceil(sqrt((1 + points[starts[i] - 1].bytes) * points[starts[i]].bytes)) : 0,
                          wc_max(0, lines[i].fixed_us - made.latency_us), wc_clamp(share, 1e-6, 100)};
    }
    *link = made;
    return WC_OK;
}

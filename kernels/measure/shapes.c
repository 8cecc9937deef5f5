#include "kernels/measure/shapes.h"

#include <math.h>

#include "base/error.h"
#include "base/random.h"

#define PICK(random, choices) ((choices)[wc_random_next(random) % WC_COUNT(choices)])

/* Even in its logarithm. Most sizes in use are round; a few odd ones show what misalignment costs. */
static int draw_size(uint64_t *random, double least, double most, bool may_be_odd)
{
    static const int multiples[] = {8, 16, 32, 64, 64, 64, 128, 128, 256, 256, 256, 1};
    const double size = least * pow(most / least, wc_random_unit(random));
    int multiple = PICK(random, multiples);
    if (multiple == 1 && !may_be_odd)
        multiple = 8;
    while (multiple > size)
        multiple /= 2;
    return multiple * (int)lround(size / multiple);
}

wc_gemm_case wc_suite_gemm(size_t index)
{
    /* Large squares give the peak, and HPL's updates are large with a short k. */
    static const int anchors[][3] = {{4096, 4096, 4096}, {64, 64, 64},      {8192, 8192, 512},
                                     {1024, 1024, 1024}, {8192, 8192, 128}, {8192, 8192, 8192}};
    static const int batches[] = {1, 1, 1, 1, 1, 1, 1, 4, 12, 32, 128, 512};
    const int element_bytes = 2 << index % 3;
    if (index / 3 < WC_COUNT(anchors)) {
        const int *size = anchors[index / 3];
        return (wc_gemm_case){element_bytes, false, true, size[0], size[1], size[2], 1};
    }
    for (uint64_t random = index << 20;;) {
        wc_gemm_case shape = {.element_bytes = element_bytes};
        shape.trans_a = wc_random_next(&random) % 3 == 0;
        shape.trans_b = wc_random_next(&random) % 3 == 0;
        shape.m = draw_size(&random, 16, 32768, true);
        shape.n = draw_size(&random, 16, 32768, true);
        shape.k = draw_size(&random, 16, 16384, true);
        shape.batch = PICK(&random, batches);
        const double m = shape.m, n = shape.n, k = shape.k;
        if (2.0 * m * n * k * shape.batch < (element_bytes == 2 ? 1e12 : 2e11) &&
            (m * k + k * n + m * n) * shape.batch * element_bytes < 1.5e9)
            return shape;
    }
}

wc_conv_case wc_suite_conv(size_t index)
{
    static const int batches[] = {1, 2, 4, 8, 16, 32, 32, 64, 128, 256};
    static const int images[] = {7, 8, 13, 14, 17, 19, 28, 35, 38, 56, 64, 75, 112, 150, 224};
    static const int filters[] = {1, 1, 1, 1, 3, 3, 3, 3, 3, 3, 5, 7};
    static const wc_conv_pass passes[] = {WC_PASS_FWD, WC_PASS_BWD_DATA, WC_PASS_FWD, WC_PASS_BWD_WEIGHT,
                                          WC_PASS_FWD};
    for (uint64_t random = index << 20;;) {
        wc_conv_case shape = {.pass = passes[index % 5], .element_bytes = 2 << index % 2, .groups = 1};
        shape.nhwc = index / 2 % 2;
        shape.n = PICK(&random, batches);
        shape.h = shape.w = PICK(&random, images);
        shape.r = PICK(&random, filters);
        shape.pad = shape.r / 2;
        shape.stride = wc_random_next(&random) % 5 == 0 ? 2 : 1;
        shape.c = draw_size(&random, 16, 2048, false);
        shape.k = draw_size(&random, 16, 2048, false);
        const uint64_t special = wc_random_next(&random) % 16;
        if (special == 0 && shape.r > 1)
            shape.c = 3; /* a network's first layer */
        else if (special <= 2 && shape.r > 1)
            shape.groups = shape.k = shape.c; /* depthwise */
        const double image_bytes = (double)shape.n * shape.h * shape.w * shape.element_bytes;
        if (wc_conv_case_flops(&shape) < 6e10 && image_bytes * (shape.c + shape.k) < 5e8)
            return shape;
    }
}

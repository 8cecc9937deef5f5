#include "kernels/winograd/reference.h"

/* One tap between one input plane and one output plane. The passes differ only in which factor is summed. */
static void apply_tap(const wc_winograd_layer *layer, wc_winograd_pass pass, int tap, double *x,
                      double *weight, double *y)
{
    const ptrdiff_t out_h = layer->h + 2 * layer->pad - 2, out_w = layer->w + 2 * layer->pad - 2;
    const ptrdiff_t down = tap / 3 - layer->pad, right = tap % 3 - layer->pad;
    for (ptrdiff_t i = down < 0 ? -down : 0; i < out_h && i + down < layer->h; i++)
        for (ptrdiff_t j = right < 0 ? -right : 0; j < out_w && j + right < layer->w; j++) {
            double *in = &x[(i + down) * layer->w + j + right], *out = &y[i * out_w + j];
            if (pass == WC_WINOGRAD_FORWARD)
                *out += *in * *weight;
            else if (pass == WC_WINOGRAD_BACKWARD_DATA)
                *in += *out * *weight;
            else
                *weight += *in * *out;
        }
}

void wc_winograd_reference(const wc_winograd_layer *layer, wc_winograd_pass pass, double *x, double *filter,
                           double *y)
{
    const ptrdiff_t in_plane = (ptrdiff_t)layer->h * layer->w;
    const ptrdiff_t out_plane = (ptrdiff_t)(layer->h + 2 * layer->pad - 2) * (layer->w + 2 * layer->pad - 2);
    for (ptrdiff_t n = 0; n < layer->n; n++)
        for (ptrdiff_t k = 0; k < layer->k; k++)
            for (ptrdiff_t c = 0; c < layer->c; c++)
                for (int tap = 0; tap < 9; tap++)
                    apply_tap(layer, pass, tap, x + (n * layer->c + c) * in_plane,
                              filter + (k * layer->c + c) * 9 + tap, y + (n * layer->k + k) * out_plane);
}

/* One step of the input, on its way from NCHW memory through registers to LDS.
 *
 * A workgroup's tiles are a run of consecutive cells, so the pixels that they need in each of their m + 2
 * rows are a run of cells too. The last two rows are the first two of the cells below: in a narrow image
 * those runs overlap, and are stored once. LDS holds [chunk of channels][pixel of the cell][cell], so
 * consecutive tiles read consecutive addresses, whatever the image's size and padding. A pixel outside the
 * image is read from a row of zeros, at the bank that it would have had. */
#ifndef WC_KERNELS_WINOGRAD_INPUT_STAGE_H
#define WC_KERNELS_WINOGRAD_INPUT_STAGE_H

#include "kernels/winograd/fragment.h"

namespace
{

template <typename Tile> struct input_stage {
    typedef typename Tile::element element;
    static constexpr int m = Tile::m, planes = wc_winograd_planes(Tile::config());
    static constexpr int bytes = wc_winograd_input_stage_bytes(Tile::config());
    static constexpr int zeros_at = bytes - WC_WINOGRAD_BANK_ROW_BYTES;
    static constexpr int channels = wc_winograd_step_channels(Tile::config());
    static constexpr int load_pixels = Tile::pairs ? 2 : 1, cell_loads = planes / load_pixels;
    static constexpr int rounds =
        wc_winograd_ceil_div(wc_winograd_plane_cells(Tile::config()) * cell_loads, Tile::threads);

    int source[rounds]; /* of the pixel's first channel, in elements; negative if there is no such pixel */
    int target[rounds];
    uint32_t held[rounds][channels];

    /* Rounded down, also for the negative offsets of the padding. */
    static WC_DEVICE int cell_of(int pixel)
    {
        return pixel >> (m / 2);
    }

    /* Where the run for row `row` of the tiles' pixels starts. */
    static WC_DEVICE int run_start(const wc_winograd_params &p, int row)
    {
        const int stored = row & (m - 1);
        return stored * p.run_cells + (wc_min(stored, 2) + (row >= m)) * p.row_shift;
    }

    static WC_DEVICE int pixel_offset(const wc_winograd_params &p, int image, int y, int x)
    {
        const bool real = image < p.extent.n && within(y, p.extent.h) && within(x, p.extent.w);
        return real ? image * p.image_elements + y * p.extent.w + x : -1;
    }

    static WC_DEVICE int source_of(const wc_winograd_params &p, int first_tile, int stored_cell, int plane)
    {
        if constexpr (!Tile::reuse) {
            const place tile = place_of(first_tile + stored_cell % Tile::tiles, p.cells_w, p.cells_h);
            return pixel_offset(p, tile.image, tile.row * m + stored_cell / Tile::tiles - p.extent.pad,
                                tile.column * m + plane - p.extent.pad);
        }
        int row = 0;
        WC_UNROLL
        for (int later = 1; later < m; later++)
            row += stored_cell >= run_start(p, later);
        const int along = stored_cell - run_start(p, row);
        const int cell = first_tile + cell_of(row - p.extent.pad) * p.cells_w.value + cell_of(-p.extent.pad) +
                         along + (along >= p.run_cells ? p.cells_w.value - p.row_shift : 0);
        if (cell < 0 || stored_cell >= m * p.run_cells + 2 * p.row_shift)
            return -1;
        const place at = place_of(cell, p.cells_w, p.cells_h);
        return pixel_offset(p, at.image, at.row * m + ((row - p.extent.pad) & (m - 1)),
                            at.column * m + plane);
    }

    WC_DEVICE void start(const wc_winograd_params &p, int first_tile)
    {
        WC_UNROLL
        for (int round = 0; round < rounds; round++) {
            const int slot = round * Tile::threads + wc_thread_id();
            const int stored_cell = slot / cell_loads, plane = slot % cell_loads * load_pixels;
            source[round] = source_of(p, first_tile, stored_cell, plane);
            target[round] = stored_cell * p.cell_stride + plane * p.plane_stride;
        }
        wc_vector_work(36 * rounds);
        if (wc_thread_id() < WC_WINOGRAD_BANK_ROW_BYTES / 4) {
            WC_UNROLL
            for (int buffer = 0; buffer < Tile::input_buffers; buffer++)
                wc_lds_store(buffer * bytes + zeros_at + 4 * wc_thread_id(), 0U);
        }
    }

    /* Where this lane finds its chunk of pixel (row, column) of the workgroup's tile `tile`, which is `at`.
     */
    static WC_DEVICE int read_offset(const wc_winograd_params &p, int tile, const place &at, int row,
                                     int column)
    {
        const int x = column - p.extent.pad;
        const int cell =
            Tile::reuse ? run_start(p, row) + cell_of(x) - cell_of(-p.extent.pad) : row * Tile::tiles;
        const int offset = (cell + tile) * p.cell_stride +
                           (Tile::reuse ? x & (m - 1) : column) * p.plane_stride +
                           wc_lane_id() / 16 * p.chunk_stride;
        const bool real = row >= 0 && tile < p.group_tiles && at.image < p.extent.n &&
                          within(at.row * m + row - p.extent.pad, p.extent.h) &&
                          within(at.column * m + x, p.extent.w);
        return real ? offset : zeros_at + (offset & (WC_WINOGRAD_BANK_ROW_BYTES - 1));
    }

    /* In a PARTIAL step, channels past the last repeat it: the transformed filter is zero there. */
    template <bool PARTIAL> WC_DEVICE void fetch_channels(const wc_winograd_params &p, int first)
    {
        const uint32_t channel_bytes = (uint32_t)p.plane_elements * sizeof(element);
        WC_UNROLL
        for (int round = 0; round < rounds; round++) {
            if (source[round] < 0)
                continue;
            const char *pixel = (const char *)p.input +
                                (uint32_t)(source[round] + first * p.plane_elements) * sizeof(element);
            wc_vector_work((PARTIAL ? 2 : 1) * channels + 2);
            WC_UNROLL
            for (int i = 0; i < channels; i++) {
                const uint32_t channel = (uint32_t)(PARTIAL ? wc_min(i, p.extent.c - 1 - first) : i);
                if constexpr (sizeof(element) * load_pixels == 2)
                    held[round][i] = wc_global_load<uint16_t>(pixel + (uint64_t)channel * channel_bytes);
                else
                    held[round][i] = wc_global_load<uint32_t>(pixel + (uint64_t)channel * channel_bytes);
            }
        }
    }

    WC_DEVICE void fetch(const wc_winograd_params &p, int step)
    {
        if ((step + 1) * channels <= p.extent.c)
            fetch_channels<false>(p, step * channels);
        else if (step < p.steps)
            fetch_channels<true>(p, step * channels);
    }

    WC_DEVICE uint32_t held_word(int round, int word, int pixel) const
    {
        if constexpr (sizeof(element) == 4)
            return held[round][word];
        else
            return wc_join_halves(held[round][2 * word], held[round][2 * word + 1], pixel == 1);
    }

    WC_DEVICE void store(const wc_winograd_params &p, int step) const
    {
        WC_UNROLL
        for (int round = 0; round < rounds; round++) {
            if (source[round] < 0 || step >= p.steps)
                continue;
            wc_vector_work(load_pixels * (step_chunks + (sizeof(element) == 2 ? channels / 2 : 0)));
            WC_UNROLL
            for (int i = 0; i < load_pixels * step_chunks; i++) {
                const int pixel = i / step_chunks, chunk = i % step_chunks;
                wc_pack<uint32_t, chunk_words> words;
                WC_UNROLL
                for (int word = 0; word < chunk_words; word++)
                    words.at[word] = held_word(round, chunk * chunk_words + word, pixel);
                wc_lds_store(
                    buffer_of(step) + target[round] + pixel * p.plane_stride + chunk * p.chunk_stride, words);
            }
        }
    }

    static WC_DEVICE int buffer_of(int step)
    {
        return (step & (Tile::input_buffers - 1)) * bytes;
    }
};

} // namespace

#endif

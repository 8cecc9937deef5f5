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
        wc_winograd_ceil_div(wc_winograd_plane_cells(Tile::config()) * cell_loads, Tile::loaders);

    /* Without the layout, pixel follows pixel with all its channels. */
    static constexpr bool plain = Tile::config().without & WC_WINOGRAD_LAYOUT;
    static constexpr int plane_stride =
        plain ? WC_WINOGRAD_STEP_BYTES : wc_winograd_plane_bytes(Tile::config());
    static constexpr int cell_stride = plain ? planes * plane_stride : chunk_bytes;
    static constexpr int chunk_stride = plain ? chunk_bytes : planes * plane_stride;

    /* In F(2x2) the two runs have half a plane each, and the halves of a wave load one each: together they
     * then read whole rows of the image, which touches half as many cache lines. */
    static constexpr bool interleaved = m == 2 && Tile::reuse;
    static constexpr int half_plane = wc_winograd_plane_cells(Tile::config()) / 2;

    int source[rounds]; /* of the pixel's first channel, in elements; negative if there is no such pixel */
    typedef uint32_t pixels[rounds][channels];

    /* Rounded down, also for the negative offsets of the padding. */
    static WC_DEVICE int cell_of(int pixel)
    {
        return pixel >> (m / 2);
    }

    /* Where the run for row `row` of the tiles' pixels starts. */
    static WC_DEVICE int run_start(const wc_winograd_params &p, int row)
    {
        const int stored = row & (m - 1);
        if constexpr (m == 2)
            return stored * half_plane + (row >= m) * p.row_shift;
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
        if (cell < 0)
            return -1;
        const place at = place_of(cell, p.cells_w, p.cells_h);
        return pixel_offset(p, at.image, at.row * m + ((row - p.extent.pad) & (m - 1)),
                            at.column * m + plane);
    }

    static WC_DEVICE int slot_of(int round)
    {
        constexpr unsigned half_wave = WC_WAVE_SIZE / 2;
        const unsigned thread = (unsigned)wc_thread_id();
        if constexpr (interleaved)
            return round * (Tile::loaders / cell_loads / 2) +
                   (int)((thread / WC_WAVE_SIZE * half_wave + thread % half_wave) / cell_loads);
        return round * (Tile::loaders / cell_loads) + (int)(thread / cell_loads);
    }

    static WC_DEVICE int stored_cell_of(int round)
    {
        return slot_of(round) + (interleaved ? wc_lane_id() / (WC_WAVE_SIZE / 2) * half_plane : 0);
    }

    static WC_DEVICE int first_plane()
    {
        return (int)((unsigned)wc_thread_id() % cell_loads) * load_pixels;
    }

    WC_DEVICE void aim(const wc_winograd_params &p, int first_tile)
    {
        WC_UNROLL
        for (int round = 0; round < rounds; round++) {
            int stored_cell = stored_cell_of(round);
            wc_keep_in_register(
                stored_cell); /* or parts of source_of are kept from call to call, and spill */
            source[round] = is_stored(p, round) ? source_of(p, first_tile, stored_cell, first_plane()) : -1;
        }
        wc_vector_work(32 * rounds);
    }

    static WC_DEVICE bool is_stored(const wc_winograd_params &p, int round)
    {
        return !Tile::reuse || slot_of(round) < p.stored_cells / (interleaved ? 2 : 1);
    }

    static WC_DEVICE void start()
    {
        if (wc_thread_id() < WC_WINOGRAD_BANK_ROW_BYTES / 4) {
            WC_UNROLL
            for (int buffer = 0; buffer < Tile::input_buffers; buffer++)
                wc_lds_store(buffer * bytes + zeros_at + 4 * wc_thread_id(), 0U);
        }
    }

    /* Where this lane finds its chunk of pixel (row, column) of the workgroup's tile `tile`, which is `at`.
     */
    static WC_DEVICE int read_offset(const wc_winograd_params &p, int lane, int tile, const place &at,
                                     int row, int column)
    {
        const int x = column - p.extent.pad;
        const int cell =
            Tile::reuse ? run_start(p, row) + cell_of(x) - cell_of(-p.extent.pad) : row * Tile::tiles;
        const int offset = (cell + tile) * cell_stride + (Tile::reuse ? x & (m - 1) : column) * plane_stride +
                           lane / 16 * chunk_stride;
        const bool real = row >= 0 && tile < p.group_tiles && at.image < p.extent.n &&
                          within(at.row * m + row - p.extent.pad, p.extent.h) &&
                          within(at.column * m + x, p.extent.w);
        return real ? offset : zeros_at + (offset & (WC_WINOGRAD_BANK_ROW_BYTES - 1));
    }

    WC_DEVICE void fetch(const wc_winograd_params &p, int step, pixels &held) const
    {
        const uint32_t(&channel_bytes)[WC_WINOGRAD_MOST_STEP_CHANNELS] = p.channel_bytes[step + 1 == p.steps];
        WC_UNROLL
        for (int round = 0; round < rounds; round++) {
            if (source[round] < 0 || step >= p.steps)
                continue;
            const char *pixel =
                (const char *)((const element *)p.input +
                               (uint32_t)(source[round] + step * channels * p.plane_elements));
            wc_vector_work(2 * channels + 2);
            WC_UNROLL
            for (int i = 0; i < channels; i++) {
                if constexpr (sizeof(element) * load_pixels == 2)
                    held[round][i] = wc_global_load<uint16_t>(pixel + channel_bytes[i]);
                else
                    held[round][i] = wc_global_load<uint32_t>(pixel + channel_bytes[i]);
            }
        }
    }

    static WC_DEVICE uint32_t held_word(const pixels &held, int round, int word, int pixel)
    {
        if constexpr (sizeof(element) == 4)
            return held[round][word];
        else
            return wc_join_halves(held[round][2 * word], held[round][2 * word + 1], pixel == 1);
    }

    /* A pixel outside the image leaves a stale value in its place, which is never read. */
    static WC_DEVICE void store(const wc_winograd_params &p, int step, const pixels &held)
    {
        WC_UNROLL
        for (int round = 0; round < rounds; round++) {
            /* Unless some store always waits for the loads, nvcc makes each round of loads wait for the last.
             */
            if ((round > 0 || rounds == 1) && !is_stored(p, round))
                continue;
            const int target = stored_cell_of(round) * cell_stride + first_plane() * plane_stride;
            wc_vector_work(load_pixels * (step_chunks + (sizeof(element) == 2 ? channels / 2 : 0)));
            WC_UNROLL
            for (int i = 0; i < load_pixels * step_chunks; i++) {
                const int pixel = i / step_chunks, chunk = i % step_chunks;
                wc_pack<uint32_t, chunk_words> words;
                WC_UNROLL
                for (int word = 0; word < chunk_words; word++)
                    words.at[word] = held_word(held, round, chunk * chunk_words + word, pixel);
                wc_lds_store(buffer_of(step) + target + pixel * plane_stride + chunk * chunk_stride, words);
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

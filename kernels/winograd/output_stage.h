/* The output transform. A wave holds one row of positions, so it reduces that row in registers, and only
 * m values of every m + 2 cross LDS to the thread that finishes the tile. */
#ifndef WC_KERNELS_WINOGRAD_OUTPUT_STAGE_H
#define WC_KERNELS_WINOGRAD_OUTPUT_STAGE_H

#include "kernels/winograd/fragment.h"
#include "kernels/winograd/transforms.h"

namespace
{

template <int COUNT, typename element>
WC_DEVICE void write_pixels(bool wanted, bool accumulate, element *to, wc_pack<float, COUNT> values)
{
    wc_pack<element, COUNT> result;
    if constexpr (sizeof(element) == 2 && COUNT == 2) {
        result = wc_bit_cast<wc_pack<element, 2>>(wc_to_half2(values.at[0], values.at[1]));
    } else {
        WC_UNROLL
        for (int i = 0; i < COUNT; i++)
            result.at[i] = wc_from_float<element>(values.at[i]);
    }
    if constexpr (sizeof(element) == 4) {
        if (accumulate) {
            const auto earlier = wc_global_load_if<wc_pack<float, COUNT>>(wanted, to);
            WC_UNROLL
            for (int i = 0; i < COUNT; i++)
                result.at[i] += earlier.at[i];
        }
    }
    wc_global_store_if(wanted, to, result);
}

template <typename Tile> struct output_stage {
    typedef typename Tile::element element;
    typedef wc_layout<float> layout;
    typedef sums wave_sums[Tile::side][Tile::tile_blocks][Tile::filter_blocks];
    static constexpr int m = Tile::m, side = Tile::side;
    typedef wc_pack<float, m> row;
    static constexpr int pass_filters = wc_winograd_exchange_filters(Tile::config());
    static constexpr int pitch = wc_winograd_exchange_pitch_bytes(Tile::config());
    static constexpr int filters_at_once = Tile::threads / Tile::tiles;

    static WC_DEVICE int exchange_offset(int position_row, int filter, int tile)
    {
        return (position_row * pass_filters + filter) * pitch + tile * (int)sizeof(row);
    }

    static WC_DEVICE void give(const wave_sums &sum, int first_filter)
    {
        const int lane = wc_lane_id();
        WC_UNROLL
        for (int i = 0; i < Tile::tile_blocks * pass_filters / 16; i++) {
            const int tiles = i % Tile::tile_blocks, filters = i / Tile::tile_blocks;
            wc_vector_work(layout::result_slots * transform<m>::output_operations);
            WC_UNROLL
            for (int slot = 0; slot < layout::result_slots; slot++) {
                float positions[side];
                WC_UNROLL
                for (int column = 0; column < side; column++)
                    positions[column] = sum[column][tiles][first_filter / 16 + filters].at[slot];
                wc_lds_store(
                    exchange_offset(Tile::position_row(), 16 * filters + layout::d_col(lane, slot),
                                    Tile::first_wave_tile() + 16 * tiles + layout::d_row(lane, slot)),
                    transform<m>::output(positions));
            }
        }
    }

    /* The plain case has a copy of its own, free of branches, so that its LDS reads overlap. */
    template <bool PLAIN>
    static WC_DEVICE void take(const wc_winograd_params &p, const place &at, bool real, int first_filter)
    {
        const int tile = wc_thread_id() % Tile::tiles, mine = wc_thread_id() / Tile::tiles;
        const int plane = p.out_h * p.out_w, y = at.row * m, x = at.column * m;
        const int first = real ? (at.image * p.extent.k + first_filter) * plane + y * p.out_w + x : 0;
        constexpr int unrolled = PLAIN ? wc_winograd_ceil_div(pass_filters, filters_at_once) : 1;
        WC_NO_UNROLL
        for (int base = 0; base < pass_filters; base += unrolled * filters_at_once) {
            WC_UNROLL
            for (int turn = 0; turn < unrolled; turn++) {
                const int filter = base + turn * filters_at_once + mine;
                if (pass_filters % filters_at_once != 0 && filter >= pass_filters)
                    continue;
                float positions[m][side];
                WC_UNROLL
                for (int i = 0; i < side; i++) {
                    const row values = wc_lds_load<row>(exchange_offset(i, filter, tile));
                    WC_UNROLL
                    for (int j = 0; j < m; j++)
                        positions[j][i] = values.at[j];
                }
                wc_vector_work(m * (transform<m>::output_operations + 3));
                const bool wanted = real && first_filter + filter < p.extent.k;
                write_tile<PLAIN>(p, positions, (element *)p.output + (wanted ? first + filter * plane : 0),
                                  wanted ? p.out_h - y : 0, p.out_w - x);
            }
        }
    }

    template <bool PLAIN>
    static WC_DEVICE void write_tile(const wc_winograd_params &p, const float (&positions)[m][side],
                                     element *to, int rows, int columns)
    {
        WC_UNROLL
        for (int i = 0; i < m; i++) {
            row values;
            WC_UNROLL
            for (int j = 0; j < m; j++)
                values.at[j] = transform<m>::output(positions[j]).at[i];
            if constexpr (PLAIN) {
                write_pixels<m>(i < rows, false, to + i * p.out_w, values);
            } else {
                WC_UNROLL
                for (int j = 0; j < m; j++)
                    write_pixels<1>(i < rows && j < columns, p.accumulate, to + i * p.out_w + j,
                                    {{values.at[j]}});
            }
        }
    }

    static WC_DEVICE void run(const wc_winograd_params &p, const wave_sums &sum, int first_tile,
                              int first_filter)
    {
        const int tile = wc_thread_id() % Tile::tiles;
        const place at = place_of(first_tile + tile, p.cells_w, p.cells_h);
        const bool real = tile < p.group_tiles && at.image < p.extent.n && at.column * m < p.out_w;
        wc_vector_work(24);
        WC_UNROLL
        for (int done = 0; done < Tile::filters; done += pass_filters) {
            wc_barrier();
            give(sum, done);
            wc_barrier();
            if (p.whole_rows && !p.accumulate)
                take<true>(p, at, real, first_filter + done);
            else
                take<false>(p, at, real, first_filter + done);
        }
    }
};

} // namespace

#endif

/* The variable-size batched GEMM. A workgroup multiplies one tile of any size up to its kernel's own.
 * B goes in as the matrix instruction's first operand, so that neighbouring lanes hold neighbouring rows of
 * C. */
#ifndef WC_KERNELS_VBATCHED_GEMM_CUH
#define WC_KERNELS_VBATCHED_GEMM_CUH

#include "kernels/vbatched/kernel.h"
#include "kernels/vbatched/panel.cuh"
#include "kernels/wave/early_start.h"

namespace
{

template <typename T, int TILE_M, int TILE_N, int TILE_K> struct tile_shape {
    typedef T element;
    static WC_CONSTEXPR wc_vbatched_family family()
    {
        return {WC_WAVE_SIZE, sizeof(T), TILE_M, TILE_N, TILE_K, 0, 0};
    }
};

template <typename T> WC_DEVICE typename wc_layout<T>::sum widen(T value)
{
    if constexpr (sizeof(T) == 8)
        return value;
    else
        return wc_to_float(value);
}

template <typename T> WC_DEVICE T narrow(typename wc_layout<T>::sum value)
{
    if constexpr (sizeof(T) == 8)
        return value;
    else
        return wc_from_float<T>(value);
}

template <typename Shape, int GROUPS, bool TRANS_A, bool TRANS_B> struct gemm {
    typedef wc_vbatched_params params;
    static constexpr int threads = group_threads, lds_bytes = 0, min_groups = GROUPS;

    typedef typename Shape::element T;
    typedef wc_layout<T> layout;
    typedef typename layout::sum sum;
    typedef typename layout::result result;
    static constexpr int tile_m = Shape::family().tile_m, tile_n = Shape::family().tile_n;
    static constexpr int tile_k = Shape::family().tile_k, size = sizeof(T);
    static constexpr int most_m = tile_m / WC_VBATCHED_UNIT, most_n = tile_n / WC_VBATCHED_UNIT;
    typedef panel<Shape, tile_m, TRANS_A> panel_a;
    typedef panel<Shape, tile_n, !TRANS_B> panel_b;
    static constexpr int stage_bytes = panel_a::bytes + panel_b::bytes, slices = tile_k / panel_a::slice_k;
    static constexpr int strip_pitch = wc_vbatched_strip_pitch_bytes(Shape::family());

    /* This wave's quarter of the tile: units_m by units_n blocks of 16 by 16. */
    struct quarter {
        int first_m, first_n, units_m, units_n;
        result sums[most_n][most_m];
    };

#if WC_WAVE_SIZE == 32
    static WC_DEVICE auto prepare(const typename layout::operand &values)
    {
        if constexpr (size == 4) {
            /* Cutting costs one instruction less than rounding, and the error stays near 2^-21. */
            wc_split<4> split;
            wc_vector_work(8);
            WC_UNROLL
            for (int i = 0; i < 4; i++) {
                split.high.at[i] = wc_bit_cast<float>(wc_bit_cast<uint32_t>(values.at[i]) & 0xffffe000U);
                split.low.at[i] = values.at[i] - split.high.at[i];
            }
            return split;
        } else {
            return values;
        }
    }

    static WC_DEVICE void multiply_slice(result (&sums)[most_n][most_m], const quarter &q, int base,
                                         int slice, int units_m, int units_n)
    {
        decltype(prepare({})) a[most_m] = {};
        WC_UNROLL
        for (int i = 0; i < most_m; i++)
            if (i < units_m)
                a[i] = prepare(panel_a::template read<false>(base, q.first_m + 16 * i, slice));
        WC_UNROLL
        for (int j = 0; j < most_n; j++) {
            if (j >= units_n)
                continue;
            const auto b =
                prepare(panel_b::template read<true>(base + panel_a::bytes, q.first_n + 16 * j, slice));
            WC_UNROLL
            for (int i = 0; i < most_m; i++)
                if (i < units_m)
                    wc_mma(sums[j][i], b, a[i]);
        }
    }

    static WC_DEVICE void multiply(quarter &q, int base, int units_m, int units_n)
    {
        if constexpr (size != 4) {
            WC_UNROLL
            for (int slice = 0; slice < slices; slice++)
                multiply_slice(q.sums, q, base, slice, units_m, units_n);
            return;
        }
        /* The matrix unit truncates its sums, so each step's are added in true f32. A lone block is cut
         * into short chains, which overlap. */
        const int chain_slices = units_m * units_n == 1 ? 2 : slices;
        static_assert(size != 4 || slices % 2 == 0, "the last chain ends with the step");
        result partial[most_n][most_m] = {};
        WC_UNROLL
        for (int slice = 0; slice < slices; slice++) {
            multiply_slice(partial, q, base, slice, units_m, units_n);
            if ((slice + 1) % chain_slices != 0)
                continue;
            wc_vector_work(units_m * units_n * layout::result_slots);
            WC_UNROLL
            for (int block = 0; block < most_n * most_m; block++) {
                const int j = block / most_m, i = block % most_m;
                WC_UNROLL
                for (int slot = 0; slot < layout::result_slots; slot++)
                    if (i < units_m && j < units_n)
                        q.sums[j][i].at[slot] += partial[j][i].at[slot];
                partial[j][i] = result{};
            }
        }
    }
#else
    static WC_DEVICE void multiply(quarter &q, int base, int units_m, int units_n)
    {
        constexpr int parts = panel_a::slice_k / layout::k;
        typedef wc_pack<typename layout::operand, parts> operands;
        WC_UNROLL
        for (int slice = 0; slice < slices; slice++) {
            /* Reading blocks that are not needed costs less than the branches around them. */
            operands a[most_m], b[most_n];
            WC_UNROLL
            for (int i = 0; i < most_m; i++)
                a[i] = wc_bit_cast<operands>(panel_a::template read<false>(base, q.first_m + 16 * i, slice));
            WC_UNROLL
            for (int j = 0; j < most_n; j++)
                b[j] = wc_bit_cast<operands>(
                    panel_b::template read<true>(base + panel_a::bytes, q.first_n + 16 * j, slice));
            WC_UNROLL
            for (int block = 0; block < most_n * most_m; block++) {
                const int j = block / most_m, i = block % most_m;
                if (i >= units_m || j >= units_n)
                    continue;
                WC_UNROLL
                for (int part = 0; part < parts; part++)
                    wc_mma(q.sums[j][i], b[j].at[part], a[i].at[part]);
            }
        }
    }
#endif

    /* NVIDIA's matrix instructions are too short to branch around, so each tile size gets straight code. */
    template <int FIRST = 0, int COUNT = most_m *most_n>
    static WC_DEVICE void multiply_any(quarter &q, int base)
    {
#if defined(__CUDACC__)
        if constexpr (COUNT == 1)
            multiply(q, base, FIRST % most_m + 1, FIRST / most_m + 1);
        else if ((q.units_n - 1) * most_m + q.units_m - 1 < FIRST + COUNT / 2)
            multiply_any<FIRST, COUNT / 2>(q, base);
        else
            multiply_any<FIRST + COUNT / 2, COUNT / 2>(q, base);
#else
        multiply(q, base, q.units_m, q.units_n);
#endif
    }

    static WC_DEVICE void wait_for_oldest_copy(int stages)
    {
        static_assert(WC_VBATCHED_MOST_STAGES == 4, "the count of pending copies is part of the instruction");
        wc_copy_wait<2>();
        if (stages <= 3)
            wc_copy_wait<1>();
        if (stages <= 2)
            wc_copy_wait<0>();
    }

    static WC_DEVICE void fetch(panel_a &a, panel_b &b, int base, int k_left, int least_whole_k)
    {
        if (k_left >= least_whole_k) {
            a.fetch_whole(base);
            b.fetch_whole(base + panel_a::bytes);
        } else if (k_left > 0) {
            a.fetch_any(base, k_left);
            b.fetch_any(base + panel_a::bytes, k_left);
        }
        wc_copy_commit();
    }

    static WC_DEVICE void deposit(const panel_a &a, const panel_b &b, int base)
    {
        a.deposit(base);
        b.deposit(base + panel_a::bytes);
    }

    static WC_DEVICE void accumulate(quarter &q, const wc_vbatched_tile &tile, int stages)
    {
        panel_a a(tile.a, tile.lda, tile.m);
        panel_b b(tile.b, tile.ldb, tile.n);
        const int least_whole_k = a.has_whole_chunks() && b.has_whole_chunks() ? tile_k : INT32_MAX;
        const int first_base = lds_origin(), last_base = first_base + (stages - 1) * stage_bytes;
        const int ahead = WC_WAVE_SIZE == 32 ? stages - 1 : 1;
        int k_left = tile.k;
        wc_wait_for_earlier_kernels();
        if (tile.k == 0)
            return;
        WC_NO_UNROLL
        for (int step = 0; step < ahead; step++, k_left -= tile_k)
            fetch(a, b, first_base + step * stage_bytes, k_left, least_whole_k);
        deposit(a, b, first_base);
        WC_NO_UNROLL
        for (int base = first_base, free_base = last_base; k_left > -ahead * tile_k; k_left -= tile_k) {
            wc_vector_work(10);
            wait_for_oldest_copy(stages);
            wc_barrier();
            fetch(a, b, free_base, k_left, least_whole_k);
            multiply_any(q, base);
            if (WC_WAVE_SIZE == 64 && k_left > 0) {
                if (stages == 1)
                    wc_barrier();
                deposit(a, b, free_base);
            }
            free_base = base;
            base = base == last_base ? first_base : base + stage_bytes;
        }
    }

    static constexpr int chunk_elements = 16 / size;
    typedef wc_pack<T, chunk_elements> chunk;

    /* Writes `count` neighbouring elements of C, at most one chunk, from the sums at `offset` in LDS. */
    static WC_DEVICE void store_chunk(const params &p, char *to, int offset, int count, bool aligned)
    {
        const sum alpha = (sum)p.alpha, beta = (sum)p.beta;
        if (!aligned || count < chunk_elements) {
            WC_NO_UNROLL
            for (int i = 0; i < wc_min(count, chunk_elements); i++) {
                const sum before = widen(wc_global_load_if<T>(beta != 0, to + i * size));
                const sum product = wc_lds_load<sum>(offset + i * (int)sizeof(sum));
                wc_global_store(to + i * size, narrow<T>(alpha * product + beta * before));
            }
            return;
        }
        constexpr int part_sums = 16 / sizeof(sum);
        sum values[chunk_elements];
        WC_UNROLL
        for (int first = 0; first < chunk_elements; first += part_sums) {
            const auto part = wc_lds_load<wc_pack<sum, part_sums>>(offset + first * (int)sizeof(sum));
            WC_UNROLL
            for (int i = 0; i < part_sums; i++)
                values[first + i] = alpha * part.at[i];
        }
        if (beta != 0) {
            const chunk before = wc_global_load<chunk>(to);
            WC_UNROLL
            for (int i = 0; i < chunk_elements; i++)
                values[i] += beta * widen(before.at[i]);
        }
        chunk stored;
        wc_vector_work(8 + 2 * chunk_elements);
        WC_UNROLL
        for (int i = 0; i < chunk_elements; i++)
            stored.at[i] = narrow<T>(values[i]);
        wc_global_store(to, stored);
    }

    static WC_DEVICE void spill_strip(const result (&sums)[most_m], int units_m, int base)
    {
        constexpr int run = WC_WAVE_SIZE == 32 ? 2 : 1; /* slots that are neighbours in a line */
        const int lane = wc_lane_id();
        WC_UNROLL
        for (int i = 0; i < most_m; i++) {
            WC_UNROLL
            for (int slot = 0; slot < layout::result_slots; slot += run) {
                wc_pack<sum, run> values;
                WC_UNROLL
                for (int r = 0; r < run; r++)
                    values.at[r] = sums[i].at[slot + r];
                if (i < units_m)
                    wc_lds_store(base + layout::d_row(lane, slot) * strip_pitch +
                                     (16 * i + layout::d_col(lane, slot)) * (int)sizeof(sum),
                                 values);
            }
        }
    }

    static WC_DEVICE void store(const params &p, const quarter &q, const wc_vbatched_tile &tile)
    {
        constexpr int line_chunks = tile_m / 2 / chunk_elements, pass_lines = WC_WAVE_SIZE / line_chunks;
        const int base = wc_wave_id() * 16 * strip_pitch;
        const int first_line = (unsigned)wc_lane_id() / line_chunks;
        const int element = (unsigned)wc_lane_id() % line_chunks * chunk_elements;
        const int count = wc_min(tile.m - q.first_m, 16 * q.units_m) - element;
        const int64_t line_bytes = (int64_t)tile.ldc * size;
        const bool aligned = ((tile.c | line_bytes) & 15) == 0;
        const uint64_t corner = tile.c + (q.first_m + element) * size + (q.first_n + first_line) * line_bytes;
        WC_UNROLL
        for (int j = 0; j < most_n; j++) {
            if (j >= q.units_n)
                continue;
            if (j > 0)
                wc_wave_sync();
            spill_strip(q.sums[j], q.units_m, base);
            wc_wave_sync();
            const int lines = count > 0 ? wc_min(tile.n - q.first_n - 16 * j, 16) : 0;
            uint64_t to = corner + 16 * j * line_bytes;
            WC_NO_UNROLL
            for (int line = first_line; line < lines; line += pass_lines, to += pass_lines * line_bytes)
                store_chunk(p, global_pointer(to), base + line * strip_pitch + element * (int)sizeof(sum),
                            count, aligned);
        }
    }

    /* Every read of host memory crosses the bus, so there one request serves the whole workgroup. */
    static WC_DEVICE wc_vbatched_tile load_record(const wc_vbatched_tile *record, bool on_host)
    {
        constexpr int count = sizeof *record / 16;
        wc_pack<wc_bytes16, count> parts;
        if (on_host) {
            const int offset = 16 * wc_thread_id();
            if (wc_thread_id() < count)
                wc_lds_store(offset, wc_global_load<wc_bytes16>((const char *)record + offset));
            wc_barrier();
            WC_UNROLL
            for (int i = 0; i < count; i++)
                parts.at[i] = wc_lds_load<wc_bytes16>(16 * i);
            wc_barrier();
        } else {
            WC_UNROLL
            for (int i = 0; i < count; i++)
                parts.at[i] = wc_global_load<wc_bytes16>((const char *)record + 16 * i);
        }
#if defined(__HIP_DEVICE_COMPILE__) /* into scalar registers, so that branches on it are scalar too */
        WC_UNROLL
        for (int i = 0; i < 4 * count; i++)
            parts.at[i / 4].at[i % 4] = __builtin_amdgcn_readfirstlane(parts.at[i / 4].at[i % 4]);
#endif
        return wc_bit_cast<wc_vbatched_tile>(parts);
    }

    static WC_DEVICE void run(const params &p)
    {
        wc_vbatched_tile tile = load_record(p.tiles + wc_group_id(p.magma_style ? 2 : 0), p.tiles_on_host);
        quarter q = {0, 0, most_m, most_n, {}};
        wc_vector_work(60);
        if (p.magma_style) {
            const int64_t row = (int64_t)wc_group_id(0) * tile_m, column = (int64_t)wc_group_id(1) * tile_n;
            if (row >= tile.m || column >= tile.n)
                return;
            tile.a += (TRANS_A ? row * tile.lda : row) * size;
            tile.b += (TRANS_B ? column : column * tile.ldb) * size;
            tile.c += (row + column * tile.ldc) * size;
            tile.m = wc_min(tile.m - (int)row, tile_m);
            tile.n = wc_min(tile.n - (int)column, tile_n);
        } else {
            q.units_m = most_m == 1 ? 1 : tile.m >> WC_VBATCHED_UNITS_SHIFT;
            q.units_n = most_n == 1 ? 1 : tile.n >> WC_VBATCHED_UNITS_SHIFT;
            tile.m &= (1 << WC_VBATCHED_UNITS_SHIFT) - 1;
            tile.n &= (1 << WC_VBATCHED_UNITS_SHIFT) - 1;
        }
        q.first_m = (wc_wave_id() & 1) * 16 * q.units_m;
        q.first_n = (wc_wave_id() >> 1) * 16 * q.units_n;
        accumulate(q, tile, p.stages);
        wc_barrier();
        store(p, q, tile);
    }
};

template <typename T, int WAVE_SIZE, int BYTES, int TILE_M, int TILE_N, int TILE_K, int GROUPS>
void offer_kernel(wc_vbatched_family wanted, bool trans_a, bool trans_b, const char *name, wc_kernel *found)
{
    if constexpr (WAVE_SIZE == WC_WAVE_SIZE && BYTES == sizeof(T)) {
        typedef tile_shape<T, TILE_M, TILE_N, TILE_K> shape;
        if (wanted.tile_m != TILE_M || wanted.tile_n != TILE_N || wanted.tile_k != TILE_K)
            return;
        if (trans_a)
            *found = trans_b ? wc_kernel_of<gemm<shape, GROUPS, true, true>>(name)
                             : wc_kernel_of<gemm<shape, GROUPS, true, false>>(name);
        else
            *found = trans_b ? wc_kernel_of<gemm<shape, GROUPS, false, true>>(name)
                             : wc_kernel_of<gemm<shape, GROUPS, false, false>>(name);
    }
}

template <typename T> wc_kernel find_kernel(wc_vbatched_family wanted, bool trans_a, bool trans_b)
{
    wc_kernel found = {};
#define OFFER(wave_size, bytes, m, n, k, groups, registers)                                                  \
    offer_kernel<T, wave_size, bytes, m, n, k, groups>(wanted, trans_a, trans_b,                             \
                                                       "vbatched " #m "x" #n "x" #k, &found);
    WC_VBATCHED_FAMILIES(OFFER)
#undef OFFER
    return found;
}

} // namespace

#endif

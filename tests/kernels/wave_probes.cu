#include "kernels/wave/wave.h"
#include "tests/kernels/wave_probes.h"

namespace
{

struct probes {
    typedef probe_params params;
    static constexpr int threads = PROBE_THREADS, lds_bytes = 4 * threads, min_groups = 1;

    static WC_DEVICE void run(const params &p)
    {
        const int thread = wc_thread_id(), mine = 4 * thread, mirror = lds_bytes - 4 - mine;
        int value = wc_global_load<int>(p.data + thread);
        if (p.which == PROBE_COPY_NOT_AWAITED)
            wc_copy_async<4>(mine, p.data + thread);
        else if (p.which == PROBE_NEIGHBOURING_BYTES)
            wc_lds_store(thread % 64 * 2 + thread / 64, (uint8_t)value);
        else
            wc_lds_store(mine + (p.which == PROBE_PAST_THE_END ? 4
                                 : p.which == PROBE_MISALIGNED ? 2
                                                               : 0),
                         value);
        if (p.which == PROBE_LANES_WITH_SYNC)
            wc_wave_sync();
        if (p.which == PROBE_LANES_WITH_SYNC || p.which == PROBE_LANES_WITHOUT_SYNC)
            value = wc_lds_load<int>(mine ^ 4);
        if (p.which == PROBE_DIVERGENT_SHUFFLE && thread % 2 == 0)
            value = wc_shuffle(value, 0);
        if ((p.which == PROBE_HALF_A_WAVE_WAITS && thread % 2) ||
            (p.which == PROBE_A_WAVE_LEAVES && thread >= 64))
            return;
        if (p.which != PROBE_READ_TOO_EARLY)
            wc_barrier();
        value = wc_lds_load<int>(mirror);
        if (p.which == PROBE_WRITE_TOO_EARLY)
            wc_lds_store(mine, value);
        if (p.which == PROBE_ODD_LANES_STORE && thread % 2)
            wc_global_store(p.data + thread, 0);
        wc_global_store(p.data + thread, value);
    }
};

template <typename T> void locate(char matrix, int lane, int slot, int at[2])
{
    typedef wc_layout<T> layout;
    at[0] = (matrix == 'A' ? layout::a_row : matrix == 'B' ? layout::b_k : layout::d_row)(lane, slot);
    at[1] = (matrix == 'A' ? layout::a_k : matrix == 'B' ? layout::b_col : layout::d_col)(lane, slot);
}

} // namespace

wc_kernel WC_WAVE_EXPORT(probe_kernel)(void)
{
    return wc_kernel_of<probes>("probe");
}

void WC_WAVE_EXPORT(probe_layout)(int element_bytes, char matrix, int lane, int slot, int at[2])
{
    (element_bytes == 1   ? locate<int8_t>
     : element_bytes == 2 ? locate<wc_half>
     : element_bytes == 4 ? locate<float>
                          : locate<double>)(matrix, lane, slot, at);
}

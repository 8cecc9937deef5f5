/* Kernels for test_recorded.c, chosen by the field `case`. */
#include "kernels/wave/simulated.h"
#include "kernels/wave/wave.h"

namespace
{

enum { DEADLOCK, OUTSIDE, LOAD_THEN_MULTIPLY, LOAD_AHEAD };

struct cases {
    struct params {
        const float *data;
        int which;
    };
    static constexpr int threads = 128, lds_bytes = 0, min_groups = 1, steps = 20, products = 32;
    typedef wc_layout<wc_half> layout;

    static WC_DEVICE layout::operand load(const params &p, int step)
    {
        return wc_global_load<layout::operand>(p.data + 4 * (step * threads + wc_thread_id()));
    }

    static WC_DEVICE void run(const params &p)
    {
        if (p.which == DEADLOCK && wc_thread_id() < WC_WAVE_SIZE)
            wc_barrier();
        if (p.which == OUTSIDE)
            load(p, 10 * steps);
        layout::result sums = {};
        layout::operand next = load(p, 0);
        for (int step = 0; step < steps; step++) {
            layout::operand now = next;
            next = load(p, step + 1);
            if (p.which == LOAD_THEN_MULTIPLY)
                now = next;
            for (int i = 0; i < products; i++)
                wc_mma(sums, now, now);
        }
    }
};

} // namespace

void WC_WAVE_EXPORT(wc_simulated)(wc_simulator *simulator)
{
    const cases::params params = {
        (const float *)simulator->allocate(simulator, 16 * cases::threads * (cases::steps + 1)),
        (int)simulator->field(simulator, "case", 0, 0, LOAD_AHEAD)};
    const wc_kernel kernel = wc_kernel_of<cases>("cases");
    const int grid[3] = {1, 1, 1};
    simulator->launch(simulator, &kernel, grid, 32, &params);
}

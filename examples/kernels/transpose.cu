/* A kernel of your own in the simulator:
 *     make examples/kernels/transpose.so
 *     wavecast simulate examples/kernels/transpose.so --device mi210 n=2048 pitch=33 */
#include "kernels/wave/simulated.h"
#include "kernels/wave/wave.h"

namespace
{

struct transpose {
    struct params {
        const float *input;
        float *output;
        int n, pitch;
    };
    static constexpr int side = 32, threads = 256, rows = threads / side, min_groups = 1;
    static constexpr int most_pitch = 40, lds_bytes = side * most_pitch * 4;

    static WC_DEVICE void run(const params &p)
    {
        const int x = wc_thread_id() % side, y = wc_thread_id() / side;
        const int64_t left = wc_group_id(0) * side, top = wc_group_id(1) * side;
        float held[side / rows];
        wc_vector_work(8);
        WC_UNROLL
        for (int i = 0; i < side / rows; i++)
            held[i] = wc_global_load<float>(p.input + (top + i * rows + y) * p.n + left + x);
        WC_UNROLL
        for (int i = 0; i < side / rows; i++)
            wc_lds_store(4 * ((i * rows + y) * p.pitch + x), held[i]);
        wc_barrier();
        WC_UNROLL
        for (int i = 0; i < side / rows; i++) {
            const float value = wc_lds_load<float>(4 * (x * p.pitch + i * rows + y));
            wc_global_store(p.output + (left + i * rows + y) * p.n + top + x, value);
        }
    }
};

} // namespace

void WC_WAVE_EXPORT(wc_simulated)(wc_simulator *simulator)
{
    constexpr int side = transpose::side, registers = 16;
    const int tiles = ((int)simulator->field(simulator, "n", 1024, 1, 65536) + side - 1) / side;
    const int pitch = (int)simulator->field(simulator, "pitch", side, side, transpose::most_pitch);
    const size_t size_bytes = sizeof(float) * tiles * side * tiles * side;
    const transpose::params params = {(const float *)simulator->allocate(simulator, size_bytes),
                                      (float *)simulator->allocate(simulator, size_bytes), tiles * side,
                                      pitch};
    const wc_kernel kernel = wc_kernel_of<transpose>("transpose");
    const int grid[3] = {tiles, tiles, 1};
    simulator->launch(simulator, &kernel, grid, registers, &params);
}

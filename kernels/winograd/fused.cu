/* Compiles the fused kernel in every configuration of this flavour. */
#include "kernels/winograd/configs.h"
#include "kernels/winograd/fused.h"
#include "kernels/winograd/hopper.h"

#if defined(WC_WAVE_NVIDIA)
#define CONFIGS(X) WC_WINOGRAD_NVIDIA_F32(X) WC_WINOGRAD_NVIDIA_F16(X)
#elif defined(WC_WAVE_AMD)
#define CONFIGS(X) WC_WINOGRAD_AMD_F32(X) WC_WINOGRAD_AMD_F16(X)
#else
#define CONFIGS(X) WC_WINOGRAD_AMD_F32_FIRST(X) WC_WINOGRAD_AMD_F16_FIRST(X)
#endif

namespace
{

template <typename Tile> wc_kernel kernel_of()
{
    if constexpr (Tile::config().wgmma)
        return wc_kernel_of<hopper<Tile>>("winograd");
    else
        return wc_kernel_of<fused<Tile>>("winograd");
}

/* Sets *kernel if `wanted` is the configuration FIELDS, whatever its run-time techniques. */
template <int... FIELDS> void offer(wc_winograd_config wanted, [[maybe_unused]] bool pairs, wc_kernel *kernel)
{
    constexpr wc_winograd_config built = {FIELDS...};
    wanted.without &= WC_WINOGRAD_BUILT_IN;
    if (memcmp(&wanted, &built, sizeof built) != 0)
        return;
    if constexpr (built.element_bytes == 4) {
        *kernel = kernel_of<tile_shape<float, false, FIELDS...>>();
    } else {
        constexpr bool can_pair = !(built.without & WC_WINOGRAD_REUSE);
        *kernel = pairs ? kernel_of<tile_shape<wc_half, can_pair, FIELDS...>>()
                        : kernel_of<tile_shape<wc_half, false, FIELDS...>>();
    }
}

} // namespace

wc_kernel WC_WAVE_EXPORT(wc_winograd_kernel)(const wc_winograd_config *config, bool pairs)
{
    wc_kernel kernel = {};
#define OFFER(...) offer<__VA_ARGS__>(*config, pairs, &kernel);
    CONFIGS(OFFER)
    return kernel;
}

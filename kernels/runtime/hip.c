/* What only HIP has: its properties and streams with a mask of compute units. */
#ifndef WC_BACKEND_HIP /* tools that read this file alone */
#define WC_BACKEND_HIP
#endif

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "kernels/runtime/native.h"

wc_status wc_native_describe(wc_gpu *gpu, const wc_gpu_options *options, wc_error *err)
{
    hipDeviceProp_t card;
    const wc_status status =
        wc_native_check(hipGetDeviceProperties(&card, options->index), "reading the card's properties", err);
    if (status != WC_OK)
        return status;
    gpu->flavour = options->no_matrix ? WC_FLAVOUR_FMA : WC_FLAVOUR_AMD;
    gpu->facts = (wc_gpu_facts){
        .backend = "hip",
        .vendor = "amd",
        .wave_size = card.warpSize,
        .compute_units = card.multiProcessorCount,
        .clock_mhz = card.clockRate / 1000,
        .memory_clock_mhz = card.memoryClockRate / 1000,
        .memory_bus_bits = card.memoryBusWidth,
        .threads_per_cu = card.maxThreadsPerMultiProcessor,
        .lds_bytes_per_cu = card.maxSharedMemoryPerMultiProcessor,
        .lds_bytes_per_group = card.sharedMemPerBlock,
        .l2_bytes = (size_t)card.l2CacheSize,
        .memory_bytes = card.totalGlobalMem,
    };
    int driver = 0;
    (void)hipDriverGetVersion(&driver);
    /* The target comes with its features, as in gfx90a:sramecc+:xnack-. Some drivers give no name. */
    snprintf(gpu->facts.target, sizeof gpu->facts.target, "%.*s", (int)strcspn(card.gcnArchName, ":"),
             card.gcnArchName);
    snprintf(gpu->facts.name, sizeof gpu->facts.name, "%s", card.name[0] ? card.name : gpu->facts.target);
    snprintf(gpu->facts.driver, sizeof gpu->facts.driver, "HIP %d", driver);
    if (card.warpSize != 64)
        return wc_fail(err, WC_ERR_SYSTEM, "%s has waves of %d lanes; the HIP kernels need 64",
                       gpu->facts.name, card.warpSize);
    return WC_OK;
}

wc_status wc_native_partition(wc_gpu *gpu, const wc_gpu_options *options, wc_error *err)
{
    /* The driver deals the mask's bits to the shader engines in turn, so the first bits spread evenly. */
    uint32_t mask[32] = {0};
    for (int unit = 0; unit < options->compute_units && unit < 32 * 32; unit++)
        mask[unit / 32] |= 1u << (unit % 32);
    const uint32_t words = (uint32_t)(gpu->facts.compute_units + 31) / 32;
    gpu->facts.compute_units = options->compute_units;
    return wc_native_check(hipExtStreamCreateWithCUMask(&gpu->stream, words, mask),
                           "creating a stream on some of the compute units", err);
}

void wc_native_release_partition(wc_gpu *gpu)
{
    (void)gpu;
}

wc_status wc_native_prepare(wc_gpu *gpu, const wc_kernel *kernel, wc_error *err)
{
    if ((size_t)kernel->lds_bytes > gpu->facts.lds_bytes_per_group)
        return wc_fail(err, WC_ERR_SYSTEM, "%s needs %zu bytes of LDS, and the card has %zu", kernel->name,
                       (size_t)kernel->lds_bytes, gpu->facts.lds_bytes_per_group);
    return WC_OK;
}

wc_status wc_gpu_launch_early(wc_gpu *gpu, const wc_kernel *kernel, wc_gpu_grid grid, const void *params,
                              wc_error *err)
{
    return wc_gpu_launch(gpu, kernel, grid, params, err);
}

wc_native_status wc_native_pin(void **host, size_t size_bytes)
{
    return hipHostMalloc(host, size_bytes, hipHostMallocDefault);
}

void wc_native_unpin(void *host)
{
    (void)hipHostFree(host);
}

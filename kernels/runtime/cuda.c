/* What only CUDA has: its properties, green contexts and the opt-in to large shared memory. */
#include <cuda.h>
#include <cudaTypedefs.h>
#include <stdio.h>

#include "base/error.h"
#include "kernels/runtime/native.h"

static int attribute(enum cudaDeviceAttr which, int index)
{
    int value = 0;
    return cudaDeviceGetAttribute(&value, which, index) == cudaSuccess ? value : 0;
}

wc_status wc_native_describe(wc_gpu *gpu, const wc_gpu_options *options, wc_error *err)
{
    struct cudaDeviceProp card;
    const wc_status status =
        wc_native_check(cudaGetDeviceProperties(&card, options->index), "reading the card's properties", err);
    if (status != WC_OK)
        return status;
    gpu->flavour = WC_FLAVOUR_NVIDIA;
    gpu->starts_early = card.major >= 9;
    gpu->facts = (wc_gpu_facts){
        .backend = "cuda",
        .vendor = "nvidia",
        .wave_size = card.warpSize,
        .compute_units = card.multiProcessorCount,
        .clock_mhz = attribute(cudaDevAttrClockRate, options->index) / 1000,
        .memory_clock_mhz = attribute(cudaDevAttrMemoryClockRate, options->index) / 1000,
        .memory_bus_bits = card.memoryBusWidth,
        .threads_per_cu = card.maxThreadsPerMultiProcessor,
        .registers_per_cu = card.regsPerMultiprocessor,
        .lds_bytes_per_cu = card.sharedMemPerMultiprocessor,
        .lds_bytes_per_group = card.sharedMemPerBlockOptin,
        .l2_bytes = (size_t)card.l2CacheSize,
        .memory_bytes = card.totalGlobalMem,
    };
    int driver = 0;
    (void)cudaDriverGetVersion(&driver);
    snprintf(gpu->facts.name, sizeof gpu->facts.name, "%s", card.name);
    snprintf(gpu->facts.target, sizeof gpu->facts.target, "sm_%d%d", card.major, card.minor);
    snprintf(gpu->facts.driver, sizeof gpu->facts.driver, "CUDA %d.%d", driver / 1000, driver % 1000 / 10);
    return WC_OK;
}

#if CUDART_VERSION >= 12050

/* Looked up at run time: a program linked to libcuda would not start on a node with no driver. */
static bool find_in_driver(const char *name, void *function)
{
    void **address = function;
    return cudaGetDriverEntryPointByVersion(name, address, 12050, cudaEnableDefault, NULL) == cudaSuccess &&
           *address;
}

wc_status wc_native_partition(wc_gpu *gpu, const wc_gpu_options *options, wc_error *err)
{
    PFN_cuDeviceGetDevResource_v12040 get_resource = NULL;
    PFN_cuDevSmResourceSplitByCount_v12040 split = NULL;
    PFN_cuDevResourceGenerateDesc_v12040 describe = NULL;
    PFN_cuGreenCtxCreate_v12040 create = NULL;
    PFN_cuGreenCtxStreamCreate_v12050 create_stream = NULL;
    if (!find_in_driver("cuDeviceGetDevResource", &get_resource) ||
        !find_in_driver("cuDevSmResourceSplitByCount", &split) ||
        !find_in_driver("cuDevResourceGenerateDesc", &describe) ||
        !find_in_driver("cuGreenCtxCreate", &create) ||
        !find_in_driver("cuGreenCtxStreamCreate", &create_stream))
        return wc_fail(err, WC_ERR_SYSTEM, "holding kernels to some compute units needs a CUDA 12.5 driver");

    CUdevResource whole, part;
    CUdevResourceDesc description = NULL;
    CUgreenCtx context = NULL;
    unsigned groups = 1;
    CUresult result = get_resource(options->index, &whole, CU_DEV_RESOURCE_TYPE_SM);
    /* Our kernels use no clusters, so SMs may be granted in pairs rather than in eights. */
    if (result == CUDA_SUCCESS)
        result = split(&part, &groups, &whole, NULL, CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING,
                       (unsigned)options->compute_units);
    if (result == CUDA_SUCCESS)
        result = describe(&description, &part, 1);
    if (result == CUDA_SUCCESS)
        result = create(&context, description, options->index, CU_GREEN_CTX_DEFAULT_STREAM);
    gpu->partition = context;
    if (result == CUDA_SUCCESS)
        result = create_stream(&gpu->stream, context, CU_STREAM_NON_BLOCKING, 0);
    if (result != CUDA_SUCCESS)
        return wc_fail(err, WC_ERR_SYSTEM, "the driver refused a green context of %d SMs (its error %d)",
                       options->compute_units, (int)result);
    gpu->facts.compute_units = (int)part.sm.smCount;
    return WC_OK;
}

void wc_native_release_partition(wc_gpu *gpu)
{
    PFN_cuGreenCtxDestroy_v12040 destroy = NULL;
    if (gpu->partition && find_in_driver("cuGreenCtxDestroy", &destroy))
        (void)destroy(gpu->partition);
}

#else

wc_status wc_native_partition(wc_gpu *gpu, const wc_gpu_options *options, wc_error *err)
{
    (void)gpu;
    return wc_fail(err, WC_ERR_SYSTEM, "holding kernels to %d compute units needs CUDA 12.5",
                   options->compute_units);
}

void wc_native_release_partition(wc_gpu *gpu)
{
    (void)gpu;
}

#endif

wc_status wc_native_prepare(wc_gpu *gpu, const wc_kernel *kernel, wc_error *err)
{
    enum { LDS_BYTES_WITHOUT_ASKING = 48 * 1024 };
    const void *entry = kernel->entry;
    if (kernel->lds_bytes <= LDS_BYTES_WITHOUT_ASKING)
        return WC_OK;
    for (int i = 0; i < WC_PREPARED_KERNELS; i++)
        if (gpu->prepared[i] == entry)
            return WC_OK;
    const wc_status status =
        wc_native_check(cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                             (int)gpu->facts.lds_bytes_per_group),
                        kernel->name, err);
    if (status == WC_OK)
        gpu->prepared[gpu->prepared_count++ % WC_PREPARED_KERNELS] = entry;
    return status;
}

wc_status wc_gpu_launch_early(wc_gpu *gpu, const wc_kernel *kernel, wc_gpu_grid grid, const void *params,
                              wc_error *err)
{
    if (!gpu->starts_early || !grid.x || !grid.y || !grid.z)
        return wc_gpu_launch(gpu, kernel, grid, params, err);
    const wc_status status = wc_native_prepare(gpu, kernel, err);
    if (status != WC_OK)
        return status;
    cudaLaunchAttribute early = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                 .val.programmaticStreamSerializationAllowed = 1};
    const cudaLaunchConfig_t launch = {{grid.x, grid.y, grid.z},
                                       {(unsigned)kernel->threads, 1, 1},
                                       (size_t)kernel->lds_bytes,
                                       gpu->stream,
                                       &early,
                                       1};
    void *arguments[] = {(void *)params};
    return wc_native_check(cudaLaunchKernelExC(&launch, kernel->entry, arguments), kernel->name, err);
}

wc_native_status wc_native_pin(void **host, size_t size_bytes)
{
    return cudaMallocHost(host, size_bytes);
}

void wc_native_unpin(void *host)
{
    (void)cudaFreeHost(host);
}

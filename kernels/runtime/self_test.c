#include "kernels/wave/self_test.h"
#include "base/error.h"
#include "kernels/runtime/gpu.h"

wc_status wc_gpu_self_test(wc_gpu *gpu, wc_error *err)
{
    const wc_kernel kernel = WC_WAVE_PICK(wc_self_test_kernel, wc_gpu_flavour(gpu))();
    int wrong_count = 0;
    void *counter = NULL;
    wc_status status = wc_gpu_alloc(gpu, sizeof wrong_count, &counter, err);
    if (status == WC_OK)
        status = wc_gpu_fill(gpu, counter, 0, sizeof wrong_count, err);
    if (status == WC_OK) {
        status = wc_gpu_launch(gpu, &kernel, (wc_gpu_grid){1, 1, 1}, &(wc_self_test_params){counter}, err);
        if (status != WC_OK)
            wc_error_locate(err, "was this built with ARCH=%s?", wc_gpu_facts_of(gpu)->target);
    }
    if (status == WC_OK)
        status = wc_gpu_download(gpu, &wrong_count, counter, sizeof wrong_count, err);
    wc_gpu_free(gpu, counter);
    if (status == WC_OK && wrong_count != 0)
        return wc_fail(err, WC_ERR_SYSTEM, "%s: %d elements are wrong", kernel.name, wrong_count);
    return status;
}

/* The class's answer to predict, compare and sweep: the fastest algorithm by the analytic model. */
#include <math.h>

#include "model/kinds/conv.h"
#include "model/kinds/gemm.h"
#include "model/manycore/analytic.h"

enum { CHOICE_DIGITS = 7 };
static const uint64_t choice_radix[CHOICE_DIGITS] = {WC_BATCHED_AUTO, WC_KEEP_AUTO, 3, 2048, 2048, 2048,
                                                     1 << 24};

static uint64_t record_choice(const wc_batch_plan *plan)
{
    const int64_t digits[] = {plan->algorithm, plan->order,    plan->c_buffers, plan->block[0],
                              plan->block[1],  plan->block[2], plan->bundle};
    uint64_t choice = 0;
    for (int i = CHOICE_DIGITS - 1; i >= 0; i--) {
        if ((uint64_t)digits[i] >= choice_radix[i])
            return 0;
        choice = choice * choice_radix[i] + (uint64_t)digits[i];
    }
    return choice;
}

/* The same plan on a device that differs in one figure. False if it does not suit that device. */
static bool recall_choice(const wc_chip *chip, const wc_batch *batch, uint64_t choice, wc_batch_plan *plan)
{
    int64_t digits[CHOICE_DIGITS];
    for (int i = 0; i < CHOICE_DIGITS; choice /= choice_radix[i++])
        digits[i] = (int64_t)(choice % choice_radix[i]);
    if (!digits[2] || wc_batch_plan_start(chip, batch, (wc_batched_algorithm)digits[0], plan, NULL))
        return false;
    plan->order = (wc_loop_order)digits[1];
    plan->c_buffers = (int)digits[2];
    for (int axis = 0; axis < WC_AXES; axis++)
        plan->block[axis] = digits[3 + axis];
    plan->bundle = digits[6];
    return wc_plan_fits(plan);
}

/* A convolution is a GEMM after a pass that writes out its patches. */
static wc_status lower_conv(const wc_chip *chip, const wc_problem *problem, wc_gemm_shape *shape,
                            double *pass_cycles, wc_error *err)
{
    if (!wc_conv_allows(problem, WC_CONV_IM2COL_GEMM))
        return wc_fail(err, WC_ERR_INPUT, "algorithm must be best or im2col_gemm on device %s, a manycore",
                       chip->hardware->name);
    const wc_conv_geometry conv = wc_conv_geometry_of(problem);
    const wc_conv_product product = wc_conv_product_of(&conv);
    if (fmax(fmax(product.m, product.n), fmax(product.k, product.batch)) > WC_LARGEST_SIZE)
        return wc_fail(
            err, WC_ERR_INPUT,
            "the convolution is a GEMM of %.0f x %.0f x %.0f; on a manycore each must be at most %d",
            product.m, product.n, product.k, WC_LARGEST_SIZE);
    *shape = (wc_gemm_shape){{(int64_t)ceil(product.m), (int64_t)ceil(product.n), (int64_t)ceil(product.k)},
                             (int64_t)ceil(product.batch)};
    const double patch_bytes = product.k * product.n * product.batch * chip->element_bytes;
    if (conv.taps > 1 || conv.input_pixels != conv.output_pixels)
        *pass_cycles = chip->launch_cycles + (product.b_bytes / chip->facts->dma.read_efficiency +
                                              patch_bytes / chip->facts->dma.write_efficiency) /
                                                 chip->memory_bytes_per_cycle;
    return WC_OK;
}

wc_status wc_manycore_estimate(const wc_device *device, const wc_problem *problem, wc_estimate *estimate,
                               wc_error *err)
{
    wc_chip chip;
    wc_status status = wc_chip_from_device(device, wc_problem_dtype(problem), &chip, err);
    if (status)
        return status;
    const int64_t *field = problem->field;
    wc_gemm_shape shape = {{field[WC_GEMM_M], field[WC_GEMM_N], field[WC_GEMM_K]}, field[WC_GEMM_BATCH]};
    wc_batch batch = wc_batch_of(&shape, 1);
    double pass_cycles = 0;
    if (problem->kind == &wc_kind_gemm) {
        batch.trans_a = field[WC_GEMM_TRANS_A];
        batch.trans_b = field[WC_GEMM_TRANS_B];
    } else if (problem->kind == &wc_kind_conv) {
        status = lower_conv(&chip, problem, &shape, &pass_cycles, err);
    } else {
        status = wc_fail(err, WC_ERR_INPUT,
                         "kind is %s, but device %s is a manycore, which is modelled for gemm and conv",
                         problem->kind->name, device->hardware.name);
    }
    wc_batch_plan plan;
    if (!status && !recall_choice(&chip, &batch, estimate->choice, &plan))
        status = wc_find_fastest(&chip, &batch, &plan, err);
    if (status)
        return status;
    const wc_batch_time time = wc_plan_time(&plan);
    const double cycles = time.cycles + pass_cycles;
    estimate->time_us = cycles / device->hardware.clock_mhz;
    estimate->bottleneck = pass_cycles > time.cycles ? WC_BOUND_MEMORY : time.bottleneck;
    estimate->lowering = wc_batched_algorithm_names[plan.algorithm];
    estimate->peak_fraction =
        wc_batch_flops(&batch) / (cycles * chip.cores * device->hardware.vector_flops_per_cycle[chip.dtype]);
    estimate->choice = record_choice(&plan);
    return WC_OK;
}

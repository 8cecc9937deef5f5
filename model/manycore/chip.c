#include "model/manycore/chip.h"

#include <math.h>
#include <string.h>

enum { MOST_LANES = 256, MOST_CORES = 65536 };

static void fill_tile_costs(wc_chip *chip)
{
    const wc_pipeline *pipeline = &chip->facts->pipeline;
    for (int rows = 1; rows <= WC_MOST_TILE_ROWS; rows++) {
        /* Two sets of A and two of B at least, so that one is loaded while the other is used. */
        const int room = ((int)pipeline->registers - 2 * rows - 2) / rows;
        chip->most_columns[rows] = room < 1 ? 0 : (int)wc_least(room, WC_MOST_TILE_COLUMNS);
        for (int columns = 1; columns <= chip->most_columns[rows]; columns++)
            for (int splats = 0; splats < 2; splats++)
                for (int scheduled = 0; scheduled < 2; scheduled++)
                    chip->tile_costs[splats][scheduled][rows][columns] = wc_tile_cost(
                        pipeline, chip->element_bytes, (wc_tile){rows, columns, splats}, scheduled);
    }
}

wc_status wc_chip_from_device(const wc_device *device, wc_dtype dtype, wc_chip *chip, wc_error *err)
{
    const wc_hardware *hardware = &device->hardware;
    if (device->class != &wc_manycore_class)
        return wc_fail(err, WC_ERR_INPUT,
                       "device %s is of class %s; batched needs a manycore, such as sw26010pro",
                       hardware->name, device->class->name);
    const wc_manycore_facts *facts = device->facts;
    const double flops = hardware->vector_flops_per_cycle[dtype];
    if (!(flops > 0))
        return wc_fail(err, WC_ERR_INPUT, "dtype is %s, which device %s lacks", wc_dtype_name(dtype),
                       hardware->name);
    const double lanes = flops / (2 * facts->pipeline.fma_slots);
    if (lanes != floor(lanes) || lanes > MOST_LANES)
        return wc_fail(err, WC_ERR_INPUT,
                       "device %s: %g %s flops a cycle on %g pipeline.fma_slots is %g lanes, must be a whole "
                       "number up to %d",
                       hardware->name, flops, wc_dtype_name(dtype), facts->pipeline.fma_slots, lanes,
                       MOST_LANES);
    if (hardware->compute_units > MOST_CORES)
        return wc_fail(err, WC_ERR_INPUT, "device %s: compute_units is %g, must be at most %d on a manycore",
                       hardware->name, hardware->compute_units, MOST_CORES);
    memset(chip, 0, sizeof *chip);
    chip->hardware = hardware;
    chip->facts = facts;
    chip->dtype = dtype;
    chip->element_bytes = (int)wc_dtype_bytes(dtype);
    chip->lanes = (int)lanes;
    chip->cores = (int)hardware->compute_units;
    chip->memory_bytes_per_cycle = 1e3 * hardware->memory.bandwidth_gb_s / hardware->clock_mhz;
    chip->read_start_cycles = 1e-3 * hardware->memory.latency_ns * hardware->clock_mhz;
    chip->write_start_cycles = 1e-3 * facts->dma.write_latency_ns * hardware->clock_mhz;
    chip->launch_cycles = hardware->launch_us * hardware->clock_mhz;
    fill_tile_costs(chip);
    return WC_OK;
}

double wc_dma_memory_cycles(const wc_chip *chip, wc_runs runs, bool is_write)
{
    /* The runs start evenly at the multiples of `cell` within a line, so a mean over them needs no loop.
     * Lines are a power of two long, which makes `cell` the lowest bit of the pitch. */
    const int64_t line = (int64_t)chip->facts->dma.line_bytes, bits = runs.pitch_bytes | line,
                  cell = bits & -bits;
    const int64_t start = runs.offset_bytes & (cell - 1), end = start + runs.run_bytes;
    const double cell_share = (double)cell / (double)line;
    const double lines = 1 + (double)((end - 1) & -cell) / (double)line, bytes = lines * (double)line;
    double cost_bytes;
    if (is_write) {
        const double ragged_ends = 2 - cell_share * ((start == 0) + ((end & (cell - 1)) == 0));
        cost_bytes = bytes / chip->facts->dma.write_efficiency +
                     (ragged_ends < lines ? ragged_ends : lines) * chip->facts->dma.partial_write_bytes;
    } else {
        cost_bytes =
            wc_longer(bytes + chip->facts->dma.run_overhead_bytes, bytes / chip->facts->dma.read_efficiency);
    }
    return runs.count * cost_bytes / chip->memory_bytes_per_cycle;
}

double wc_dma_core_cycles(const wc_chip *chip, double bytes, bool is_write)
{
    return bytes / (is_write ? chip->facts->dma.core_write_bytes_per_cycle
                             : chip->facts->dma.core_read_bytes_per_cycle);
}

static double hops_across(const wc_chip *chip, int side)
{
    return (double)(wc_divide_up(side, (int64_t)chip->facts->array.cluster_side) - 1);
}

double wc_rma_cycles(const wc_chip *chip, int side, bool is_broadcast, double a_bytes, double b_bytes)
{
    const wc_manycore_facts *facts = chip->facts;
    /* A broadcast brings a cluster one piece for each of its rows and columns; puts bring one for each core.
     */
    const double copies = facts->array.cluster_side * (is_broadcast ? 1 : facts->array.cluster_side);
    const double rate = is_broadcast ? facts->rma.broadcast_bytes_per_cycle : facts->rma.bytes_per_cycle;
    return 2 * facts->rma.start_cycles + hops_across(chip, side) * facts->rma.hop_cycles +
           (a_bytes + b_bytes) * wc_longer(1 / rate, copies / facts->rma.cluster_bytes_per_cycle);
}

double wc_barrier_cycles(const wc_chip *chip, int side)
{
    /* The least that it can cost: one word from corner to corner. */
    return side == 1
               ? 0
               : chip->facts->rma.latency_cycles + 2 * hops_across(chip, side) * chip->facts->rma.hop_cycles;
}

double wc_pack_cycles(const wc_chip *chip, wc_packing packing, double vectors)
{
    if (packing == WC_PACK_NONE)
        return 0;
    /* Padding moves each vector in place. A transposition of lanes x lanes takes log2(lanes) shuffles a
     * vector, and goes to the staging block and back. */
    const wc_pipeline *pipeline = &chip->facts->pipeline;
    const double copies = packing == WC_PACK_PAD ? 1 : 2;
    double shuffles = 0;
    for (int width = 1; packing != WC_PACK_PAD && width < chip->lanes; width *= 2)
        shuffles++;
    const double moves = wc_longer(2 * copies / pipeline->memory_slots, copies / pipeline->store_slots);
    const double issue =
        wc_longer(shuffles / pipeline->shuffle_slots, (2 * copies + shuffles) / pipeline->other_slots);
    return pipeline->load_cycles + vectors * wc_longer(moves, issue);
}

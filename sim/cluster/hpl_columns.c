/* The default simulator. Swaps and pivot exchanges hold the ranks of a process column together in every step,
 * so one clock, at the pace of its slowest rank, stands for the column. */
#include <math.h>
#include <stdlib.h>

#include "sim/cluster/hpl_program.h"

typedef struct {
    wc_hpl_actor actor;
    const wc_hpl_op *next;

} column;

typedef struct {
    const wc_hpl_grid *grid;
    column *columns;
    float *slowest; /* [i * Q + column]: of the i + 1 rows that end with that of the last block, which are the
                       tall ones */
    wc_hpl_step step;
} simulation;

static void find_slowest(simulation *sim)
{
    const int64_t p = sim->grid->run.p, q = sim->grid->run.q, last_row = (sim->grid->blocks - 1) % p;
    for (int64_t c = 0; c < q; c++) {
        float slowest = 0;
        for (int64_t i = 0; i < p; i++) {
            const float own =
                sim->grid->system->slowness[wc_hpl_rank_at(sim->grid, (last_row - i + p) % p, c)];
            sim->slowest[i * q + c] = slowest = own > slowest ? own : slowest;
        }

        sim->columns[c].actor.slowness[0] = slowest;
    }
}

static column *column_at(const simulation *sim, int64_t owner, int64_t distance)
{
    const int64_t index = owner + distance, q = sim->grid->run.q;
    return &sim->columns[index < q ? index : index - q];
}

static void roll(simulation *sim, int64_t owner, double bytes)
{
    const wc_hpl_grid *grid = sim->grid;
    wc_hpl_clock end = {0};
    for (int64_t member = 0; member < grid->roll_members; member++)
        wc_hpl_wait(&end, &column_at(sim, owner, wc_hpl_roll_column(grid, member))->actor.tail);
    wc_hpl_spend(&end, WC_HPL_BROADCAST, (double)(grid->roll_members - 1) * wc_hpl_roll_us(grid, bytes));
    for (int64_t member = 0; member < grid->roll_members; member++)
        column_at(sim, owner, wc_hpl_roll_column(grid, member))->actor.tail = end;
}

static void broadcast(simulation *sim, int64_t owner)
{
    const wc_hpl_grid *grid = sim->grid;
    const double bytes = sim->step.panel_bytes[sim->step.tall_rows > 0];
    /* Most transfers repeat the last one within a node, or the last one between nodes. */
    struct {
        int64_t nodes_apart;
        double share;
        wc_hpl_hop hop;
    } last[2] = {{.nodes_apart = -1}, {.nodes_apart = -1}};
    for (size_t i = 0; i < grid->transfer_count; i++) {
        const wc_hpl_transfer *transfer = &grid->transfers[i];
        column *from = column_at(sim, owner, transfer->from), *to = column_at(sim, owner, transfer->to);
        const int64_t nodes_apart = wc_hpl_nodes_apart(grid, from - sim->columns, to - sim->columns),
                      kind = nodes_apart > 0;
        if (last[kind].nodes_apart != nodes_apart || last[kind].share != transfer->share) {
            last[kind].nodes_apart = nodes_apart;
            last[kind].share = transfer->share;
            last[kind].hop = wc_hpl_hop_of(grid, nodes_apart, bytes * transfer->share);
        }
        wc_hpl_pass_panel(&sim->step, last[kind].hop, &from->actor, &to->actor);
    }
    if (grid->roll_members > 1)
        roll(sim, owner, bytes);
}

/* Returns the mean of the columns' clocks. */
static double run_step(simulation *sim)
{
    const wc_hpl_step *step = &sim->step;
    const int64_t q = sim->grid->run.q, owner = (step->index + 1) % q;
    for (int64_t distance = 0; distance < q; distance++) {
        column *own = column_at(sim, owner, distance);
        const wc_hpl_role role = wc_hpl_role_of(step, distance);
        own->actor.slowness[1] =
            step->tall_rows ? sim->slowest[(step->tall_rows - 1) * q + (own - sim->columns)] : 0;
        own->next = wc_hpl_program(sim->grid, role);
        do
            wc_hpl_act(sim->grid, step, role, *own->next, &own->actor);
        while (own->next++->kind != WC_OP_LISTEN);
    }
    broadcast(sim, owner);
    double sum_us = 0;
    for (int64_t distance = 0; distance < q; distance++) {
        column *own = column_at(sim, owner, distance);
        for (; own->next->kind != WC_OP_END; own->next++)
            wc_hpl_act(sim->grid, step, wc_hpl_role_of(step, distance), *own->next, &own->actor);
        sum_us += own->actor.clock.us;
    }
    return sum_us / (double)q;
}

wc_status wc_hpl_run_columns(const wc_hpl_grid *grid, int64_t most_steps, wc_hpl_clock *end,
                             wc_hpl_result *result, wc_error *err)
{
    const size_t p = (size_t)grid->run.p, q = (size_t)grid->run.q;
    simulation sim = {.grid = grid,
                      .columns = calloc(q, sizeof *sim.columns),
                      .slowest = calloc(p * q, sizeof *sim.slowest)};
    const bool has_memory = sim.columns && sim.slowest;
    if (has_memory) {
        find_slowest(&sim);
        /* A sampled step stands for `stride` real ones, and has the size of the middle one of them. */
        const int64_t steps = grid->blocks - 1 < most_steps ? grid->blocks - 1 : most_steps;
        const double stride = steps ? (double)(grid->blocks - 1) / (double)steps : 1;
        for (int64_t index = stride > 1 ? 0 : -1; index < steps; index++) {
            const double done = ((double)index + 0.5) * stride + 0.5;
            wc_hpl_step_at(grid, index, (double)grid->blocks - done, &sim.step);
            const double mean_us = run_step(&sim);
            wc_hpl_note_progress(result, (double)(index + 1) * stride / (double)grid->blocks,
                                 stride * mean_us);
        }
        *end = (wc_hpl_clock){0};
        for (size_t c = 0; c < q; c++)
            wc_hpl_wait(end, &sim.columns[c].actor.clock);
        end->us *= stride;
    }
    free(sim.columns);
    free(sim.slowest);
    return has_memory ? WC_OK : wc_fail_memory(err);
}

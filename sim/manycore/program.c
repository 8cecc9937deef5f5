#include "sim/manycore/program.h"

#include <stdlib.h>

static void add(wc_team_program *program, wc_action action)
{
    program->failed |=
        !wc_reserve(&program->actions, &program->action_capacity, program->action_count + 1, sizeof action);
    if (!program->failed)
        program->actions[program->action_count++] = action;
}

static void add_plain(wc_team_program *program, wc_action_kind kind)
{
    add(program, (wc_action){.kind = kind});
}

static int64_t add_on(wc_team_program *program, wc_action_kind kind, const wc_step *step, wc_matrix matrix)
{
    add(program, (wc_action){.kind = kind, .step = step, .matrix = matrix});
    return program->started_dmas += kind == WC_DO_GET || kind == WC_DO_PUT;
}

static void wait_for_dma(wc_team_program *program, int64_t ticket)
{
    add(program, (wc_action){.kind = WC_DO_WAIT_DMA, .ticket = ticket});
}

static bool take_task(wc_team_program *program)
{
    if (program->is_drained)
        return false;
    if (program->queue->plan->batch->is_dynamic && program->taken_tasks)
        add_plain(program, WC_DO_CLAIM);
    program->is_drained =
        !wc_task_claim(program->queue, program->team, program->taken_tasks++, &program->task);
    if (program->is_drained)
        return false;
    program->next_in_task = 0;
    program->numbers = program->numbers_for(program->context, program->team, &program->task);
    return true;
}

/* The team's step of this number, or NULL past its last. Steps run on from task to task, and so does
 * prefetch. */
static const wc_step *step_at(wc_team_program *program, int64_t number)
{
    const wc_batch_plan *plan = program->queue->plan;
    for (; program->made <= number; program->made++) {
        if (program->next_in_task == program->task.step_count && !take_task(program))
            return NULL;
        const wc_step *before = &program->steps[(program->made + WC_KEPT_STEPS - 1) % WC_KEPT_STEPS];
        wc_step step = wc_task_step(plan, &program->task, program->next_in_task++);
        step.numbers = program->numbers;
        for (wc_matrix matrix = 0; matrix < WC_MATRICES; matrix++)
            step.slot[matrix] =
                (before->slot[matrix] + step.is_new[matrix]) % wc_plan_fetch_buffers(plan, matrix);
        program->steps[program->made % WC_KEPT_STEPS] = step;
    }
    return &program->steps[number % WC_KEPT_STEPS];
}

static void fetch_operands_through(wc_team_program *program, int64_t number)
{
    for (const wc_step *step; program->fetched <= number && (step = step_at(program, program->fetched));
         program->fetched++)
        for (wc_matrix matrix = WC_MATRIX_A; matrix <= WC_MATRIX_B; matrix++)
            if (wc_step_fetches(step, matrix))
                program->operand_tickets[program->fetched % WC_KEPT_STEPS] =
                    add_on(program, WC_DO_GET, step, matrix);
}

static void fetch_c(wc_team_program *program, const wc_step *step)
{
    if (step && wc_step_fetches(step, WC_MATRIX_C))
        program->c_tickets[step->slot[WC_MATRIX_C]] = add_on(program, WC_DO_GET, step, WC_MATRIX_C);
}

/* Starts the RMA for a round, into the receive buffer that is not being read. */
static void send(wc_team_program *program, const wc_step *step, int round, int from)
{
    program->last_received = (program->last_received + 1) % wc_plan_receive_buffers(program->queue->plan);
    add(program,
        (wc_action){
            .kind = WC_DO_SEND, .step = step, .round = round, .from = from, .to = program->last_received});
}

/* Brings a step's A and B into the micro-kernel's form, while the next step's are on their way. */
static void prepare_operands(wc_team_program *program, int64_t number)
{
    const wc_batch_plan *plan = program->queue->plan;
    if (program->prepared > number)
        return;
    program->prepared++;
    const wc_step *step = step_at(program, number);
    fetch_operands_through(program, number + wc_plan_fetch_buffers(plan, WC_MATRIX_A) - 1);
    wait_for_dma(program, program->operand_tickets[number % WC_KEPT_STEPS]);
    for (wc_matrix matrix = WC_MATRIX_A; matrix <= WC_MATRIX_B; matrix++)
        if (step->is_new[matrix])
            add_on(program, WC_DO_PACK, step, matrix);
    if (plan->broadcasts && plan->batch->prefetches)
        send(program, step, 0, WC_OWN_BUFFER);
}

static void multiply(wc_team_program *program, const wc_step *step, int round, int from)
{
    add(program, (wc_action){.kind = WC_DO_MULTIPLY, .step = step, .round = round, .from = from});
}

/* Each core starts on its own pieces, and passes A to the left and B upwards after every round. In a cluster
 * of 2 x 2 that is a swap, forward and backward, with the row's and the column's partner. */
static void shift_rounds(wc_team_program *program, const wc_step *step)
{
    const wc_batch_plan *plan = program->queue->plan;
    for (int round = 0, from = WC_OWN_BUFFER; round < step->rounds; round++, from = program->last_received) {
        const bool passes_on = round + 1 < step->rounds;
        if (plan->side > 1)
            add_plain(program, WC_DO_BARRIER);
        if (passes_on && plan->batch->prefetches)
            send(program, step, round + 1, from);
        multiply(program, step, round, from);
        if (passes_on && !plan->batch->prefetches)
            send(program, step, round + 1, from);
        if (passes_on)
            add_plain(program, WC_DO_WAIT_RMA);
    }
}

/* In round r, column r broadcasts its A along the rows and row r its B along the columns. */
static void broadcast_rounds(wc_team_program *program, const wc_step *step)
{
    const bool prefetches = program->queue->plan->batch->prefetches;
    for (int round = 0; round < step->rounds; round++) {
        if (!prefetches) {
            add_plain(program, WC_DO_BARRIER);
            send(program, step, round, WC_OWN_BUFFER);
        }
        const int from = program->last_received;
        add_plain(program, WC_DO_WAIT_RMA);
        if (prefetches) {
            add_plain(program, WC_DO_BARRIER);
            /* Once the last pieces are sent, their buffers are free for the step after next. Its DMA must not
             * get ahead of a write of C, for which the cores would then wait the longer. */
            if (round + 1 < step->rounds)
                send(program, step, round + 1, WC_OWN_BUFFER);
            else if (!step->stores_c)
                prepare_operands(program, program->done + 1);
        }
        multiply(program, step, round, from);
    }
}

bool wc_team_program_advance(wc_team_program *program)
{
    const wc_batch_plan *plan = program->queue->plan;
    program->action_count = 0;
    const wc_step *step = step_at(program, program->done);
    if (!step)
        return false;
    if (plan->c_buffers == 1)
        fetch_c(program, step);
    prepare_operands(program, program->done);
    if (plan->c_buffers == 2)
        fetch_c(program, step_at(program, program->done + 1));
    if (step->is_new[WC_MATRIX_C])
        wait_for_dma(program, program->c_tickets[step->slot[WC_MATRIX_C]]);
    if (wc_step_fetches(step, WC_MATRIX_C))
        add_on(program, WC_DO_PACK, step, WC_MATRIX_C);

    (plan->broadcasts ? broadcast_rounds : shift_rounds)(program, step);

    if (step->stores_c) {
        add_on(program, WC_DO_UNPACK, step, WC_MATRIX_C);
        program->c_tickets[step->slot[WC_MATRIX_C]] = add_on(program, WC_DO_PUT, step, WC_MATRIX_C);
    }
    program->done++;
    return true;
}

void wc_team_program_free(wc_team_program *program)
{
    free(program->actions);
    program->actions = NULL;
}
